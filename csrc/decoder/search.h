// Stack decoding. Stack k holds the hypotheses that cover k source words, and is filled in three steps:
//
// 1. Choose: among all the (hypothesis, option) pairs that lead into it, take those that look best without asking the
//    language model. Options are sorted, so a bucket queue yields each pair in constant time.
// 2. Score the first word of them all, then the second, and so on, so that the language model's cache misses overlap.
// 3. Keep the best that differ in their state; the others become alternatives in the lattice.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "decoder/lattice.h"
#include "decoder/word_scorer.h"

namespace xlfast::decoder {

inline constexpr int kMaxDistortion = 64;

struct SearchSettings {
  int beam;        // Hypotheses kept in a stack.
  int expansions;  // Pairs scored for a stack.
  int distortion_limit;
  int table_limit;
  double threshold;  // How far behind the best a pair may be, for weights of the default size.
};

class Search {
 public:
  Search(const Model& model, const SearchSettings& settings);

  // Alternatives do not change the best path. `checkpoint` is called once for each stack.
  const Lattice& run(const Sentence& sentence, bool keep_alternatives, const std::function<void()>& checkpoint);

 private:
  // The distortion limit keeps all covered words past the first gap within 64 of it.
  struct Coverage {
    bool operator==(const Coverage&) const = default;
    Coverage with(int begin, int end) const;

    uint64_t bits;  // Bit i stands for the word at gap + i.
    int gap;
  };

  // All that the score of a continuation depends on.
  struct State {
    bool operator==(const State&) const = default;
    uint64_t hash() const;

    Coverage coverage;
    int swap_end;  // Where a span must end to be a swap, or -1 if none can or it makes no difference.
    int end;
    uint32_t history;
    std::array<float, kOrientations> next;
  };

  struct Hypothesis {
    State state;
    History history;
    double score;
    double future;  // Of the uncovered words.
    uint32_t node;
  };

  // A hypothesis with a span that it may translate next.
  struct Edge {
    const Hypothesis* from;
    const OptionList* list;
    double score;    // With the distortion and the reordering score of the phrase before.
    double future;   // Of the words that stay uncovered.
    double outlook;  // The score, the future and the least distortion still to come.
    int begin, end;
    Orientation orientation;
  };

  struct Stack {
    std::vector<Edge> edges;  // Those that lead into it.
    double best_estimate;
    std::vector<Hypothesis> hypotheses;
  };

  struct Pair {
    const Edge* edge;
    const Option* option;
    const History* history;  // After the words scored so far.
    const WordScorer::Answer* answer = nullptr;
    float words = 0;  // Their log10 probability.
    float gain = 0;   // Over the edge's score.
  };

  // Items in buckets by how far they are behind the best.
  class Buckets {
   public:
    static constexpr int kCount = 256;

    void reset(size_t items) {
      heads_.fill(kNone);
      links_.resize(std::max(links_.size(), items));
    }
    void push(int bucket, uint32_t item) { links_[item] = std::exchange(heads_[bucket], item); }
    uint32_t pop(int bucket) {
      const uint32_t item = heads_[bucket];
      if (item != kNone) heads_[bucket] = links_[item];
      return item;
    }

   private:
    std::array<uint32_t, kCount> heads_;
    std::vector<uint32_t> links_;
  };

  Stack& stack(int covered) { return stacks_[covered % stacks_.size()]; }
  int bucket_of(double behind) const { return std::clamp<double>(behind * buckets_per_unit_, 0, Buckets::kCount - 1); }

  void add_edges(const Hypothesis& hypothesis, int covered);
  void add_edges_in_run(const Hypothesis& hypothesis, int covered, int run_begin, int run_end);
  void choose_pairs(const Stack& stack);
  void score_words_at(int place);
  double score_pairs(bool is_last);
  State state_after(const Pair& pair) const;
  void keep_best(Stack& stack, double best, bool is_last);
  void recombine(Hypothesis& kept, const Arc& arc);

  const Model& model_;
  SearchSettings settings_;
  double distortion_weight_, threshold_, buckets_per_unit_;

  WordScorer scorer_;
  const Sentence* sentence_ = nullptr;
  bool keep_alternatives_ = false;
  Lattice lattice_;
  std::array<Stack, kMaxPhraseWords + 1> stacks_;  // A ring: no edge is longer than a phrase.
  Buckets buckets_;
  std::vector<uint32_t> next_options_;  // By edge.
  std::vector<Pair> pairs_;
  std::vector<uint32_t> unfinished_;
  std::vector<uint32_t> by_state_;  // A hash table of the stack being filled.
};

}  // namespace xlfast::decoder
