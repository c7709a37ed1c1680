// AVX2 has no int8 dot product. Summing vpmaddubsw results in wrapping 16-bit lanes, and widening once a run,
// doubles the textbook speed; the quantiser's limits make those sums exact.
#include <immintrin.h>

#include "cpu/isa/float_routines.h"

namespace xlfast::cpu {
namespace {

struct Avx2 {
  static Floats fused(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }

  static Floats load_whole(const float* source) {
    Floats vector = load(source);
    asm("" : "+x"(vector));  // load once, not once for each product
    return vector;
  }

  static Floats load_part(const float* source, int count) {
    return _mm256_maskload_ps(source, __m256i(Ints{0, 1, 2, 3, 4, 5, 6, 7} < count));
  }

  static Quad lane_sums(Floats a, Floats b, Floats c, Floats d) {
    const __m256 halves = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
    return _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1));
  }

  static uint8_t bits(Ints comparison) { return _mm256_movemask_ps(__m256(comparison)); }
};

constexpr int kRows = 6, kColumns = 16;

// The tile takes all 16 registers, and this order of instructions is 8% faster than the compiler's on Zen 3.
inline void add_products(const uint32_t& row, __m256i left, __m256i right, __m256i& left_sum, __m256i& right_sum) {
  __m256i codes, products;
  asm("vpbroadcastd %[row], %[codes]\n"
      "vpmaddubsw %[left], %[codes], %[products]\n"
      "vpmaddubsw %[right], %[codes], %[codes]\n"
      "vpaddw %[products], %[left_sum], %[left_sum]\n"
      "vpaddw %[codes], %[right_sum], %[right_sum]"
      : [left_sum] "+x"(left_sum), [right_sum] "+x"(right_sum), [codes] "=&x"(codes), [products] "=&x"(products)
      : [row] "m"(row), [left] "x"(left), [right] "x"(right));
}

// Sums one run of the first kUsed rows of a tile, and hands each widened sum to consume(row, half, sum).
template <int kUsed, class Consume>
[[gnu::always_inline]] inline void multiply_run(const uint32_t*& rows, const __m256i*& columns, int steps,
                                                Consume consume) {
  __m256i sums[kUsed][2];
#pragma GCC unroll 12
  for (int i = 0; i < 2 * kUsed; ++i) sums[i / 2][i % 2] = columns[i % 2];
  columns += 2;
  const __m256i* const end = columns + 2 * steps;
  do {
    const __m256i left = columns[0], right = columns[1];
#pragma GCC unroll 6
    for (int r = 0; r < kUsed; ++r) add_products(rows[r], left, right, sums[r][0], sums[r][1]);
    rows += kRows;
    columns += 2;
  } while (columns != end);
#pragma GCC unroll 12
  for (int i = 0; i < 2 * kUsed; ++i) {
    consume(i / 2, i % 2, Ints(_mm256_madd_epi16(sums[i / 2][i % 2], _mm256_set1_epi16(1))));
  }
}

template <int kUsed, bool kHasOffsets>
void screen_tiles(const PackedStrip packed, const Strip strip) {
  const auto* columns = reinterpret_cast<const __m256i*>(packed.column_panels);
  for (int64_t first = 0; first < strip.columns; first += kColumns) {
    const uint32_t* rows = packed.row_panel;
    Ints dots[kUsed][2];
#pragma GCC unroll 12
    for (int i = 0; i < 2 * kUsed; ++i) dots[i / 2][i % 2] = Ints{};
    uint8_t* const hits = strip.hits + first / 8;
    int steps = packed.depth.steps;
    for (; steps > packed.depth.run_steps; steps -= packed.depth.run_steps) {
      asm("" : "+m"(dots));  // the wide sums live in memory, so that the run has every register
      multiply_run<kUsed>(rows, columns, packed.depth.run_steps,
                          [&](int r, int half, Ints sum) { dots[r][half] += sum; });
    }
    asm("" : "+m"(dots));
    multiply_run<kUsed>(rows, columns, steps, [&](int r, int half, Ints sum) {
      const int64_t c = first + 8 * half;
      const Floats dot = __builtin_convertvector(sum + dots[r][half], Floats);
      const Floats value = Avx2::fused(dot, load(packed.column_scale + c), load(packed.column_slack + c));
      Floats row_bar = splat(strip.row_bar[r]), column_bar = load(strip.column_bar + c);
      if (kHasOffsets) {
        row_bar -= load(strip.column_offset + c);
        column_bar -= strip.row_offset[r];
      }
      const Floats excess = _mm256_fmsub_ps(value, splat(strip.row_scale[r]), _mm256_min_ps(row_bar, column_bar));
      store(strip.values + r * kStripColumns + c, value);
      hits[r * kStripColumns / 8 + half] = ~_mm256_movemask_ps(excess);
    });
  }
}

template <int kUsed>
void screen_rows(const PackedStrip& packed, const Strip& strip) {
  strip.has_offsets ? screen_tiles<kUsed, true>(packed, strip) : screen_tiles<kUsed, false>(packed, strip);
}

// With one or two rows, memory sets the pace, provided that no work goes into the empty rows.
void screen(const PackedStrip& packed, const Strip& strip) {
  if (packed.rows > 2) return screen_rows<kRows>(packed, strip);
  packed.rows == 2 ? screen_rows<2>(packed, strip) : screen_rows<1>(packed, strip);
}

}  // namespace

constinit const FloatRoutines kAvx2Floats = float_routines<Avx2>();
constinit const MicroKernel kAvx2Kernel = {"avx2", kRows, kColumns, true, true, screen, &kAvx2Floats};

}  // namespace xlfast::cpu
