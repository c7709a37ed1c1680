// Runs CUDA kernels on the CPU: one thread block at a time, with a fibre for each thread.
//
// A lane runs until it must wait, so a missing barrier shows as a wrong answer. Whatever CUDA leaves undefined and this
// can see ends the process with a message.
#pragma once

#include <cstdint>
#include <functional>

namespace simt {

struct Index {
  unsigned x;
};
extern Index thread_index, block_index, block_size, grid_size;
extern int capability;  // of the GPU that runs the kernel

void require(bool condition, const char* message);

void run_grid(unsigned blocks, unsigned threads, int shared_bytes, const std::function<void()>& kernel);

// What the lanes of a warp gave to a collective step, and what `combine` made of it.
struct Exchange {
  uint64_t given[32], result;
};
using Combine = void (*)(Exchange&);

// Waits for all 32 lanes, which must pass the same `combine`. The last to arrive runs it.
const Exchange& exchange(uint64_t value, Combine combine);
void sync_warp();
void sync_block();

// Lets other warps run. The caller waits for one of them.
void yield_to_block();

uint8_t* shared_memory();
uint32_t shared_address(const void* pointer);
uint8_t* shared_bytes_at(uint32_t address, int bytes, int alignment);

// Defined with the instructions, which keep some state for each block.
void require_nothing_in_flight();

}  // namespace simt
