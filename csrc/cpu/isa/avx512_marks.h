// From integer products to values and hits, as MicroKernel::screen promises, for the kernels that have AVX-512.
#pragma once

#include <immintrin.h>

#include "cpu/microkernel.h"

namespace xlfast::cpu {
namespace {

// Serves the 16 columns from `first` on.
class ColumnMarker {
 public:
  ColumnMarker(const PackedStrip& packed, const Strip& strip, int first)
      : strip_(strip),
        first_(first),
        scale_(_mm512_loadu_ps(packed.column_scale + first)),
        slack_(_mm512_loadu_ps(packed.column_slack + first)),
        offset_(_mm512_loadu_ps(strip.column_offset + first)),
        bar_(_mm512_loadu_ps(strip.column_bar + first)) {}

  __attribute__((always_inline)) void mark(int row, __m512i products) const {
    using Ints = int32_t __attribute__((vector_size(64)));
    const __m512 value = _mm512_fmadd_ps(__builtin_convertvector(Ints(products), __m512), scale_, slack_);
    const __m512 for_row = strip_.row_bar[row] - offset_, for_column = bar_ - strip_.row_offset[row];
    const __m512 bar = for_row < for_column ? for_row : for_column;
    const uint16_t hits = _mm512_cmp_ps_mask(value * strip_.row_scale[row], bar, _CMP_GE_OQ);
    _mm512_storeu_ps(strip_.values + row * kStripColumns + first_, value);
    __builtin_memcpy(strip_.hits + row * (kStripColumns / 8) + first_ / 8, &hits, sizeof hits);
  }

 private:
  const Strip& strip_;
  const int first_;
  const __m512 scale_, slack_, offset_, bar_;
};

}  // namespace
}  // namespace xlfast::cpu
