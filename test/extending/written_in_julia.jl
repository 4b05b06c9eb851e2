# A pass that is a Julia function, which has not been called before it is registered.

using RustLowering, Test

const SEEN = String[]

function note_name(f::Ptr{Cvoid}, ::Ptr{Cvoid})::Cint
    length = Ref{Csize_t}()
    name = @ccall LLVMGetValueName2(f::Ptr{Cvoid}, length::Ref{Csize_t})::Ptr{UInt8}
    push!(SEEN, unsafe_string(name, length[]))
    return 0
end

pass = @cfunction(note_name, Cint, (Ptr{Cvoid}, Ptr{Cvoid}))
RustLowering.register_pass("note-name", pass; after = "AfterVectorization")
@eval probe(x) = x + 1
@test invokelatest(probe, 1) == 2
RustLowering.disable!("note-name")
@test any(startswith("julia_probe_"), SEEN)
