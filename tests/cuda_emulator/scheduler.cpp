// Runs a grid on one core, with a fibre for each thread of a block.
//
// A warp runs as far ahead of the others as barriers allow, so a missing barrier gives a wrong answer.
// The order of warps and of blocks is reversed in every other launch, so a race gives an unequal repeat.

#undef _FORTIFY_SOURCE  // It forbids a longjmp to another stack.
#include <setjmp.h>
#include <ucontext.h>

#include "builtins.h"

Dim threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr unsigned WARP = 32, MOST_THREADS = 1024;
enum State { READY, AT_SHUFFLE, AT_BARRIER, DONE };

struct Fibre {
    jmp_buf place;
    bool has_started;
    State state;
    double offered, received;
    int distance;
    char stack[1 << 15];
} fibres[MOST_THREADS], *running;

jmp_buf scheduler;
void (*kernel)(void*);
void* arguments;
bool is_reversed;

void pause_as(State state) {
    running->state = state;
    if (!_setjmp(running->place)) _longjmp(scheduler, 1);
}

void run_kernels() {
    for (;;) {
        kernel(arguments);
        pause_as(DONE);
    }
}

void resume(unsigned thread) {
    running = &fibres[thread];
    threadIdx = {thread % blockDim.x, thread / blockDim.x};
    if (_setjmp(scheduler)) return;
    if (running->has_started) _longjmp(running->place, 1);
    ucontext_t context;  // Only to get onto the new stack: each switch by these would be a system call.
    getcontext(&context);
    context.uc_stack = {running->stack, 0, sizeof running->stack};
    makecontext(&context, run_kernels, 0);
    running->has_started = true;
    setcontext(&context);
}

bool all_in(State state, unsigned first, unsigned count) {
    for (unsigned thread = first; thread < first + count; thread++) {
        if (fibres[thread].state != state) return false;
    }
    return true;
}

void run_warp(unsigned first) {
    for (Fibre* lanes = &fibres[first];;) {
        for (unsigned lane = 0; lane < WARP; lane++) resume(first + lane);
        if (!all_in(AT_SHUFFLE, first, WARP)) return;
        for (unsigned lane = 0; lane < WARP; lane++) {
            lanes[lane].received = lanes[lane ^ lanes[lane].distance].offered;
        }
    }
}

// False if only some of the threads reach a barrier or a shuffle, which on a GPU is undefined.
bool run_block(unsigned threads) {
    do {
        for (unsigned first = 0; first < threads; first += WARP) {
            run_warp(is_reversed ? threads - WARP - first : first);
        }
    } while (all_in(AT_BARRIER, 0, threads));
    if (all_in(DONE, 0, threads)) return true;
    for (Fibre& fibre : fibres) fibre.has_started = false;
    return false;
}

}  // namespace

void __syncthreads() { pause_as(AT_BARRIER); }

double shuffle(double value, int distance) {
    running->offered = value;
    running->distance = distance;
    pause_as(AT_SHUFFLE);
    return running->received;
}

extern "C" bool launch(void (*entry)(void*), void* words, const Dim* grid, const Dim* block) {
    kernel = entry, arguments = words, gridDim = *grid, blockDim = *block;
    is_reversed = !is_reversed;
    for (unsigned turn = 0, blocks = gridDim.x * gridDim.y; turn < blocks; turn++) {
        unsigned number = is_reversed ? blocks - 1 - turn : turn;
        blockIdx = {number % gridDim.x, number / gridDim.x};
        if (!run_block(blockDim.x * blockDim.y)) return false;
    }
    return true;
}
