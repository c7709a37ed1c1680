// Turns a sweep's hits into exact neighbour lists.
//
// Each vector has a bar, and gathers the candidates whose upper bound reaches it. The bar rises as the sweep goes,
// by guesses from those bounds and by proof from rescored candidates. A list is exact if in the end its last score
// clears the bar, since everything that was passed over lies below; otherwise the vector is reported, to be redone.
#pragma once

#include <functional>
#include <vector>

#include "cpu/scorer.h"

namespace xlfast::cpu {

struct Gathering {
  bool exact;      // values are true scores and need no rescoring
  bool shuffled;   // candidates come in random order, so the early ones predict the final bar
  bool ascending;  // candidates come in order of index, so a later one loses a tie
  bool prefilled;  // the lists are full from the start
};

// The vectors among which neighbours are sought, by position.
struct Pool {
  int64_t size() const { return std::ssize(ids); }

  const Side& side;
  std::span<const int32_t> ids;
  Measure measure = Measure::kProduct;
  // Optional. Lowers bounds for the vector at `seeker` by what each candidate adds to that vector's spread.
  std::function<void(int64_t seeker, const int32_t* positions, int count, float* values)> discount = {};
};

class Candidates {
 public:
  // Serves the positions [begin, end) of `own`. Different slots (position - begin) may be used by different threads.
  Candidates(const Lineup& own, Pool other, int64_t begin, int64_t end, Gathering gathering,
             const FloatRoutines& floats);

  // By slot, and padded. A vector that wants nothing more has an infinite bar.
  const float* bars() const { return bars_.data(); }

  struct Offer {
    int32_t slot, position;
    float value;  // with the candidate's offset
  };

  // Takes offer_at(0) to offer_at(count - 1). For each slot, positions must rise.
  template <class OfferAt>
  void take(int count, OfferAt offer_at) {
    State* const states = states_.data();
    float* const values = values_.data();
    int32_t* const positions = positions_.data();
    for (int at = 0; at < count; ++at) {
      const Offer offer = offer_at(at);
      State& state = states[offer.slot];
      const int32_t pending = state.pending++, limit = state.limit;
      values[state.start + pending] = offer.value;
      positions[state.start + pending] = offer.position;
      if (pending + 1 == limit) [[unlikely]] {
        raise_bar(offer.slot, offer.position + 1);
      }
    }
  }

  // Completes the lists of the slots [first, last), and returns the indices of the vectors that are not proven.
  std::vector<int32_t> finish(int64_t first, int64_t last, const std::function<void()>& checkpoint);

 private:
  struct State {
    int64_t start;            // of its room in values_ and positions_
    int32_t pending, limit;   // candidates there, and how many there may be before the bar is raised
    int32_t found, rescored;  // entries of its list, and the work spent on them
  };

  std::span<Key> list(int64_t slot) const { return (*own_.side.lists)[own_.ids[begin_ + slot]]; }
  int32_t capacity(int64_t slot) const { return states_[slot + 1].start - states_[slot].start - kSpare; }
  void raise_bar(int64_t slot, int64_t seen);
  float likely_score(int64_t slot, int rank);
  void drop_below_bar(int64_t slot);
  void settle(int64_t slot);
  void admit_most_promising(int64_t slot);
  void admit_pending(int64_t slot);
  void admit(int64_t slot, const int32_t* positions, const float* scores, int count);
  void rescore(int64_t slot, const int32_t* positions, int count, float* scores) const;
  void rescore_pending(int64_t first, int64_t last, const std::function<void()>& checkpoint);
  float proven_bar(int64_t slot) const;

  static constexpr int kSpare = 8;  // FloatRoutines::cutoff writes past the end

  const Lineup& own_;
  const Pool other_;
  const int64_t begin_;
  const Gathering gathering_;
  const FloatRoutines& floats_;
  std::vector<float> bars_;
  std::vector<State> states_;
  Buffer<float> values_;
  Buffer<int32_t> positions_;
};

}  // namespace xlfast::cpu
