// Plain C++ for any CPU, and the definition of what the other instruction sets compute.
#include "cpu/isa/float_routines.h"

namespace xlfast::cpu {
namespace {

struct Portable {
  static Floats fused(Floats a, Floats b, Floats c) {
    Floats result;
    for (int lane = 0; lane < 8; ++lane) result[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    return result;
  }

  static Floats load_whole(const float* source) { return load(source); }

  static Floats load_part(const float* source, int count) {
    Floats result = {};
    for (int lane = 0; lane < count; ++lane) result[lane] = source[lane];
    return result;
  }

  // Each is ((0 + 1) + (2 + 3)) + ((4 + 5) + (6 + 7)).
  static Quad lane_sums(Floats a, Floats b, Floats c, Floats d) {
    return Quad{lane_sum(a), lane_sum(b), lane_sum(c), lane_sum(d)};
  }

  static uint8_t bits(Ints comparison) { return lane_sum(comparison & Ints{1, 2, 4, 8, 16, 32, 64, 128}); }
};

// An odd tile keeps the shared sweep free of assumptions about its shape.
constexpr int kRows = 5, kColumns = 8;

// Copies `steps` words of one vector out of a panel, widened so that the product below vectorises.
void unpack(const uint32_t* words, int stride, int steps, int16_t* codes) {
  for (int step = 0; step < steps; ++step) {
    const auto* word = reinterpret_cast<const int8_t*>(words + step * stride);
    for (int at = 0; at < 4; ++at) codes[step * 4 + at] = word[at];
  }
}

void multiply_tile(const uint32_t* rows, const uint32_t* columns, int steps, int32_t (&dots)[kRows][kColumns]) {
  constexpr int kPieceSteps = 64;
  int16_t left[kRows][kPieceSteps * 4], right[kPieceSteps * 4];
  for (int first = 0; first < steps; first += kPieceSteps) {
    const int piece = smaller(kPieceSteps, steps - first);
    for (int r = 0; r < kRows; ++r) unpack(rows + first * kRows + r, kRows, piece, left[r]);
    for (int c = 0; c < kColumns; ++c) {
      unpack(columns + first * kColumns + c, kColumns, piece, right);
      for (int r = 0; r < kRows; ++r) {
        int32_t dot = 0;
        for (int at = 0; at < piece * 4; ++at) dot += left[r][at] * right[at];
        dots[r][c] += dot;
      }
    }
  }
}

void screen(const PackedStrip& packed, const Strip& strip) {
  const int steps = packed.depth.steps;
  for (int c = 0; c < strip.columns; c += kColumns) {
    int32_t dots[kRows][kColumns] = {};
    multiply_tile(packed.row_panel, packed.column_panels + c * (steps + 1) + kColumns, steps, dots);
    for (int r = 0; r < kRows; ++r) {
      const Floats dot = __builtin_convertvector(load<Ints>(dots[r]), Floats);
      const Floats value = dot * load(packed.column_scale + c) + load(packed.column_slack + c);
      const Floats bar =
          smaller(strip.row_bar[r] - load(strip.column_offset + c), load(strip.column_bar + c) - strip.row_offset[r]);
      store(strip.values + r * kStripColumns + c, value);
      strip.hits[(r * kStripColumns + c) / 8] = Portable::bits(value * strip.row_scale[r] >= bar);
    }
  }
}

}  // namespace

constinit const FloatRoutines kPortableFloats = float_routines<Portable>();
constinit const MicroKernel kPortableKernel = {"portable", kRows, kColumns, false, false, screen, &kPortableFloats};

}  // namespace xlfast::cpu
