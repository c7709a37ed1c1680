// AVX-512 VNNI: vpdpbusd sums 64 products of unsigned and signed bytes straight into 32-bit lanes.
#include "cpu/isa/avx512_marks.h"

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
      const ColumnMarker marker(packed, strip, first + 16 * half);
#pragma GCC unroll 12
      for (int r = 0; r < kRows; ++r) marker.mark(r, sums[r][half]);
    }
  }
}

}  // namespace

constinit const MicroKernel kAvx512VnniKernel = {"avx512-vnni", kRows, kColumns, true, false, screen, &kAvx2Floats};

}  // namespace xlfast::cpu
