#pragma once

#include <bit>
#include <cstdint>

namespace xlfast {

// A score and an index in one integer, so that a greater key is a higher score or, on a tie, a lower index.
using Key = int64_t;

// Maps float bits to integers of the same order, and back.
constexpr int32_t order_bits(int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); }

constexpr Key make_key(float score, int32_t index) {
  const float without_negative_zero = score + 0.0f;
  return Key{order_bits(std::bit_cast<int32_t>(without_negative_zero))} << 32 | static_cast<uint32_t>(~index);
}
constexpr float score_of(Key key) { return std::bit_cast<float>(order_bits(static_cast<int32_t>(key >> 32))); }
constexpr int32_t index_of(Key key) { return ~static_cast<int32_t>(key); }

}  // namespace xlfast
