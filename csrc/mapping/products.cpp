#include "mapping/products.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace xlfast::mapping {
namespace {

#define XLFAST_INLINE __attribute__((always_inline))

using Lanes = float __attribute__((vector_size(32)));
constexpr int64_t kLanes = 8;
// Twelve accumulators, and room for the operands, fill AVX2's sixteen registers.
constexpr int64_t kTileRows = 6, kTileColumns = 2 * kLanes;
constexpr int64_t kFloatsPerCacheLine = 16, kRowsAhead = 4;

// Runs `body`, compiled for the widest instructions that we use and this CPU has.
#if defined(__x86_64__)
template <class Body>
__attribute__((target("avx2,fma"))) void run_with_avx2(const Body& body) {
  body();
}

template <class Body>
void run_vectorised(const Body& body) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(body);
  body();
}
#else
template <class Body>
void run_vectorised(const Body& body) {
  body();
}
#endif

// Multiplies up to kTileRows rows by a packed panel. A short tile repeats its last row, and stores only `height`.
XLFAST_INLINE inline void multiply_tile(const float* rows, int64_t height, int64_t depth, const float* panel,
                                        int64_t width, float* out, int64_t out_stride) {
  const float* row[kTileRows];
  for (int64_t i = 0; i < kTileRows; ++i) row[i] = rows + std::min(i, height - 1) * depth;
  Lanes sums[kTileRows][2] = {};
  for (int64_t k = 0; k < depth; ++k) {
    Lanes left, right;
    std::memcpy(&left, panel + k * kTileColumns, sizeof left);
    std::memcpy(&right, panel + k * kTileColumns + kLanes, sizeof right);
#pragma GCC unroll 6
    for (int64_t i = 0; i < kTileRows; ++i) {
      sums[i][0] += row[i][k] * left;
      sums[i][1] += row[i][k] * right;
    }
  }
#pragma GCC unroll 6
  for (int64_t i = 0; i < kTileRows; ++i) {
    const Lanes finished[2] = {sums[i][0], sums[i][1]};
    if (i < height) std::memcpy(out + i * out_stride, finished, width * sizeof(float));
  }
}

}  // namespace

void multiply(const float* rows, int64_t count, int64_t depth, const float* matrix, int64_t columns, float* out) {
  std::vector<float> panel(depth * kTileColumns);
  run_vectorised([&]() XLFAST_INLINE {
    for (int64_t column = 0; column < columns; column += kTileColumns) {
      const int64_t width = std::min(kTileColumns, columns - column);
      for (int64_t k = 0; k < depth; ++k) std::copy_n(matrix + k * columns + column, width, &panel[k * kTileColumns]);
      for (int64_t first = 0; first < count; first += kTileRows) {
        multiply_tile(rows + first * depth, std::min(kTileRows, count - first), depth, panel.data(), width,
                      out + first * columns + column, columns);
      }
    }
  });
}

void weighted_sums(const float* table, int64_t width, const int64_t* indices, const float* weights, int64_t count,
                   int64_t terms, float* out) {
  std::fill_n(out, count * width, 0.0f);
  run_vectorised([=]() XLFAST_INLINE {
    for (int64_t term = 0; term < count * terms; ++term) {
      const float* upcoming = table + indices[std::min(term + kRowsAhead, count * terms - 1)] * width;
      for (int64_t k = 0; k < width; k += kFloatsPerCacheLine) __builtin_prefetch(upcoming + k);
      const float* __restrict row = table + indices[term] * width;
      float* __restrict sum = out + term / terms * width;
      const float weight = weights[term];
      for (int64_t k = 0; k < width; ++k) sum[k] += weight * row[k];
    }
  });
}

}  // namespace xlfast::mapping
