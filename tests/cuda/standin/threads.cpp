/* Runs a grid, one block at a time. Each thread is a fiber that runs alone until it must wait, so
 * a missing barrier gives a wrong result in one of the two orders. */
#include <boost/context/fiber.hpp>
#include <vector>

#include "standin.h"

dim3 blockIdx, threadIdx;

namespace
{

constexpr unsigned WARP = 32, MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = 64 << 10;

struct barrier {
    unsigned arrived;
    size_t round;
};

struct thread {
    boost::context::fiber self, scheduler;
    bool running;
    const barrier *awaited;
    size_t round; /* of that barrier, when it arrived */
};

struct block {
    thread threads[MOST_THREADS];
    unsigned size, current;
    barrier whole, warps[MOST_THREADS / WARP];
    double exchanged[2][MOST_THREADS];
    void (*kernel)(const void *);
    const void *arguments;
};

block &b = *new block(); /* its fibers never end */

void yield()
{
    thread &t = b.threads[b.current];
    t.scheduler = std::move(t.scheduler).resume();
}

void wait_at(barrier &at, unsigned threads)
{
    thread &t = b.threads[b.current];
    t.awaited = &at;
    t.round = at.round;
    if (++at.arrived == threads)
        at = {0, at.round + 1};
    yield();
}

boost::context::fiber serve(boost::context::fiber &&scheduler)
{
    thread &t = b.threads[b.current];
    t.scheduler = std::move(scheduler);
    for (;;) {
        b.kernel(b.arguments);
        t.running = false;
        yield();
    }
}

bool can_run(const thread &t)
{
    return t.running && (!t.awaited || t.awaited->round != t.round);
}

/* Runs one warp as far as it gets. Returns whether it moved. */
bool run_warp(unsigned warp, dim3 shape)
{
    bool moved = false;
    for (bool again = true; again; moved |= again) {
        again = false;
        for (unsigned lane = 0; lane < WARP; lane++) {
            b.current = warp * WARP + (standin.backwards ? WARP - 1 - lane : lane);
            thread &t = b.threads[b.current];
            if (!can_run(t))
                continue;
            if (!t.self)
                t.self = {std::allocator_arg, boost::context::fixedsize_stack(STACK_BYTES), serve};
            threadIdx = {b.current % shape.x, b.current / shape.x, 0};
            t.awaited = nullptr;
            t.self = std::move(t.self).resume();
            again = true;
        }
    }
    return moved;
}

/* False if some threads wait at a barrier that others never reach. Those are then let through. */
bool run_block(dim3 shape)
{
    const unsigned warps = b.size / WARP;
    for (unsigned i = 0; i < b.size; i++)
        b.threads[i].running = true;
    for (bool sound = true;; sound = false) {
        for (bool moved = true; moved;) {
            moved = false;
            for (unsigned warp = 0; warp < warps; warp++)
                moved |= run_warp(standin.backwards ? warps - 1 - warp : warp, shape);
        }
        bool stuck = false;
        for (unsigned i = 0; i < b.size; i++) {
            stuck |= b.threads[i].running;
            b.threads[i].awaited = nullptr;
            b.whole.arrived = b.warps[i / WARP].arrived = 0;
        }
        if (!stuck)
            return sound;
    }
}

cudaError_t run_grid(dim3 grid, dim3 shape)
{
    const size_t blocks = (size_t)grid.x * grid.y;
    b.size = shape.x * shape.y;
    for (size_t i = 0; i < blocks; i++) {
        const size_t number = standin.backwards ? blocks - 1 - i : i;
        blockIdx = {(unsigned)(number % grid.x), (unsigned)(number / grid.x), 0};
        if (!run_block(shape))
            return cudaErrorLaunchFailure;
    }
    return cudaSuccess;
}

} // namespace

void __syncthreads()
{
    wait_at(b.whole, b.size);
}

void __syncwarp()
{
    wait_at(b.warps[b.current / WARP], WARP);
}

double standin_exchange(double value, unsigned distance)
{
    double *values = b.exchanged[b.warps[b.current / WARP].round % 2];
    values[b.current] = value;
    __syncwarp();
    return values[b.current ^ distance];
}

cudaError_t standin_launch(const cudaLaunchConfig_t &config, void (*kernel)(const void *),
                           const void *arguments, size_t bytes)
{
    const dim3 grid = config.gridDim, shape = config.blockDim;
    const unsigned threads = shape.x * shape.y;
    if (grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 || grid.y > 65535 || threads == 0 ||
        threads > MOST_THREADS || threads % WARP || grid.z != 1 || shape.z != 1)
        return cudaErrorInvalidConfiguration;
    const std::vector<char> copy((const char *)arguments, (const char *)arguments + bytes);
    return standin_enqueue(config.stream, [=] {
        b.kernel = kernel;
        b.arguments = copy.data();
        return run_grid(grid, shape);
    });
}
