// The result of a search: for each vector, its best candidates in order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "search/keys.h"

namespace xlfast {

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
