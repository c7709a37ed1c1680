// AVX-512 VNNI: vpdpbusd sums 64 products of unsigned and signed bytes straight into 32-bit lanes.
#include <immintrin.h>

#include "cpu/microkernel.h"

namespace xlfast::cpu {
namespace {

constexpr int kRows = 12, kColumns = 32;

inline __m512i add_products(__m512i sum, __m512i row, __m512i columns) {
#ifdef __AVX512VNNI__
  // With the intrinsic, GCC copies each sum to another register and back.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(row), "v"(columns));
  return sum;
#else
  return _mm512_dpbusd_epi32(sum, row, columns);  // emulated, for tests on other CPUs
#endif
}

void screen(const PackedStrip& packed, const Strip& shared_strip) {
  const Strip strip = shared_strip;  // a copy cannot alias the outputs
  const auto* columns = reinterpret_cast<const __m512i*>(packed.column_panels);
  for (int first = 0; first < strip.columns; first += kColumns) {
    __m512i sums[kRows][2];
#pragma GCC unroll 24
    for (int i = 0; i < 2 * kRows; ++i) sums[i / 2][i % 2] = columns[i % 2];
    columns += 2;
    const uint32_t* rows = packed.row_panel;
    const __m512i* const end = columns + 2 * packed.depth.steps;
    do {
      const __m512i left = columns[0], right = columns[1];
#pragma GCC unroll 12
      for (int r = 0; r < kRows; ++r) {
        const __m512i codes = _mm512_set1_epi32(static_cast<int32_t>(rows[r]));
        sums[r][0] = add_products(sums[r][0], codes, left);
        sums[r][1] = add_products(sums[r][1], codes, right);
      }
      rows += kRows;
      columns += 2;
    } while (columns != end);

#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const int c = first + 16 * half;
      const __m512 scale = _mm512_loadu_ps(packed.column_scale + c), slack = _mm512_loadu_ps(packed.column_slack + c);
      const __m512 offset = _mm512_loadu_ps(strip.column_offset + c),
                   column_bar = _mm512_loadu_ps(strip.column_bar + c);
#pragma GCC unroll 12
      for (int r = 0; r < kRows; ++r) {
        using Ints = int32_t __attribute__((vector_size(64)));
        const __m512 value = _mm512_fmadd_ps(__builtin_convertvector(Ints(sums[r][half]), __m512), scale, slack);
        const __m512 for_row = strip.row_bar[r] - offset, for_column = column_bar - strip.row_offset[r];
        const __m512 bar = for_row < for_column ? for_row : for_column;
        const uint16_t hits = _mm512_cmp_ps_mask(value * strip.row_scale[r], bar, _CMP_GE_OQ);
        _mm512_storeu_ps(strip.values + r * kStripColumns + c, value);
        __builtin_memcpy(strip.hits + (r * kStripColumns + c) / 8, &hits, sizeof hits);
      }
    }
  }
}

}  // namespace

constinit const MicroKernel kAvx512VnniKernel = {"avx512-vnni", kRows, kColumns, true, false, screen, &kAvx2Floats};

}  // namespace xlfast::cpu
