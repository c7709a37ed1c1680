// Float32 dot products in the one summation order that all back ends share.
//
// `Isa` supplies the few operations that the vector notation lacks; portable.cpp spells out what each must do.
#pragma once

#include "cpu/isa/lanes.h"
#include "cpu/microkernel.h"
#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

// Adds (or for the first chunk, writes) the products of kRows x 4 vectors over one chunk of dimensions.
template <class Isa, int kRows, Measure kMeasure = Measure::kProduct>
inline void dot_tile(const float* const* a, const float* const* b, int begin, int end, float* out) {
  Floats sums[kRows][4];
#pragma GCC unroll 12
  for (int i = 0; i < kRows * 4; ++i) sums[i / 4][i % 4] = Floats{};
  const auto add_step = [&](auto read) {
    Floats left[kRows];
#pragma GCC unroll 3
    for (int r = 0; r < kRows; ++r) left[r] = read(a[r]);
#pragma GCC unroll 4
    for (int c = 0; c < 4; ++c) {
      const Floats right = read(b[c]);
#pragma GCC unroll 3
      for (int r = 0; r < kRows; ++r) {
        if constexpr (kMeasure == Measure::kProduct) {
          sums[r][c] = Isa::fused(left[r], right, sums[r][c]);
        } else {
          const Floats difference = right - left[r];
          sums[r][c] = Isa::fused(difference, difference, sums[r][c]);
        }
      }
    }
  };
  int64_t at = begin;
  for (; at + 8 <= end; at += 8) add_step([&](const float* vector) { return Isa::load_whole(vector + at); });
  if (at < end) add_step([&](const float* vector) { return Isa::load_part(vector + at, end - at); });
#pragma GCC unroll 3
  for (int r = 0; r < kRows; ++r) {
    float* row = out + r * kStripColumns;
    Quad chunk = Isa::lane_sums(sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
    if constexpr (kMeasure == Measure::kNearness) chunk *= -0.5f;
    store(row, begin == 0 ? chunk : load<Quad>(row) + chunk);
  }
}

template <class Isa>
float dot(const float* a, const float* b, int dim) {
  const float* const repeated[4] = {b, b, b, b};
  float out[4] = {};
  for (int at = 0; at < dim; at += kDotChunk) dot_tile<Isa, 1>(&a, repeated, at, smaller(dim, at + kDotChunk), out);
  return out[0];
}

template <class Isa, Measure kMeasure>
void dots(const float* a, const float* const* b, int count, int dim, float* out) {
  // Candidates lie anywhere in memory. The hardware follows a long row by itself once it has seen the start.
  const auto prefetch = [&](int first) {
    for (int at = 0; at < smaller(dim, 320); at += 16) {
      for (int c = first; c < first + 4; ++c) __builtin_prefetch(b[c] + at);
    }
  };
  for (int c = 0; c < count; c += 4) {
    if (c + 4 < count) prefetch(c + 4);
    for (int at = 0; at < dim; at += kDotChunk)
      dot_tile<Isa, 1, kMeasure>(&a, b + c, at, smaller(dim, at + kDotChunk), out + c);
  }
}

template <class Isa, Measure kMeasure>
void dot_block(const float* const* a, const float* const* b, int count, int dim, float* out) {
  for (int at = 0; at < dim; at += kDotChunk) {
    for (int c = 0; c < count; c += 4) {
      for (int r = 0; r < kBlockRows; r += 3) {
        dot_tile<Isa, 3, kMeasure>(a + r, b + c, at, smaller(dim, at + kDotChunk), out + r * kStripColumns + c);
      }
    }
  }
}

template <class Isa>
void mark_block(const Strip& strip, const float* row_scale, const float* column_scale) {
  for (int r = 0; r < kBlockRows; ++r) {
    for (int c = 0; c < strip.columns; c += 8) {
      const int cell = r * kStripColumns + c;
      Floats value = load(strip.values + cell);
      if (row_scale) {
        value *= row_scale[r] * load(column_scale + c);
        store(strip.values + cell, value);
      }
      strip.hits[cell / 8] = Isa::bits((value + load(strip.column_offset + c) >= strip.row_bar[r]) |
                                       (value + strip.row_offset[r] >= load(strip.column_bar + c)));
    }
  }
}

}  // namespace
}  // namespace xlfast::cpu
