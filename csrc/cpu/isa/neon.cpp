// Armv8.2 dot product: sdot sums 16 products of signed bytes straight into 32-bit lanes.
#include <arm_neon.h>

#include "cpu/microkernel.h"

namespace xlfast::cpu {
namespace {

constexpr int kRows = 8, kColumns = 8;

inline int8x16_t load_codes(const uint32_t* words) { return vreinterpretq_s8_u32(vld1q_u32(words)); }

// Four rows, in the lanes of `rows`, against four columns.
inline void add_products(int32x4_t (&sums)[4], int8x16_t rows, int8x16_t columns) {
  sums[0] = vdotq_laneq_s32(sums[0], columns, rows, 0);
  sums[1] = vdotq_laneq_s32(sums[1], columns, rows, 1);
  sums[2] = vdotq_laneq_s32(sums[2], columns, rows, 2);
  sums[3] = vdotq_laneq_s32(sums[3], columns, rows, 3);
}

// Stores the values of row r and four columns from c on, and returns which of them are hits.
inline uint32x4_t finish(const PackedStrip& packed, const Strip& strip, int r, int c, int32x4_t dots) {
  const float32x4_t value =
      vfmaq_f32(vld1q_f32(packed.column_slack + c), vcvtq_f32_s32(dots), vld1q_f32(packed.column_scale + c));
  const float32x4_t bar = vminq_f32(vdupq_n_f32(strip.row_bar[r]) - vld1q_f32(strip.column_offset + c),
                                    vld1q_f32(strip.column_bar + c) - vdupq_n_f32(strip.row_offset[r]));
  vst1q_f32(strip.values + r * kStripColumns + c, value);
  return vcgeq_f32(vmulq_n_f32(value, strip.row_scale[r]), bar);
}

void screen(const PackedStrip& shared_packed, const Strip& shared_strip) {
  const PackedStrip packed = shared_packed;  // copies cannot alias the outputs
  const Strip strip = shared_strip;
  const uint32_t* columns = packed.column_panels;
  for (int c = 0; c < strip.columns; c += kColumns) {
    int32x4_t top_left[4] = {}, top_right[4] = {}, bottom_left[4] = {}, bottom_right[4] = {};
    const uint32_t* rows = packed.row_panel;
    columns += kColumns;  // the starting sums are zero
    for (int step = 0; step < packed.depth.steps; ++step, rows += kRows, columns += kColumns) {
      const int8x16_t top = load_codes(rows), bottom = load_codes(rows + 4);
      const int8x16_t left = load_codes(columns), right = load_codes(columns + 4);
      add_products(top_left, top, left);
      add_products(top_right, top, right);
      add_products(bottom_left, bottom, left);
      add_products(bottom_right, bottom, right);
    }
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      const uint32x4_t left = finish(packed, strip, r, c, r < 4 ? top_left[r % 4] : bottom_left[r % 4]);
      const uint32x4_t right = finish(packed, strip, r, c + 4, r < 4 ? top_right[r % 4] : bottom_right[r % 4]);
      const uint32x4_t bits = (left & uint32x4_t{1, 2, 4, 8}) | (right & uint32x4_t{16, 32, 64, 128});
      strip.hits[(r * kStripColumns + c) / 8] = vaddvq_u32(bits);
    }
  }
}

}  // namespace

constinit const MicroKernel kNeonKernel = {"neon", kRows, kColumns, false, false, screen, &kPortableFloats};

}  // namespace xlfast::cpu
