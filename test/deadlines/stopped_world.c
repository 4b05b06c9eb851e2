// Callbacks for the collector, which run while the world is stopped.

#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

volatile long steps;
long collections, disturbed;

// Notices a thread that runs.
void watch_steps(int full) {
    long before = steps;
    usleep(2000);
    collections++;
    disturbed += steps != before;
}

// The thread that has a region open, its source, and two functions of the library's.
volatile long victim, source;
bool (*cancel)(uint64_t source, uint8_t reason);
void (*deliveries)(uint64_t *counts);

// Cancels the region, and notices a reset. The signal waits for the end of the thread's fault.
void watch_resets(int full) {
    const int ours = SIGRTMAX - 1;
    struct sigaction fault;
    sigaction(SIGSEGV, 0, &fault);
    sigaddset(&fault.sa_mask, ours);
    sigaction(SIGSEGV, &fault, 0);
    uint64_t before[2], after[2];
    deliveries(before);
    cancel(source, 1);
    tgkill(getpid(), victim, ours);
    usleep(2000);
    deliveries(after);
    collections++;
    disturbed += after[0] != before[0];
}

// Stays in no library's code but its own, for a tenth of a second or so.
void linger(int full) {
    for (steps = 0; steps < 200000000;) steps++;
}
