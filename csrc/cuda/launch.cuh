// Starting kernels, and what the threads of a warp do together. Grids and blocks have one dimension.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "cuda/device.h"
#include "cuda/ptx.cuh"

namespace xlfast::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;
inline constexpr int kUsualSharedBytes = 48 << 10;  // every GPU gives a block this much without being asked

struct Grid {
  int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(Device& device, void (*kernel)(Parameters...), Grid grid, const Arguments&... arguments) {
  if (grid.blocks == 0) return;
  if (grid.blocks > INT32_MAX) throw Error("the arrays are too large for one GPU");
  if (grid.shared_bytes > kUsualSharedBytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes));
  }
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(grid.blocks);
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = device.stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

XLFAST_INLINE int lane() { return threadIdx.x % kWarp; }
XLFAST_INLINE int warp_in_block() { return threadIdx.x / kWarp; }
XLFAST_INLINE int64_t thread_in_grid() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

template <int kThreadsPerItem, class Body>
__global__ void item_kernel(int64_t count, Body body) {
  const int64_t item = thread_in_grid() / kThreadsPerItem;
  if (item < count) body(item);
}

// Runs body(i) for each i below `count`, on one thread each.
template <class Body>
void for_each(Device& device, int64_t count, const Body& body) {
  launch(device, item_kernel<1, Body>, {divide_up(count, 128), 128}, count, body);
}

// Runs body(i) on all lanes of one warp for each i.
template <class Body>
void for_each_warp(Device& device, int64_t count, const Body& body) {
  launch(device, item_kernel<kWarp, Body>, {divide_up(count, 4), 4 * kWarp}, count, body);
}

XLFAST_INLINE int64_t atomic_add(int64_t* total, int64_t value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(value));
}

// The functions below need all 32 lanes.

// Combines the values of each kLanes neighbouring lanes, nearest first, and gives all of them the result.
template <int kLanes = kWarp, class T, class Combine>
XLFAST_INLINE T across_lanes(T value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < kLanes; distance *= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

template <int kLanes = kWarp, class T>
XLFAST_INLINE T lane_sum(T value) {
  return across_lanes<kLanes>(value, [](T a, T b) { return a + b; });
}

template <class T>
XLFAST_INLINE T lane_max(T value) {
  return across_lanes(value, [](T a, T b) { return a > b ? a : b; });
}

XLFAST_INLINE int32_t integer_sum(int32_t value) { return ptx::has_sm80() ? ptx::redux_add(value) : lane_sum(value); }
XLFAST_INLINE int32_t integer_max(int32_t value) { return ptx::has_sm80() ? ptx::redux_max(value) : lane_max(value); }

// How many lanes below this one are in `mask`.
XLFAST_INLINE int rank_in(unsigned mask) { return __popc(mask & ((1u << lane()) - 1)); }

// Sums a value over the block, in a fixed order, for all its threads. Takes one double of shared memory a warp.
XLFAST_INLINE double block_sum(double value) {
  double* const sums = reinterpret_cast<double*>(ptx::shared_memory());
  value = lane_sum(value);
  if (lane() == 0) sums[warp_in_block()] = value;
  __syncthreads();
  double total = 0;
  for (unsigned warp = 0; warp < blockDim.x / kWarp; ++warp) total += sums[warp];
  __syncthreads();
  return total;
}

inline constexpr Grid kOneBlock = {1, 1024, 1024 / kWarp * sizeof(double)};

}  // namespace xlfast::cuda
