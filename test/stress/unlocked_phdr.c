// A `dl_iterate_phdr` that takes no lock, for a process that never unloads a library.
//
// Stock Julia 1.12.5 deadlocks when its profiler samples while another thread throws. The profiler
// holds the dynamic linker's lock and waits for libunwind's, and the thread does the opposite. The
// storm preloads this so that it can run the profiler all the same.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
    int result = 0, count = 0;
    for (struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        count++;
    for (struct link_map *map = _r_debug.r_map; map && !result; map = map->l_next) {
        const ElfW(Ehdr) *header = (const void *)map->l_addr;
        int is_program = !map->l_prev;
        struct dl_phdr_info info = {
            .dlpi_addr = map->l_addr,
            .dlpi_name = map->l_name,
            .dlpi_phdr = (const void *)(is_program ? getauxval(AT_PHDR) : map->l_addr + header->e_phoff),
            .dlpi_phnum = is_program ? getauxval(AT_PHNUM) : header->e_phnum,
        };
        dlinfo(map, RTLD_DI_TLS_MODID, &info.dlpi_tls_modid);
        info.dlpi_adds = count;
        result = visit(&info, sizeof info, data);
    }
    return result;
}
