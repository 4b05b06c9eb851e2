// Preloaded, it makes the resolver wait for as long as `resolver_is_stalled` is set.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

volatile int resolver_is_stalled;

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    while (resolver_is_stalled)
        usleep(1000);
    __typeof__(&getaddrinfo) next = dlsym(RTLD_NEXT, "getaddrinfo");
    return next(host, service, hints, found);
}
