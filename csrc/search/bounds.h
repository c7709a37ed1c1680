// The margins that make a screened search exact, and the guess that makes it fast. See docs/exactness.md.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/shared.h"

namespace xlfast {

// A float32 dot product is summed in chunks of this many dimensions, each in 8 interleaved lanes.
inline constexpr int kDotChunk = 512;

// Bounds the rounding of a rescored product, the centring terms and the rotation, as a share of |x| |y|.
constexpr float rounding_margin(int dim) { return (3.0f * (kDotChunk / 8 + 4 + dim / kDotChunk) + 100) * 0x1p-24f; }

// Covers the rounding of the few additions that involve a bias or a bar.
XLFAST_SHARED inline float nudged_up(float value) { return value + std::abs(value) * 0x1p-21f; }
XLFAST_SHARED inline float nudged_down(float value) { return -nudged_up(-value); }

// After a random share `seen` of the candidates, fewer than this many of the k best have appeared, in all but
// about one case in 10,000. So the candidate of this rank is a safe guess at a bar; a wrong guess is caught later.
XLFAST_SHARED inline int cautious_rank(int k, float seen) {
  const float expected = k * seen;
  return std::min(k, static_cast<int>(expected + 3.3f * std::sqrt(expected * (1 - seen)) + 2.5f));
}

}  // namespace xlfast
