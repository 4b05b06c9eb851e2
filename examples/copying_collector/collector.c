// A copying collector for x86-64 that finds its roots in LLVM's stack maps.
//
// It is as unforgiving as a collector can be: each safepoint moves every object to a new address
// and poisons the old one, so a pointer that was not relocated is wrong at its next use.
//
// An object is a header word, then its pointer fields, then its data words. The stack is walked
// by frame pointers, which all the code must keep. With the argument `still`, nothing ever moves.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t Word;

// Version 3 of the stack map format.
typedef struct { uint8_t version, unused[3]; uint32_t functions, constants, records; } MapHeader;
typedef struct { Word address, stack_size, records; } MapFunction;
typedef struct { uint8_t kind, unused; uint16_t size, reg, unused2; int32_t offset; } Location;
typedef struct { Word id; uint32_t offset; uint16_t unused, count; Location locations[]; } Record;
enum { INDIRECT = 3, CONSTANT = 4, CONSTANT_INDEX = 5, RBP = 6, RSP = 7 };

extern const MapHeader __LLVM_StackMaps __attribute__((weak));
void program(void);

enum { ARENA_WORDS = 1 << 22, POISON = 0xDB, FORWARDED = 1, MAX_FRAME_ROOTS = 1024 };

// The heap creeps along the arena, so an address is not used again for a long time.
static Word arena[ARENA_WORDS], *heap_start = arena, *heap_end = arena;
static Word *outermost_frame;
static bool is_still;
static Word collections, moves;

static void fail(const char *reason)
{
    fprintf(stderr, "collector: %s\n", reason);
    exit(3);
}

static Word pointer_count(Word header) { return header >> 32; }
static Word size_in_words(Word header) { return 1 + pointer_count(header) + ((uint32_t)header >> 1); }
static const char *aligned(const void *address) { return (const char *)(((uintptr_t)address + 7) & ~7); }

static Word *reserve(Word words)
{
    if (words > (Word)(arena + ARENA_WORDS - heap_end))
        fail("out of memory");
    heap_end += words;
    return heap_end - words;
}

static const Record *record_at(Word return_address)
{
    const MapHeader *map = &__LLVM_StackMaps;
    if (!map || map->version != 3)
        fail("the program has no stack map of version 3");
    const MapFunction *functions = (const MapFunction *)(map + 1);
    const Record *record = (const Record *)((const Word *)(functions + map->functions) + map->constants);
    for (uint32_t f = 0; f < map->functions; f++)
        for (Word r = 0; r < functions[f].records; r++) {
            if (functions[f].address + record->offset == return_address)
                return record;
            const uint16_t *live_outs = (const uint16_t *)aligned(record->locations + record->count);
            record = (const Record *)aligned(live_outs + 2 + 2 * live_outs[1]);
        }
    return NULL;
}

// The space that a collection empties.
typedef struct { Word *start, *end; } Space;

// The new address of an object, which is copied on the first request.
static Word forward(Space old, Word pointer)
{
    Word *object = (Word *)pointer;
    if (!object)
        return 0;
    if (object < old.start || object >= old.end)
        fail("a root or a field holds a stale pointer");
    if (!(*object & FORWARDED)) {
        Word size = size_in_words(*object);
        *object = (Word)memcpy(reserve(size), object, size * sizeof(Word)) | FORWARDED;
        moves++;
    }
    return *object & ~(Word)FORWARDED;
}

// A location in the frame that called the one at `callee`. A constant has no address.
static Word *slot(Location location, Word *callee)
{
    if (location.kind == CONSTANT || location.kind == CONSTANT_INDEX)
        return NULL;
    if (location.kind != INDIRECT || (location.reg != RSP && location.reg != RBP))
        fail("a root is not on the stack");
    return (Word *)((location.reg == RSP ? (Word)(callee + 2) : callee[0]) + location.offset);
}

// A record has three constants, then the deopt values, then pairs of a base and a derived pointer.
// Pairs share slots, so all are read before any is written.
static void relocate_frame(Space old, const Record *record, Word *callee)
{
    struct { Word *slot, value; } updates[MAX_FRAME_ROOTS];
    size_t count = 0;
    for (int i = 3 + record->locations[2].offset; i < record->count; i += 2) {
        Word *base = slot(record->locations[i], callee), *derived = slot(record->locations[i + 1], callee);
        for (size_t lane = 0; base && derived && lane < record->locations[i].size / sizeof(Word); lane++) {
            if (count == MAX_FRAME_ROOTS)
                fail("a frame has too many roots");
            updates[count].slot = derived + lane;
            updates[count++].value = forward(old, base[lane]) + (derived[lane] - base[lane]);
        }
    }
    while (count--)
        *updates[count].slot = updates[count].value;
}

// A safepoint. This is Cheney's algorithm.
__attribute__((noinline)) void gc_poll(void)
{
    if (is_still)
        return;
    Space old = {heap_start, heap_end};
    heap_start = heap_end = old.start > arena + ARENA_WORDS / 2 ? arena : old.end;
    for (Word *frame = __builtin_frame_address(0); frame != outermost_frame; frame = (Word *)frame[0]) {
        const Record *record = record_at(frame[1]);
        if (record)
            relocate_frame(old, record, frame);
    }
    for (Word *object = heap_start; object < heap_end; object += size_in_words(*object))
        for (Word field = 1; field <= pointer_count(*object); field++)
            object[field] = forward(old, object[field]);
    memset(old.start, POISON, (old.end - old.start) * sizeof(Word));
    collections++;
}

// A safepoint that returns a new object, filled with zeros.
Word *gc_alloc(uint32_t pointers, uint32_t words)
{
    gc_poll();
    Word header = (Word)pointers << 32 | words << 1;
    Word *object = memset(reserve(size_in_words(header)), 0, size_in_words(header) * sizeof(Word));
    *object = header;
    return object;
}

void print(int64_t number) { printf("%" PRId64 "\n", number); }

int main(int count, char **arguments)
{
    is_still = count > 1 && strcmp(arguments[1], "still") == 0;
    outermost_frame = __builtin_frame_address(0);
    program();
    fprintf(stderr, "%" PRIu64 " collections moved %" PRIu64 " objects\n", collections, moves);
    return 0;
}
