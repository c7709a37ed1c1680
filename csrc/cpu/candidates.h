// Turns a sweep's hits into exact neighbour lists.
//
// Each vector has a bar, and gathers the candidates whose upper bound reaches it. The bar rises as the sweep goes,
// by guesses from those bounds and by proof from rescored candidates. A list is exact if in the end its last score
// clears the bar, since everything that was passed over lies below; otherwise the vector is reported, to be redone.
#pragma once

#include <vector>

#include "cpu/scorer.h"

namespace xlfast::cpu {

struct Gathering {
  bool exact;      // values are true scores and need no rescoring
  bool shuffled;   // candidates come in random order, so the early ones predict the final bar
  bool ascending;  // candidates come in order of index, so a later one loses a tie
  bool prefilled;  // the lists are full from the start
};

class Candidates {
 public:
  // Serves the positions [begin, end) of `own`. Different slots (position - begin) may be used by different threads.
  Candidates(const Lineup& own, const Lineup& other, int64_t begin, int64_t end, Gathering gathering,
             const FloatRoutines& floats);

  // By slot, and padded. A vector that wants nothing more has an infinite bar.
  const float* bars() const { return bars_.data(); }

  // Offers the candidate at `position`, whose value includes its offset. Positions must rise.
  void offer(int64_t slot, float value, int32_t position) {
    State& state = states_[slot];
    values_[state.start + state.pending] = value;
    positions_[state.start + state.pending] = position;
    state.pending += value >= bars_[slot];
    if (state.pending == state.limit) [[unlikely]] {
      raise_bar(slot, position + 1);
    }
  }

  // Completes the slot's list, and returns whether it is proven exact.
  bool finish(int64_t slot);

 private:
  struct State {
    int64_t start;            // of its room in values_ and positions_
    int32_t pending, limit;   // candidates there, and how many there may be before the bar is raised
    int32_t found, rescored;  // entries of its list, and the work spent on them
  };

  std::span<Key> list(int64_t slot) const { return (*own_.side.lists)[own_.ids[begin_ + slot]]; }
  int32_t capacity(int64_t slot) const { return states_[slot + 1].start - states_[slot].start - kSpare; }
  void raise_bar(int64_t slot, int64_t seen);
  void drop_below_bar(int64_t slot);
  void settle(int64_t slot);
  void admit(int64_t slot, float lowest_value, float highest_value);
  float proven_bar(int64_t slot) const;

  static constexpr int kSpare = 8;  // FloatRoutines::cutoff writes past the end

  const Lineup &own_, &other_;
  const int64_t begin_;
  const Gathering gathering_;
  const FloatRoutines& floats_;
  std::vector<float> bars_;
  std::vector<State> states_;
  Buffer<float> values_;
  Buffer<int32_t> positions_;
};

}  // namespace xlfast::cpu
