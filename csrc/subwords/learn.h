// Learning byte-pair merges from word counts.
#pragma once

#include <cstdint>
#include <queue>
#include <string_view>
#include <vector>

#include "subwords/pair_table.h"
#include "subwords/symbols.h"

namespace xlfast {

// Each merge visits only the places where its pair occurs, so all merges together take time in proportion to the
// characters of the distinct words, times a logarithm.
class MergeLearner {
 public:
  MergeLearner() = default;
  MergeLearner(const MergeLearner&) = delete;

  // Words are distinct, and are all added before the first merge.
  void add_word(std::string_view word, int64_t count);

  // Makes up to `wanted` more merges, and fewer when no pair is left. The most frequent pair goes first; ties go to
  // the smallest (left, right) in bytes.
  std::vector<Merge> merge(int64_t wanted);

 private:
  static constexpr int32_t kNoPlace = -1;
  static constexpr size_t kPrefetchAhead = 8;

  // One symbol of a word, linked to its neighbours. `pair` is the pair that it starts.
  struct Place {
    int32_t symbol, previous, next, pair;
    int64_t weight;
  };
  struct Pair {
    int32_t left, right;
    int64_t count = 0;
    std::vector<int32_t> places = {};  // Some may since have changed.
  };
  struct Candidate {
    int64_t count;  // At least the pair's present count: a pair only loses occurrences once it is queued.
    int32_t pair;
  };
  struct GoesLater {
    const MergeLearner* learner;
    bool operator()(const Candidate& a, const Candidate& b) const;
  };

  void count_pair_at(int32_t place);
  void discount_pair_at(int32_t place);
  void queue_new_pairs();
  void merge_everywhere(int32_t pair, int32_t merged);

  Symbols symbols_;
  std::vector<Place> places_;
  std::vector<Pair> pairs_;
  size_t queued_pairs_ = 0;
  PairTable new_pairs_;  // Those not queued yet; no other pair can gain an occurrence.
  std::priority_queue<Candidate, std::vector<Candidate>, GoesLater> queue_{GoesLater{this}};
};

}  // namespace xlfast
