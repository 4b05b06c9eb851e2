; The program's own @strdup is not the C library's.
; PRINTS: 42

define internal ptr addrspace(1) @strdup(ptr addrspace(1) %s) gc "statepoint-example" {
  %n = call ptr addrspace(1) @gc_alloc(i32 0, i32 1)
  ret ptr addrspace(1) %n
}

define internal double @cos(double %x) gc "statepoint-example" {
  call void @gc_poll()
  ret double %x
}

define void @program() gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 0, i32 1)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 1
  store i64 42, ptr addrspace(1) %d
  %c = call ptr addrspace(1) @strdup(ptr addrspace(1) %p)
  %bits = load volatile double, ptr addrspace(1) %d
  %x = call double @cos(double %bits)
  store volatile double %x, ptr addrspace(1) %d
  %v = load i64, ptr addrspace(1) %d
  call void @print(i64 %v)
  ret void
}
