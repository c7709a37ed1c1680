// The counts that Kneser-Ney smoothing needs, found without sorting or hashing n-grams.
//
// Positions are grouped by their word, each group by its next word, and so on. Each group is then one n-gram with all
// its occurrences, which give its count and its distinct left neighbours, and the groups under it stay in the cache.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "decoder/language_model.h"

namespace xlfast::decoder {

// A text as word numbers, with a start and an end marker around each line.
class Corpus {
 public:
  void add(std::string_view lines);

  const Vocabulary& words() const { return words_; }
  const std::vector<uint32_t>& tokens() const { return tokens_; }

 private:
  Vocabulary words_{kMarkers};
  std::vector<uint32_t> tokens_;
};

struct CountedNgram {
  uint32_t word;
  uint32_t count;       // Adjusted: distinct left neighbours, but occurrences at the top order or after <s>.
  uint32_t extensions;  // How many of the next order's n-grams extend it; they follow those of the n-gram before it.
  uint32_t total;       // The adjusted counts of its extensions, the pruned ones included.
};

struct NgramCounts {
  std::vector<CountedNgram> kept;
  std::array<int64_t, 5> with_count{};  // How many n-grams have each adjusted count up to 4, before pruning.
};

// Returns the counts of each order, with the unigrams in the order of their numbers. An n-gram is kept if it occurs
// more than prune[n - 1] times; the thresholds must start at 0 and never fall.
std::vector<NgramCounts> count_ngrams(const Corpus& corpus, std::span<const uint32_t> prune, Workers& workers);

}  // namespace xlfast::decoder
