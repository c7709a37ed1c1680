// A flat hash table from pairs of symbols to numbers, all of them non-negative.
#pragma once

#include <cstdint>
#include <vector>

namespace xlfast {

class PairTable {
 public:
  static constexpr int32_t kAbsent = -1;

  int32_t find(int32_t left, int32_t right) const { return slots_[position_of(left, right)].number; }

  // Returns the pair's number, which is `number` if the pair is new.
  int32_t find_or_add(int32_t left, int32_t right, int32_t number) {
    Slot& slot = slots_[position_of(left, right)];
    if (slot.number != kAbsent) return slot.number;
    slot = {left, right, number};
    if (2 * ++size_ > slots_.size()) grow();
    return number;
  }

 private:
  struct Slot {
    int32_t left = 0, right = 0, number = kAbsent;
  };

  size_t position_of(int32_t left, int32_t right) const {
    const uint64_t key = uint64_t(uint32_t(left)) << 32 | uint32_t(right);
    for (size_t position = key * 0x9e3779b97f4a7c15 >> shift_;; position = (position + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[position];
      if (slot.number == kAbsent || (slot.left == left && slot.right == right)) return position;
    }
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.number != kAbsent) slots_[position_of(slot.left, slot.right)] = slot;
    }
  }

  int shift_ = 64 - 6;
  size_t size_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << 6);
};

}  // namespace xlfast
