"""
    llvm_tool(name) -> String

The path of a tool from the LLVM whose headers the library was built with.
"""
function llvm_tool(name)
    prefix = readchomp(`$(ENV["LLVM_CONFIG"]) --prefix`)
    candidates = [joinpath(prefix, folder, name) for folder in ("bin", "libexec/llvm")]
    found = findfirst(isfile, candidates)
    return found === nothing ? error("the LLVM in $prefix has no $name") : candidates[found]
end

"""
    filecheck(text, path; prefixes = "CHECK") -> Bool

Whether `text` satisfies the CHECK lines of the file at `path`. A mismatch is shown.
"""
function filecheck(text, path; prefixes = "CHECK")
    command = `$(llvm_tool("FileCheck")) --check-prefixes=$prefixes $path`
    return success(pipeline(command; stdin = IOBuffer(text), stderr))
end

"""
    check_ir_files(folder)

Test each `.ll` file in `folder`: run each of its `; PASSES: pipeline` lines, and check the result
against its CHECK lines.
"""
function check_ir_files(folder)
    @testset "$name" for name in filter(endswith(".ll"), readdir(folder))
        path = joinpath(folder, name)
        ir = read(path, String)
        pipelines = [m[1] for m in eachmatch(r"^; PASSES: (.+)$"m, ir)]
        @test !isempty(pipelines)
        for passes in pipelines
            @test filecheck(RustLowering.opt(ir, passes), path)
        end
    end
end
