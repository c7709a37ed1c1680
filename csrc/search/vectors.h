#pragma once

#include <cstdint>

namespace xlfast {

// Keeps every int8 dot product inside an int32.
inline constexpr int kMaxDim = 32768;

// A borrowed row-major float32 matrix. Row i stands for scale[i] * row(i), so cosines need no normalised copy.
struct Vectors {
  const float* data = nullptr;
  int64_t count = 0;
  int dim = 0;
  const float* scale = nullptr;  // null means all ones

  constexpr const float* row(int64_t index) const { return data + index * dim; }
  constexpr float scale_of(int64_t index) const { return scale ? scale[index] : 1.0f; }
};

}  // namespace xlfast
