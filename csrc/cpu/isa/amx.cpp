// AMX: tdpbssd multiplies 16 rows by 16 columns over 64 dimensions. Tiles 0 to 3 hold 32 x 32 sums, 4 and 5 the rows'
// codes, and 6 and 7 the columns'.
#include "cpu/isa/avx512_marks.h"

namespace xlfast::cpu {
namespace {

constexpr int kTile = 16, kRows = 2 * kTile, kColumns = 2 * kTile;
constexpr int kTileBytes = 4 * kTile, kColumnPitch = 4 * kColumns;

struct alignas(64) TileShapes {
  uint8_t palette, start_row, reserved[14];
  uint16_t bytes_per_row[16];
  uint8_t rows[16];
};

constexpr TileShapes kShapes = {1, 0, {}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};

inline void load_shapes() {
#ifdef __AMX_TILE__
  // GCC 12's intrinsic tells the optimiser that it reads only the first 8 bytes.
  asm volatile("ldtilecfg %0" ::"m"(kShapes));
#else
  _tile_loadconfig(&kShapes);  // emulated, for tests on other CPUs
#endif
}

using Sums = __m512i[kRows][2];

// Multiplies one panel of each side into tiles 0 to 3.
inline void multiply(const uint32_t* rows, const uint32_t* columns, int steps) {
  _tile_zero(0);
  _tile_zero(1);
  _tile_zero(2);
  _tile_zero(3);
  for (int step = 0; step < steps; step += kTile, rows += kTile * kRows, columns += kTile * kColumns) {
    // The columns pass only once, so they should not push the rows out of the first-level cache.
    _tile_loadd(4, rows, kTileBytes);
    _tile_stream_loadd(6, columns, kColumnPitch);
    _tile_dpbssd(0, 4, 6);
    _tile_stream_loadd(7, columns + kTile, kColumnPitch);
    _tile_dpbssd(1, 4, 7);
    _tile_loadd(5, rows + kTile * kTile, kTileBytes);
    _tile_dpbssd(2, 5, 6);
    _tile_dpbssd(3, 5, 7);
  }
}

inline void store(Sums& sums) {
  _tile_stored(0, &sums[0][0], kColumnPitch);
  _tile_stored(1, &sums[0][1], kColumnPitch);
  _tile_stored(2, &sums[kTile][0], kColumnPitch);
  _tile_stored(3, &sums[kTile][1], kColumnPitch);
}

void screen(const PackedStrip& packed, const Strip& shared_strip) {
  const Strip strip = shared_strip;  // a copy cannot alias the outputs
  const int steps = packed.depth.steps;
  // Signed rows need no starting sums, so those are skipped.
  const auto codes_of = [&](int first) { return packed.column_panels + int64_t{first} * (steps + 1) + kColumns; };
  // Other code on this thread may have set other shapes since the last strip.
  load_shapes();
  multiply(packed.row_panel, codes_of(0), steps);
  for (int first = 0; first < strip.columns; first += kColumns) {
    Sums sums;
    store(sums);
    // The tile unit works on the next panel while the vector units mark this one.
    if (first + kColumns < strip.columns) multiply(packed.row_panel, codes_of(first + kColumns), steps);
    const ColumnMarker left(packed, strip, first), right(packed, strip, first + kTile);
    for (int row = 0; row < kRows; ++row) {
      left.mark(row, sums[row][0]);
      right.mark(row, sums[row][1]);
    }
  }
  _tile_release();
}

}  // namespace

constinit const MicroKernel kAmxKernel = {"amx", kRows, kColumns, false, false, screen, &kAvx2Floats, kTile};

}  // namespace xlfast::cpu
