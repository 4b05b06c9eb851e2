; JuliaLang/julia 62524. The box is rooted while the second allocation may collect, but the program
; never reads its field.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:10:11:12:13"

@type = external addrspace(10) global i8

declare ptr @julia.get_pgcstack()
declare noalias nonnull ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10)) #0

; The first store is dead to the program, since the field is written again before anything reads it.
define ptr addrspace(10) @overwritten(ptr addrspace(10) %first) {
  %stack = call ptr @julia.get_pgcstack()
  %task = getelementptr inbounds i8, ptr %stack, i64 -152
  %box = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %field = addrspacecast ptr addrspace(10) %box to ptr addrspace(11)
  store ptr addrspace(10) %first, ptr addrspace(11) %field, align 8
  %other = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 24, ptr addrspace(10) @type)
  store ptr addrspace(10) %other, ptr addrspace(11) %field, align 8
  ret ptr addrspace(10) %box
}

attributes #0 = { nounwind willreturn allockind("alloc") allocsize(1) memory(argmem: read, inaccessiblemem: readwrite) }
