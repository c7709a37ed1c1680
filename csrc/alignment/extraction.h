// Finding the phrase pairs of word-aligned text.
#pragma once

#include <deque>
#include <vector>

#include "alignment/aligned_text.h"
#include "base/parallel.h"
#include "subwords/pair_table.h"

namespace xlfast {

enum Orientation : uint8_t { kMonotone, kSwap, kDiscontinuous, kOrientations };

// Numbers phrases as the nodes of a trie.
class PhraseNumbers {
 public:
  static constexpr int32_t kEmpty = 0;

  int32_t extend(int32_t phrase, int32_t word);
  int64_t size() const { return nodes_.size(); }
  int length(int32_t phrase) const { return phrase == kEmpty ? 0 : 1 + length(nodes_[phrase].prefix); }

  // Appends the phrase's words, padded to kLongestPhrase.
  void spell(int32_t phrase, std::vector<int32_t>& words) const;

 private:
  struct Node {
    int32_t prefix, word;
  };

  PairTable numbers_;
  std::vector<Node> nodes_ = {{kEmpty, kNoWord}};
};

struct Occurrence {
  int32_t source, target, sentence;
  float inverse_lexical, direct_lexical;
  Orientation previous, next;
};

struct Extraction {
  PhraseNumbers source, target;
  std::deque<Occurrence> occurrences;  // Unlike a vector, it never holds two copies while it grows.
};

// Lists every pair of spans, of at most `longest` words each, that has a link inside it and none that leaves it.
Extraction extract_phrases(const AlignedText& text, int longest, Workers& workers);

}  // namespace xlfast
