// Float32 dot products in the one summation order that all back ends share, with a thread for each of its 8 lanes.
#pragma once

#include "cuda/launch.cuh"
#include "search/bounds.h"

namespace xlfast::cuda {

inline constexpr int kDotLanes = 8;
inline constexpr int kDotsPerWarp = kWarp / kDotLanes;

// Each 8 neighbouring lanes pass one pair, and all get its product. The whole warp must call it, with one `dim`.
XLFAST_INLINE float dot(const float* a, const float* b, int dim) {
  constexpr int kAhead = 8;  // loads in flight, of each vector
  float total = 0;
  for (int chunk = 0; chunk < dim; chunk += kDotChunk) {
    const int end = std::min(dim, chunk + kDotChunk);
    float sum = 0;
#pragma unroll 1
    for (int first = chunk + lane() % kDotLanes; first < end; first += kAhead * kDotLanes) {
      float left[kAhead], right[kAhead];
#pragma unroll
      for (int step = 0; step < kAhead; ++step) {
        const int at = first + step * kDotLanes;
        left[step] = at < end ? __ldg(a + at) : 0.0f;
        right[step] = at < end ? __ldg(b + at) : 0.0f;
      }
#pragma unroll
      for (int step = 0; step < kAhead; ++step) sum = fmaf(left[step], right[step], sum);
    }
    total += lane_sum<kDotLanes>(sum);
  }
  return total;
}

}  // namespace xlfast::cuda
