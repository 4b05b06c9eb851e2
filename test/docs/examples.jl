# The Julia examples of a Markdown page.
#
# An example is a block that opens with ```julia or ```julia-repl. Of a block with prompts, only what
# follows a prompt is code. Two marks say how it is tested:
#
# - ```julia fragment opens a block that cannot run by itself. It is only parsed.
# - A line that ends in `# throws a Name ...` must throw an exception of the type `Name`.

struct Example
    line::Int
    code::String
    is_fragment::Bool
end

const PROMPT = "julia> "

function examples_of(page::String)::Vector{Example}
    text = read(page, String)
    return map(eachmatch(r"^( *)```julia(?:-repl)?( fragment)?\n(.*?)^ *```$"ms, text)) do block
        code = replace(block[3], Regex("^$(block[1])", "m") => "")
        Example(
            count('\n', SubString(text, 1, block.offset)) + 2,
            startswith(code, PROMPT) ? inputs_of(code) : code,
            block[2] !== nothing,
        )
    end
end

# The transcript with its output left out, and its lines where they were.
function inputs_of(transcript::String)::String
    is_input, indentation = false, " "^length(PROMPT)
    lines = map(split(transcript, '\n')) do line
        is_input = startswith(line, PROMPT) || (is_input && startswith(line, indentation))
        is_input ? chopprefix(chopprefix(line, indentation), PROMPT) : ""
    end
    return join(lines, '\n')
end

parsed(example::Example, page::String)::Expr = Meta.parseall(
    example.code;
    filename = page,
    lineno = example.line,
)

parses(example::Example)::Bool = !any(
    statement -> Meta.isexpr(statement, (:error, :incomplete)),
    parsed(example, "").args,
)

# Such a block would reach the network, and change the environment that the tests run in.
installs_packages(example::Example)::Bool = !example.is_fragment &&
    contains(example.code, r"\bPkg\b")

# Runs a block in `Main`, and displays each value as the REPL would.
function run_example(example::Example, page::String)::Nothing
    lines, place = split(example.code, '\n'), LineNumberNode(example.line, page)
    for statement in parsed(example, page).args
        statement isa LineNumberNode && (place = statement; continue)
        promise = match(r"# throws an? (\w+)", lines[place.line - example.line + 1])
        thrown = try
            value = Core.eval(Main, Expr(:toplevel, place, statement))
            invokelatest(show, IOContext(devnull, :limit => true), MIME"text/plain"(), value)
            nothing
        catch exception
            promise === nothing && rethrow()
            string(nameof(typeof(exception)))
        end
        promise === nothing || thrown == promise[1] || error("$place should throw a $(promise[1])")
    end
    return nothing
end
