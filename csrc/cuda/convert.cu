#include <bit>

#include "cuda/convert.h"
#include "cuda/launch.cuh"

namespace xlfast::cuda {
namespace {

__device__ float from_half(uint32_t bits) {
  const uint32_t shifted = (bits & 0x7fff) << 13;
  // The product moves the exponent's bias from 15 to 127, for subnormals too.
  const float magnitude =
      (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(shifted | 0x7f800000) : std::bit_cast<float>(shifted) * 0x1p112f;
  return bits & 0x8000 ? -magnitude : magnitude;
}

template <class T>
__device__ T read(const void* data, Element element, int64_t at) {
  const uint64_t bits = element.bits == 8    ? static_cast<const uint8_t*>(data)[at]
                        : element.bits == 16 ? static_cast<const uint16_t*>(data)[at]
                        : element.bits == 32 ? static_cast<const uint32_t*>(data)[at]
                                             : static_cast<const uint64_t*>(data)[at];
  const int unused = 64 - element.bits;
  if (element.kind == Kind::kInt) return static_cast<int64_t>(bits << unused) >> unused;
  if (element.kind == Kind::kBrainFloat) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  if (element.kind != Kind::kFloat) return bits;
  if (element.bits == 16) return from_half(bits);
  if (element.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

}  // namespace

bool Element::is_readable() const {
  const bool is_wide = bits == 16 || bits == 32 || bits == 64;
  if (kind == Kind::kFloat) return is_wide;
  if (kind == Kind::kBrainFloat) return bits == 16;
  return (kind == Kind::kInt || kind == Kind::kUnsigned || kind == Kind::kBool) && (is_wide || bits == 8);
}

template <class T>
void convert(Device& device, const Strided& source, const int64_t* picks, int64_t rows, T* out) {
  for_each(device, rows * source.columns, [=] __device__(int64_t at) {
    const int64_t row = at / source.columns, column = at % source.columns;
    out[at] = read<T>(source.data, source.element,
                      (picks ? picks[row] : row) * source.row_stride + column * source.column_stride);
  });
}

template void convert(Device&, const Strided&, const int64_t*, int64_t, float*);
template void convert(Device&, const Strided&, const int64_t*, int64_t, double*);
template void convert(Device&, const Strided&, const int64_t*, int64_t, int64_t*);

}  // namespace xlfast::cuda
