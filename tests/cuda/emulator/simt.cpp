#include "simt.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// Saves the registers that a call must keep, and resumes another stack. swapcontext would add a system call.
extern "C" void simt_switch(void** saved_stack, void* next_stack);
asm(R"(
  .pushsection .text
  .hidden simt_switch
  .globl simt_switch
simt_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace simt {

Index thread_index, block_index, block_size, grid_size;
int capability;

namespace {

constexpr int kMostThreads = 1024, kStackBytes = (64 << 10) + 320, kSavedRegisters = 6;
constexpr uint32_t kSharedBase = 0x410;  // no more aligned than CUDA promises

struct Warp {
  uint32_t live;
  int lane;  // that ran last
  int arrived;
  unsigned steps;
  Combine combine;
  Exchange exchanges[2];  // a lane may give to the next step while others still read this one
};

const std::function<void()>* body;
void *stacks[kMostThreads], *host_stack;
Warp warps[kMostThreads / 32];
int live_threads, at_barrier, yields_in_vain;
unsigned barriers_passed;
std::vector<uint8_t> shared;

Warp& own_warp() { return warps[thread_index.x / 32]; }

// Resumes the next lane of a warp that has one left.
void resume(int warp_number) {
  Warp& warp = warps[warp_number];
  const uint32_t later = warp.live & (~1u << warp.lane);
  warp.lane = __builtin_ctz(later ? later : warp.live);
  const unsigned from = thread_index.x;
  thread_index.x = warp_number * 32 + warp.lane;
  if (thread_index.x != from) simt_switch(&stacks[from], stacks[thread_index.x]);
}

void resume_next_warp() {
  int number = thread_index.x / 32;
  do {
    number = (number + 1) % (block_size.x / 32);
  } while (!warps[number].live);
  resume(number);
}

void run_thread() {
  (*body)();
  Warp& warp = own_warp();
  require(warp.arrived == 0 && at_barrier == 0, "a thread ended while others wait for it");
  warp.live &= ~(1u << warp.lane);
  if (--live_threads == 0) simt_switch(&stacks[thread_index.x], host_stack);
  warp.live ? resume(thread_index.x / 32) : resume_next_warp();
}

void run_block() {
  static uint8_t* const memory = static_cast<uint8_t*>(std::malloc(size_t{kMostThreads} * kStackBytes));
  for (unsigned thread = 0; thread < block_size.x; ++thread) {
    void** start = reinterpret_cast<void**>(memory + size_t{thread + 1} * kStackBytes) - 2;
    *start = reinterpret_cast<void*>(run_thread);
    stacks[thread] = start - kSavedRegisters;
  }
  for (unsigned warp = 0; warp < block_size.x / 32; ++warp) {
    warps[warp].live = ~0u;
    warps[warp].lane = warp == 0 ? 0 : (warp + block_index.x) % 32;
  }
  std::fill(shared.begin(), shared.end(), 0x7f);
  live_threads = block_size.x;
  thread_index.x = 0;
  simt_switch(&host_stack, stacks[0]);
  require_nothing_in_flight();
}

}  // namespace

void require(bool condition, const char* message) {
  if (condition) return;
  std::fprintf(stderr, "emulated GPU: %s (block %u, thread %u)\n", message, block_index.x, thread_index.x);
  std::abort();
}

void run_grid(unsigned blocks, unsigned threads, int shared_bytes, const std::function<void()>& kernel) {
  require(threads % 32 == 0, "only whole warps are emulated");
  body = &kernel;
  grid_size.x = blocks;
  block_size.x = threads;
  shared = std::vector<uint8_t>(shared_bytes);
  for (block_index.x = blocks; block_index.x-- > 0;) run_block();  // CUDA promises no order
}

const Exchange& exchange(uint64_t value, Combine combine) {
  Warp& warp = own_warp();
  if (warp.live != ~0u || (warp.arrived > 0 && warp.combine != combine)) require(false, "the lanes of a warp diverged");
  const unsigned step = warp.steps;
  Exchange& current = warp.exchanges[step % 2];
  current.given[warp.lane] = value;
  warp.combine = combine;
  if (++warp.arrived == 32) {
    combine(current);
    warp.arrived = yields_in_vain = 0;
    ++warp.steps;
  }
  while (warp.steps == step) resume(thread_index.x / 32);
  return current;
}

void sync_warp() {
  exchange(0, [](Exchange&) {});
}

void sync_block() {
  const unsigned passed = barriers_passed;
  exchange(0, [](Exchange&) {
    at_barrier += 32;
    if (at_barrier < live_threads) return;
    require(live_threads == static_cast<int>(block_size.x), "a thread ended before __syncthreads");
    at_barrier = 0;
    ++barriers_passed;
  });
  while (barriers_passed == passed) yield_to_block();
}

void yield_to_block() {
  require(++yields_in_vain < 1'000'000, "deadlock");
  resume_next_warp();
}

uint8_t* shared_memory() { return shared.data(); }

uint32_t shared_address(const void* pointer) {
  return static_cast<const uint8_t*>(pointer) - shared.data() + kSharedBase;
}

uint8_t* shared_bytes_at(uint32_t address, int bytes, int alignment) {
  if (address < kSharedBase || address - kSharedBase + bytes > shared.size() || address & (alignment - 1)) {
    require(false, "a shared address is out of range or misaligned");
  }
  return shared.data() + (address - kSharedBase);
}

}  // namespace simt
