// Selection, sorting and summing on short lists, without the branches that would be mispredicted.
#pragma once

#include "cpu/isa/lanes.h"
#include "cpu/microkernel.h"

namespace xlfast::cpu {
namespace {

inline float cutoff(float* values, int count, int rank) {
  store(values + count, splat(values[0]));
  Floats lowest = load(values), highest = lowest;
  for (int at = 8; at < count; at += 8) {
    lowest = smaller(lowest, load(values + at));
    highest = larger(highest, load(values + at));
  }
  store(values + count, splat(-__builtin_inff()));
  float low = -lane_max(-lowest), width = lane_max(highest) - low;
  // Each round splits the range in four, and keeps the top quarter whose lower end `rank` values still reach.
  for (int round = 0; round < (count > 64 ? 4 : 3); ++round) {
    width *= 0.25f;
    const float ends[4] = {low, low + width, low + 2 * width, low + 3 * width};
    Ints first = {}, second = {}, third = {};
    for (int at = 0; at < count; at += 8) {
      const Floats v = load(values + at);
      first -= v >= ends[1];
      second -= v >= ends[2];
      third -= v >= ends[3];
    }
    low = ends[(lane_sum(first) >= rank) + (lane_sum(second) >= rank) + (lane_sum(third) >= rank)];
  }
  return low;
}

inline void sort_small(int64_t* keys, int count) {
  using Keys = int64_t __attribute__((vector_size(32)));
  int64_t sorted[kSmallSort + 4];
  store(keys + count, Keys{} + INT64_MIN);
  for (int at = 0; at < count; at += 4) {
    const Keys four = load<Keys>(keys + at);
    Keys ranks = {};
    for (int other = 0; other < count; ++other) ranks -= keys[other] > four;
    for (int lane = 0; lane < 4; ++lane) sorted[ranks[lane]] = four[lane];
  }
  __builtin_memcpy(keys, sorted, count * sizeof(int64_t));
}

// exp(v) for v <= 0, to a relative 3e-7; below -80 it returns exp(-80).
inline Floats exponential(Floats v) {
  v = larger(v, splat(-80));
  const Floats shifted = v * 1.44269504f + kRoundingShift, power = shifted - kRoundingShift;
  const Floats r = v - power * 0.693359375f + power * 2.12194440e-4f;  // ln 2 in two parts
  const Floats square = r * r;
  const Floats high = (1 / 24.f + r * (1 / 120.f)) + square * (1 / 720.f);
  const Floats series = (1 + r) + square * ((0.5f + r * (1 / 6.f)) + square * high);
  return series * Floats(((Ints(shifted) & 0x1ff) + 127) << 23);
}

inline float add_exponentials(float* values, const float* offsets, int count, float factor, float& peak, double& sum) {
  Floats highest = splat(-__builtin_inff());
  for (int at = 0; at < count; at += 8) {
    const Floats exponent = load(values + at) * factor + load(offsets + at);
    store(values + at, exponent);
    highest = larger(highest, exponent);
  }
  const float new_peak = larger(peak, lane_max(highest));
  if (new_peak > peak) sum *= __builtin_exp(static_cast<double>(peak) - new_peak);
  Floats terms = {};
  for (int at = 0; at < count; at += 8) terms += exponential(load(values + at) - new_peak);
  peak = new_peak;
  sum += lane_sum(terms);
  return lane_max(highest);
}

}  // namespace
}  // namespace xlfast::cpu
