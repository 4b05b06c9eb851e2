# Builds host.cpp against `library`, which has no Julia in it, and checks each of its modes.
function test_host(llvm_config, library)
    host, input = joinpath(mktempdir(), "host"), joinpath(@__DIR__, "host.ll")
    headers, libraries = readlines(`$llvm_config --includedir --libdir`)
    llvm = Base.shell_split(readchomp(`$llvm_config --link-shared --libs`))
    run(
        `c++ -std=c++17 -fno-rtti -DNDEBUG -Wall -Werror -isystem $headers
        -I$(joinpath(pkgdir(RustLowering), "include")) $(joinpath(@__DIR__, "host.cpp")) -o $host
        $library -L$libraries $llvm -Wl,-rpath,$libraries -Wl,--allow-shlib-undefined`,
    )
    @testset "$mode" for (mode, prefixes) in [
            "stock" => ["STOCK"],
            "edit" => ["EDIT", "HOISTED"],
            "by-hand" => ["HOISTED"],
            "parse" => ["HOISTED"],
            "upstream" => ["UPSTREAM", "HOISTED"],
        ]
        output = read(`$host $mode $input`, String)
        @test all(prefixes -> filecheck(output, input; prefixes), prefixes)
    end
    errors = IOBuffer()
    @test !success(pipeline(`$host mistake $input`; stderr = errors))
    @test contains(String(take!(errors)), "host: rust-licm: unknown parameter 'fast'")
end
