// What an instruction set provides. A new one is a file in isa/ and a row in dispatch.cpp.
//
// Only files in isa/ get instruction-set flags. They export plain descriptors and call no inline function of
// another header, so the linker can never hand their code to a caller on an older CPU.
#pragma once

#include <cstdint>

namespace xlfast::cpu {

inline constexpr int kMaxTileRows = 32;
inline constexpr int kStripColumns = 256;

// Codes are packed in steps of 4 dimensions, one 32-bit word a vector.
//   A row panel is [step / row_steps][tile_rows][row_steps] words.
//   A column panel is a series of runs: [tile_columns] starting sums, then [up to run_steps][tile_columns] words.
struct Depth {
  int steps, run_steps;
};

// A panel of rows against up to kStripColumns columns. The arrays start at the strip's first row or column.
struct Strip {
  int columns;  // a multiple of tile_columns
  const float *row_scale, *row_bar, *row_offset;
  const float *column_bar, *column_offset;
  bool has_offsets;  // false promises that all offsets are zero
  float* values;     // out: [tile_rows][kStripColumns]
  uint8_t* hits;     // out: one bit for each of `values`
};

struct PackedStrip {
  Depth depth;
  const uint32_t *row_panel, *column_panels;
  const float *column_scale, *column_slack;
  int rows = kMaxTileRows;  // a kernel may skip the panel's rows from this one on
};

// How to turn a vector into codes.
struct Quantiser {
  int dim;
  const float* centre;  // subtracted first; zero-padded to a multiple of 8
  const float* signs;   // 2 * dim random signs for the rotation
  int run_dims;         // a multiple of 8; 0 lifts the two limits below
  float lane_limit;     // on the norm of each 16-bit lane of a run
  bool limit_pairs;     // keep the magnitudes of each two neighbouring codes within 128
};

struct Quantised {
  float scale;  // rotated vector ~ scale * codes
  float error;  // norm of the difference, in units of scale
  float norm;   // of the codes
};

// What stands for a . b: the dot product, or -|a - b|^2 / 2, summed from the differences in the same order.
enum class Measure { kProduct, kNearness };

struct PairRoutines {
  // out[c] = a . b[c]. Requires b and out padded to a multiple of 4.
  void (*dots)(const float* a, const float* const* b, int count, int dim, float* out);
  // out[r * kStripColumns + c] = a[r] . b[c], for kBlockRows rows. Requires count to be a multiple of 4.
  void (*dot_block)(const float* const* a, const float* const* b, int count, int dim, float* out);
};

// Float32 loops. Every version returns the same bits from the first three.
struct FloatRoutines {
  const PairRoutines& by(Measure measure) const { return measure == Measure::kProduct ? products : nearness; }

  float (*dot)(const float* a, const float* b, int dim);
  PairRoutines products, nearness;
  // Multiplies the values of a dot_block by their scales (if not null), and marks hits as `screen` does.
  void (*mark_block)(const Strip& strip, const float* row_scale, const float* column_scale);
  // Writes scale * vector - centre to `centred`, and the codes of its rotation to `codes`. All three arrays have
  // room for dim rounded up to 8.
  Quantised (*quantise)(const Quantiser& how, const float* vector, float scale, float* centred, float* scratch,
                        int8_t* codes);
  // Returns a value that `rank` or slightly more of the values reach. Overwrites 8 floats past the end.
  float (*cutoff)(float* values, int count, int rank);
  // Sorts up to kSmallSort distinct keys, greatest first. Overwrites 4 keys past the end.
  void (*sort_small)(int64_t* keys, int count);
  // Replaces values[c] by factor * values[c] + offsets[c], adds their exponentials to sum * exp(peak), and returns
  // the highest. Requires count to be a multiple of 8.
  float (*add_exponentials)(float* values, const float* offsets, int count, float factor, float& peak, double& sum);
};

inline constexpr int kBlockRows = 6;
inline constexpr int kSmallSort = 64;

struct MicroKernel {
  const char* name;
  int tile_rows, tile_columns;  // tile_columns is a multiple of 8 that divides 64
  bool unsigned_rows;           // row codes are stored plus 128, which the starting sums take back
  bool narrow_sums;             // each run is summed in two wrapping 16-bit lanes a column

  // For each pair, with dot the exact product of the codes, writes
  //     value = dot * column_scale + column_slack
  // and sets its bit if value * row_scale >= min(row_bar - column_offset, column_bar - row_offset).
  void (*screen)(const PackedStrip& packed, const Strip& strip);

  const FloatRoutines* floats;

  int row_steps = 1;  // a power of two; the depth is padded with zeros to a multiple of it
};

extern const FloatRoutines kPortableFloats, kAvx2Floats;
extern const MicroKernel kPortableKernel, kAvx2Kernel, kAvx512VnniKernel, kAmxKernel, kNeonKernel;

}  // namespace xlfast::cpu
