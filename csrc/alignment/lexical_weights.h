// Word translation probabilities from the links of a corpus.
#pragma once

#include <vector>

#include "alignment/aligned_text.h"
#include "subwords/pair_table.h"

namespace xlfast {

class LexicalWeights {
 public:
  explicit LexicalWeights(const AlignedText& text);

  // Gives each word of a sentence pair its mean probability over its links, or its probability given no word.
  // No link leaves a phrase pair, so its lexical weights are products of these.
  void factors(int64_t sentence, std::vector<float>& source, std::vector<float>& target) const;

 private:
  struct Count {
    double direct = 0, inverse = 0;
  };

  // Calls visit(i, j, source word, target word) for each link, and for each unlinked word with -1 as the other place.
  // Words are numbered from 1 here, and 0 is no word.
  template <class Visit>
  void for_each_link(int64_t sentence, Visit visit) const;

  const AlignedText& text_;
  PairTable pairs_;
  std::vector<Count> counts_;
  std::vector<double> source_totals_, target_totals_;
};

}  // namespace xlfast
