# Reset sites, and only they, reach our entry points.

check_ir_files(joinpath(@__DIR__, "ir"))
