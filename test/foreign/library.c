// A library with long calls, for interface.jl.

#include <stdatomic.h>
#include <stdint.h>

void raise_flag(void *flag) { atomic_fetch_add((atomic_int *)flag, 1); }

int wait_for_flag(atomic_int *flag) {
    while (!atomic_load(flag)) {
    }
    return -1;
}

// Counts to `end`, which takes no lock and no memory.
int64_t count_to(volatile int64_t *counter, int64_t end) {
    while (*counter < end)
        ++*counter;
    return end;
}

void call_back(void (*function)(void)) {
    function();
    __asm__ volatile(""); // Not a tail call.
}
