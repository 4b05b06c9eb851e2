// Containers on the heap of examples/copying_collector. containers.ll is this file after Clang 18:
//
//   clang++ -O2 -g -S -emit-llvm -fno-exceptions -fno-pic -fno-omit-frame-pointer -fno-ident
//       -fno-stack-protector -fdebug-compilation-dir=. --target=x86_64-unknown-linux-gnu containers.cpp
//
// C++ cannot name a GC strategy, so the test adds it. With -DGC= the file is an ordinary program,
// whose output is the right one.

#ifndef GC
#define GC __attribute__((address_space(1)))
#endif
#define APART __attribute__((noinline))

extern "C" {
void GC *gc_alloc(unsigned pointers, unsigned words);
void gc_poll();
void print(long);
}

struct Node {
    long header;
    Node GC *left, *right;
    long key;
};

template <typename T> struct Array {
    long header;
    T items[64];
};
using Nodes = Array<Node GC *>;
using Numbers = Array<long>;

// These two are returned in registers, as LLVM structs.
struct Found {
    Node GC *node;
    bool exists;
};
struct Halves {
    Node GC *below, *above;
};

static Node GC *leaf(long key)
{
    auto node = (Node GC *)gc_alloc(2, 1);
    node->key = key;
    return node;
}

APART Halves split(Node GC *tree, long key)
{
    if (!tree)
        return {};
    gc_poll();
    if (tree->key < key) {
        Halves rest = split(tree->right, key);
        tree->right = rest.below;
        return {tree, rest.above};
    }
    Halves rest = split(tree->left, key);
    tree->left = rest.above;
    return {rest.below, tree};
}

APART Node GC *insert(Node GC *tree, long key)
{
    Halves halves = split(tree, key);
    Node GC *root = leaf(key);
    if (key % 5 == 0)
        gc_poll();
    root->left = halves.below;
    root->right = halves.above;
    return root;
}

// The pointer is left undefined if there is no such key.
APART Found find(Node GC *tree, long key)
{
    Found found;
    found.exists = false;
    for (; tree && !found.exists; tree = key < tree->key ? tree->left : tree->right) {
        if (tree->key == key)
            found = {tree, true};
        gc_poll();
    }
    return found;
}

APART long sum_of_found(Node GC *tree, long limit)
{
    long sum = 0;
    for (long key = 0; key < limit; key++) {
        Found found = key % 3 ? find(tree, key) : find(tree->left, key / 2);
        gc_poll();
        if (found.exists)
            sum += found.node->key * key;
    }
    return sum;
}

// The loops become vector stores and shuffles of pointers.
APART Nodes GC *stripes(Node GC *even, Node GC *odd, long pairs)
{
    auto nodes = (Nodes GC *)gc_alloc(64, 0);
    for (long round = 0; round < 2; round++) {
        for (long i = 0; i < pairs; i++)
            nodes->items[round * 32 + 2 * i] = even, nodes->items[round * 32 + 2 * i + 1] = odd;
        gc_poll();
    }
    return nodes;
}

APART void rotate(Nodes GC *nodes, long times)
{
    Node GC *first = nodes->items[0], *second = nodes->items[1];
    for (long i = 1; i < times; i++) {
        Node GC *third = nodes->items[2 * i], *fourth = nodes->items[2 * i + 1];
        gc_poll();
        nodes->items[2 * i] = second, nodes->items[2 * i + 1] = first;
        first = third, second = fourth;
    }
}

// Two cursors, each of which is in one object or the other, and may be just past its end.
APART long merge(Numbers GC *a, Numbers GC *b, long count)
{
    long GC *low = a->items, *high = b->items, *low_end = low + count, *high_end = high + count;
    unsigned long hash = 0;
    while (low != low_end && high != high_end) {
        if (*high < *low) {
            long GC *cursor = low, *end = low_end;
            low = high, low_end = high_end, high = cursor, high_end = end;
        }
        gc_poll();
        hash = hash * 31 + *low++;
    }
    return hash;
}

static Numbers GC *multiples(long of)
{
    auto numbers = (Numbers GC *)gc_alloc(0, 64);
    for (long i = 0; i < 64; i++)
        numbers->items[i] = i * of;
    return numbers;
}

extern "C" void program()
{
    Node GC *tree = nullptr;
    for (long i = 1; i <= 60; i++)
        tree = insert(tree, i * 37 % 101);
    print(sum_of_found(tree, 101));

    Nodes GC *nodes = stripes(tree, leaf(-7), 16);
    rotate(nodes, 29);
    long weighted = 0;
    for (long i = 0; i < 64; i++, gc_poll())
        weighted += i * nodes->items[i]->key;
    print(weighted);

    Numbers GC *threes = multiples(3);
    print(merge(threes, multiples(5), 64));
}
