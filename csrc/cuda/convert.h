// Reads arrays of any real type and layout.
#pragma once

#include "cuda/device.h"

namespace xlfast::cuda {

// The numbers are DLPack's.
enum class Kind : uint8_t { kInt = 0, kUnsigned = 1, kFloat = 2, kBrainFloat = 4, kBool = 6 };

struct Element {
  Kind kind;
  uint8_t bits;

  bool operator==(const Element&) const = default;
  bool is_readable() const;
};

// A matrix, or a vector as one column. Strides count elements.
struct Strided {
  const void* data;
  Element element;
  int64_t rows, columns, row_stride, column_stride;
};

// Writes the rows `picks` of `source` in row-major order, or its first `rows` if that is null.
// T is float, double or int64_t.
template <class T>
void convert(Device& device, const Strided& source, const int64_t* picks, int64_t rows, T* out);

}  // namespace xlfast::cuda
