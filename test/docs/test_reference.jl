# The API reference is current and whole, and each link of the manual leads somewhere.

include("../../docs/api.jl")
include("pages.jl")

@testset "docs/api.md" begin
    page = read(Api.PAGE, String)
    is_current = page == Api.page()
    is_current || println("docs/api.md is out of date: run `make api`")
    @test is_current
    has_entry(name) = contains(page, "\n### $(Api.heading(string(name)))\n")
    @test filter(!has_entry, Api.public_names()) == []
end

prose(page) = replace(read(page, String), r"^ *```.*?^ *```"ms => "")

anchors(page) = [Api.anchor(found[1]) for found in eachmatch(r"^#+ (.*)$"m, prose(page))]

function leads_somewhere(page, link)
    path, fragment = split(link * '#', '#')
    target = isempty(path) ? page : joinpath(dirname(page), path)
    return ispath(target) && (isempty(fragment) || fragment in anchors(target))
end

@testset "the links of $(relpath(page, Support.PACKAGE))" for page in pages()
    links = [found[1] for found in eachmatch(r"\]\((?!https?:)([^)\s]+)\)", prose(page))]
    @test filter(link -> !leads_somewhere(page, link), links) == []
end
