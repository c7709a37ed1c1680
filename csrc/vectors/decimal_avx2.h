// The short cuts of decimal.h, eight values at a time. Each function stops before the first group of eight that it
// cannot do, and so does nothing on a CPU without AVX2.
#pragma once

#include <cstdint>

namespace xlfast::vectors {

constexpr int kGroup = 8;

// Field i lies between the offsets spaces[i] and spaces[i + 1] of `text`. Returns how many were parsed.
int64_t parse_groups(const char* text, const uint32_t* spaces, int64_t count, float* values);

// Writes each value as print_value does, and a space; moves `out` on and returns how many were written.
int64_t print_groups(const float* values, int64_t count, char*& out);

}  // namespace xlfast::vectors
