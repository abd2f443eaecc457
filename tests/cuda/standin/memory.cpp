/* The device's memory. The host faults on it, and NaN fences each allocation. */
#include <cstdint>
#include <map>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include "standin.h"

namespace
{

constexpr size_t POOL_BYTES = (size_t)4 << 30, FENCE = 256, PAGE = 4096;
constexpr char NAN_BYTE = -1;

struct pool {
    char *start = (char *)mmap(nullptr, POOL_BYTES, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    std::map<const char *, size_t> blocks;

    /* The first gap that is wide enough. */
    char *find_room(size_t bytes) const
    {
        const char *at = start + FENCE;
        for (const auto &[block, size] : blocks) {
            if (at + bytes + 2 * FENCE <= block)
                break;
            at = block + (size + 3 * FENCE - 1) / FENCE * FENCE;
        }
        return bytes + FENCE <= POOL_BYTES - (size_t)(at - start) ? (char *)at : nullptr;
    }

    bool holds(const char *memory, size_t bytes) const
    {
        auto block = blocks.upper_bound(memory);
        if (block == blocks.begin())
            return false;
        --block;
        return memory + bytes <= block->first + block->second;
    }
};

pool device, pinned;

void guard_fences(const char *block, size_t bytes, bool guarded)
{
    for (const char *fence : {block - FENCE, block + bytes}) {
        ASAN_UNPOISON_MEMORY_REGION(fence, FENCE);
        if (guarded)
            ASAN_POISON_MEMORY_REGION(fence, FENCE);
    }
}

cudaError_t allocate(pool &from, void **memory, size_t bytes)
{
    const std::lock_guard hold(standin_lock);
    char *block = from.find_room(bytes);
    if (standin_recording)
        return cudaErrorStreamCaptureUnsupported;
    if (!block || (standin.memory_limit && bytes > standin.memory_limit))
        return cudaErrorMemoryAllocation;
    standin_open_memory(true);
    memset(block - FENCE, NAN_BYTE, FENCE);
    memset(block + bytes, NAN_BYTE, FENCE);
    standin_open_memory(false);
    guard_fences(block, bytes, true);
    from.blocks[block] = bytes;
    standin.allocations++;
    standin.live++;
    *memory = block;
    return cudaSuccess;
}

cudaError_t release(pool &from, void *memory)
{
    const std::lock_guard hold(standin_lock);
    const auto block = from.blocks.find((char *)memory);
    if (block == from.blocks.end())
        return cudaErrorInvalidValue;
    guard_fences(block->first, block->second, false);
    from.blocks.erase(block);
    standin.live--;
    return cudaSuccess;
}

__attribute__((no_sanitize("address"))) bool stands(const char *fence)
{
    char bits = NAN_BYTE;
    for (size_t i = 0; i < FENCE; i++)
        bits &= fence[i];
    return bits == NAN_BYTE;
}

} // namespace

void standin_open_memory(bool open)
{
    mprotect(device.start, POOL_BYTES, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

bool standin_holds(const void *memory, size_t bytes)
{
    return device.holds((const char *)memory, bytes) || pinned.holds((const char *)memory, bytes);
}

bool standin_fences_stand()
{
    for (const pool *p : {&device, &pinned})
        for (const auto &[block, size] : p->blocks)
            if (!stands(block - FENCE) || !stands(block + size))
                return false;
    return true;
}

/* Heaps and stacks lie high, where no pair of a kernel's sizes does. */
bool standin_may_pass(const void *argument, size_t bytes)
{
    for (size_t at = 0; at + sizeof(char *) <= bytes; at += sizeof(char *)) {
        char *word;
        memcpy(&word, (const char *)argument + at, sizeof word);
        const uintptr_t address = (uintptr_t)word;
        const auto within = [=](const pool &p) {
            return address - (uintptr_t)p.start < POOL_BYTES;
        };
        if (address >> 46 == 1 && !within(device) && !within(pinned) &&
            msync(word - address % PAGE, 1, MS_ASYNC) == 0)
            return false;
    }
    return true;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    return allocate(device, memory, bytes);
}

cudaError_t cudaFree(void *memory)
{
    return release(device, memory);
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned)
{
    return allocate(pinned, memory, bytes);
}

cudaError_t cudaFreeHost(void *memory)
{
    return release(pinned, memory);
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream)
{
    return standin_enqueue(stream, [=] {
        if (!device.holds((char *)memory, bytes))
            return cudaErrorIllegalAddress;
        memset(memory, value, bytes);
        return cudaSuccess;
    });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return standin_enqueue(stream, [=] {
        if (!device.holds((const char *)(kind == cudaMemcpyHostToDevice ? to : from), bytes))
            return cudaErrorIllegalAddress;
        memcpy(to, from, bytes);
        standin.copies++;
        return cudaSuccess;
    });
}
