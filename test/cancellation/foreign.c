// Signal handlers and asserted callees for delivery.jl.

#include <signal.h>
#include <string.h>
#include <time.h>

volatile int entered, finished;

// Takes 100 ms, all of it outside Julia's runtime.
static void slow_handler(int signal) {
    struct timespec start, now;
    entered++;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 100000000);
    finished++;
}

static void quick_handler(int signal) {}

void handle(int signal, int is_slow, int defers, int on_alternate_stack) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = is_slow ? slow_handler : quick_handler;
    action.sa_flags = (defers ? 0 : SA_NODEFER) | (on_alternate_stack ? SA_ONSTACK : 0);
    sigaction(signal, &action, NULL);
}

void ignore(int number) { signal(number, SIG_IGN); }

void set_blocked(int signal, int is_blocked) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    pthread_sigmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

// Leaves the kernel's frame for a handler 32 KiB down the stack.
void raise_deep(int signal) {
    volatile char padding[32768];
    padding[0] = 0;
    raise(signal);
    padding[1] = padding[0];
}

// An old frame of a handler that blocks nothing cannot be told from a live one.
void wipe_stack(void) {
    volatile char below[131072];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0;
}

// Spins below a buffer that it never fills.
void spin_below_buffer(void) {
    volatile char buffer[65536];
    for (buffer[0] = 0;; buffer[0]++) {
    }
}
