// Stands in for the CUDA language: its keywords, built-in functions and kernel launches.
#pragma once

#include <math.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "cuda_runtime_api.h"
#include "simt.h"

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)

inline constexpr const simt::Index &threadIdx = simt::thread_index, &blockIdx = simt::block_index;
inline constexpr const simt::Index &blockDim = simt::block_size, &gridDim = simt::grid_size;

struct alignas(8) int2 {
  int x, y;
};
struct alignas(16) int4 {
  int x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

inline void __syncthreads() { simt::sync_block(); }
inline void __syncwarp() { simt::sync_warp(); }

template <class T>
T __shfl_sync(unsigned, T value, int source_lane) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, &simt::exchange(bits, [](simt::Exchange&) {}).given[source_lane], sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int distance) {
  return __shfl_sync(lanes, value, threadIdx.x % 32 ^ distance);
}

inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto count = [](simt::Exchange& lanes) {
    lanes.result = 0;
    for (int lane = 0; lane < 32; ++lane) lanes.result |= lanes.given[lane] << lane;
  };
  return simt::exchange(vote, count).result;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << shift % 32 >> 32;
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

// Fibres are never interrupted.
template <class T>
T atomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}
inline int atomicMax(int* address, int value) { return std::exchange(*address, std::max(*address, value)); }
inline int atomicAnd(int* address, int value) { return std::exchange(*address, *address & value); }

struct dim3 {
  explicit dim3(unsigned x = 1) : x(x) {}
  unsigned x;
};

struct cudaLaunchConfig_t {
  dim3 gridDim{}, blockDim{};
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

cudaError_t emulated_launch(const void* kernel, unsigned blocks, unsigned threads, size_t shared_bytes,
                            cudaStream_t stream, std::function<void()> call);
cudaError_t emulated_allow_shared(const void* kernel, int bytes);

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  static_assert((sizeof(Parameters) + ...) <= 4096 && (std::is_trivially_copyable_v<Parameters> && ...));
  return emulated_launch(reinterpret_cast<void*>(kernel), config->gridDim.x, config->blockDim.x,
                         config->dynamicSmemBytes, config->stream, [=] { kernel(arguments...); });
}

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute, int bytes) {
  return emulated_allow_shared(reinterpret_cast<void*>(kernel), bytes);
}

struct cudaFuncAttributes {
  int ptxVersion;
};

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel*) {
  attributes->ptxVersion = 90;
  return cudaSuccess;
}
