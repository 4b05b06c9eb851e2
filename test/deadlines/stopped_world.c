// Callbacks for the collector, which notice a thread that runs while the world is stopped.

#include <unistd.h>

volatile long steps;
long collections, disturbed;

void before_collection(int full) {
    (void)full;
    long before = steps;
    usleep(2000);
    collections++;
    disturbed += steps != before;
}
