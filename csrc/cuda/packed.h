// A block as the int8 sweep sees it. Its vectors stand in a scattered order, and arrays are indexed by position.
//
// All of a side's codes share one scale, so the sweep needs integers alone. With D the product of two vectors' codes,
//     score(i, j) <= (unit * (D + offset[j]) + lift[i]) / gain[i],
// and i gathers each candidate j whose `upper` = D + offset[j] reaches bar[i].
#pragma once

#include "base/arithmetic.h"
#include "cuda/block.h"

namespace xlfast::cuda {

// Codes come in bricks of kTile vectors by kSlice dimensions, as [tile][slice][brick].
inline constexpr int kTile = 128, kSlice = 64, kBrickBytes = kTile * kSlice;
// Positions are padded to a multiple of this, with vectors that neither seek nor are kept.
inline constexpr int kPanel = 2 * kTile;

// A brick has the 64-byte swizzle of wgmma, which also spares ldmatrix all bank conflicts.
constexpr int brick_offset(int vector, int byte) { return vector * kSlice + (byte ^ (vector / 2 % 4 * 16)); }

// |D| < 2^29 at the greatest width, so D + offset - bar never overflows, and an open or closed bar is what it says.
inline constexpr int32_t kMostOffset = 1 << 28, kOpenBar = -(1 << 30), kClosedBar = 1 << 30;

struct alignas(8) Mark {
  int32_t bar, offset;
};

// Where a vector's candidates gather, each as upper << 32 | position.
struct alignas(16) Room {
  int32_t start, capacity;
  int32_t count;  // goes on past the capacity, which is how an overflow shows
};

// The sample's candidates fall into this many classes, of which each vector keeps the maxima.
inline constexpr int kClasses = 64;

static_assert(kMostScratch / sizeof(Key) < INT32_MAX, "a room's start must fit");

struct Packed {
  Block block;  // with the ids by position
  int slices;
  const float* gains;  // what the vectors were stretched by; null if they were not
  uint8_t* codes;
  Mark* marks;
  double* lifts;
  int32_t* spreads;  // a score is seldom further below its bound than this many units
  Room* rooms;
  Key* entries;
  int32_t* maxima;

  constexpr float gain(int32_t p) const { return gains ? gains[p] : 1.0f; }
  constexpr float scale(int32_t p) const { return gains ? gains[p] : block.scale_of(block.id(p)); }
  constexpr int32_t padded() const { return round_up(block.count, kPanel); }
  constexpr uint8_t* brick(int tile, int slice) const { return codes + (int64_t{tile} * slices + slice) * kBrickBytes; }
};

// What the codes of two sides have in common.
struct Frame {
  double unit;
  double centres;  // the product of the two centres
  double margin;   // for float32 rounding
  float inverse_scale[2];
  float reach[2];  // bounds the norms of a side's codes, and of its vectors in code units
  int32_t usable;  // 0 if norms or biases are too extreme for the bounds
};

// Fills the frame, and each side's codes, offsets, lifts and spreads.
void quantise(Device& device, const Packed& x, const Packed& y, Frame* frame);

// A sweep has phases. In each, every panel of rows meets another part of the columns.
struct Sweep {
  Packed rows, columns;
  int tiles;  // of the columns, from the first
  int phase, phases;
  bool sampling;   // raise the rows' maxima, and gather nothing
  int pieces = 1;  // thread blocks that share one panel's part
};

void sweep_with_mma(Device& device, Sweep sweep);
void sweep_with_wgmma(Device& device, Sweep sweep);

}  // namespace xlfast::cuda
