# The pages of the manual.

function pages()
    found = [joinpath(Support.PACKAGE, "README.md")]
    for (folder, _, names) in walkdir(joinpath(Support.PACKAGE, "docs"))
        append!(found, joinpath.(folder, filter(endswith(".md"), names)))
    end
    return found
end
