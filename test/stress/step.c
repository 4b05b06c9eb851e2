// Single-steps the calling thread, and makes a request after a given number of instructions.
// Every signal is blocked in the handler, so the request's signal arrives at that very instruction.

#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

enum { TRAP_FLAG = 1 << 8 };

static volatile long remaining;
static void (*request)(uintptr_t);
static uintptr_t argument;

// The address of each instruction that has been stepped to.
uintptr_t trace[1 << 16];
volatile long traced;

static void on_step(int signal, siginfo_t *info, void *raw)
{
    greg_t *registers = ((ucontext_t *)raw)->uc_mcontext.gregs;
    trace[traced++ % (1 << 16)] = registers[REG_RIP];
    if (--remaining > 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    if (remaining == 0)
        request(argument);
}

void start_stepping(long steps, void (*function)(uintptr_t), uintptr_t value)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(SIGTRAP, &action, 0);
    remaining = steps, request = function, argument = value, traced = 0;
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory");
}

void stop_stepping(void) { remaining = 0; }
