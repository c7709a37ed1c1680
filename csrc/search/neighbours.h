// The result of a search: for each vector, its best candidates in order.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"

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

// One list for each vector. Their lengths are fixed at the start and say how many neighbours each vector wants.
class NeighbourLists {
 public:
  explicit NeighbourLists(const std::vector<int32_t>& lengths) : starts_(lengths.size() + 1) {
    for (size_t i = 0; i < lengths.size(); ++i) starts_[i + 1] = starts_[i] + lengths[i];
    keys_ = Buffer<Key>(starts_.back());
  }

  int64_t count() const { return std::ssize(starts_) - 1; }
  int64_t total_length() const { return starts_.back(); }
  std::span<Key> operator[](int64_t i) const { return {keys_.data() + starts_[i], keys_.data() + starts_[i + 1]}; }

 private:
  std::vector<int64_t> starts_;
  Buffer<Key> keys_;
};

}  // namespace xlfast
