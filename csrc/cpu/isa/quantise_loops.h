// From a float32 vector to int8 codes with a measured error.
#pragma once

#include "cpu/isa/lanes.h"
#include "cpu/microkernel.h"

namespace xlfast::cpu {
namespace {

// Random signs, then the orthonormal Hadamard transform; `size` is a power of two, at least 8.
inline void mix(float* values, const float* signs, int size) {
  const float norm = 1 / __builtin_sqrtf(size);
  for (int at = 0; at < size; at += 8) {
    Floats v = load(values + at) * load(signs + at) * norm;
    v = exchanged<1>(v) + v * Floats{1, -1, 1, -1, 1, -1, 1, -1};
    v = exchanged<2>(v) + v * Floats{1, 1, -1, -1, 1, 1, -1, -1};
    store(values + at, exchanged<4>(v) + v * Floats{1, 1, 1, 1, -1, -1, -1, -1});
  }
  for (int half = 8; half < size; half *= 2) {
    for (int pair = 0; pair < size / 2; pair += 8) {
      float* low = values + pair + (pair & -half);
      const Floats a = load(low), b = load(low + half);
      store(low, a + b);
      store(low + half, a - b);
    }
  }
}

// An orthogonal map that spreads large coordinates over all dimensions, so that the codes can be finer.
inline void rotate(float* values, const float* signs, int dim) {
  if (dim < 8) return;
  const int size = 1 << (31 - __builtin_clz(dim));
  mix(values, signs, size);
  if (size == dim) return;
  mix(values + dim - size, signs + dim, size);
  // The two transforms may barely overlap, so even out the two ends.
  const int half = dim / 16 * 8;
  for (int at = 0; at < half; at += 8) {
    const Floats a = load(values + at) * 0.70710678f, b = load(values + dim - half + at) * 0.70710678f;
    store(values + at, a + b);
    store(values + dim - half + at, a - b);
  }
}

// The smallest scale at which the codes keep to all of the quantiser's limits.
inline float finest_scale(const Quantiser& how, const float* values, int padded) {
  Floats peak = {}, lane_peak = {};
  const int run_dims = how.run_dims ? how.run_dims : padded;
  for (int run = 0; run < padded; run += run_dims) {
    Floats squares = {};
    for (int at = run; at < smaller(padded, run + run_dims); at += 8) {
      const Floats size = magnitude(load(values + at));
      peak = larger(peak, how.limit_pairs ? size + exchanged<1>(size) : size);
      squares += size * size;
    }
    squares += exchanged<1>(squares);
    lane_peak = larger(lane_peak, squares + exchanged<4>(squares));
  }
  // Below this floor the squares underflow. Such a vector gets coarser codes, and its error says so.
  const float scale = larger(lane_max(peak) / 127, 1e-17f);
  return how.run_dims ? larger(scale, __builtin_sqrtf(lane_max(lane_peak)) / how.lane_limit) : scale;
}

inline Quantised quantise(const Quantiser& how, const float* vector, float scale, float* __restrict centred,
                          float* __restrict rotated, int8_t* __restrict codes) {
  const int padded = (how.dim + 7) / 8 * 8;
  store(centred + padded - 8, Floats{});
  for (int at = 0; at < how.dim; ++at) centred[at] = vector[at] * scale - how.centre[at];
  __builtin_memcpy(rotated, centred, padded * sizeof(float));
  rotate(rotated, how.signs, how.dim);

  const float code_scale = finest_scale(how, rotated, padded), inverse = 1 / code_scale;
  Floats errors = {}, squares = {}, along = {};
  for (int at = 0; at < padded; at += 8) {
    const Floats exact = load(rotated + at) * inverse, rounded = (exact + kRoundingShift) - kRoundingShift;
    errors += (exact - rounded) * (exact - rounded);
    along += (exact - rounded) * rounded;
    squares += rounded * rounded;
    store(rotated + at, rounded);
  }
  for (int at = 0; at < padded; ++at) codes[at] = static_cast<int8_t>(static_cast<int32_t>(rotated[at]));
  // Refitting the scale takes out the error along the codes, which would shift all the vector's scores one way.
  const float square = lane_sum(squares), stretch = lane_sum(along) / larger(square, 1.0f);
  const float error_square = 1.0001f * lane_sum(errors) - stretch * lane_sum(along);
  return {code_scale * (1 + stretch), __builtin_sqrtf(error_square) / (1 + stretch), __builtin_sqrtf(square)};
}

}  // namespace
}  // namespace xlfast::cpu
