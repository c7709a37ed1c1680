// From the occurrences of phrase pairs to a phrase table with lexical reordering.
#pragma once

#include <vector>

#include "alignment/extraction.h"

namespace xlfast {

struct Scoring {
  float discount;           // A pair seen n times keeps (n - discount) / n of its count.
  float least_probability;  // Of a target given its source.
  int longest_seen_once;    // A pair seen once is dropped if its source has more words.
};

struct ScoredPairs {
  std::vector<int32_t> source_phrases, target_phrases;  // kLongestPhrase words each, padded.
  std::vector<int32_t> sources, targets;                // For each pair, its rows in those.
  std::vector<float> scores;                            // p(s|t), lex(s|t), p(t|s), lex(t|s)
  std::vector<float> reordering;                        // Three orientations to the previous phrase, three to the next.
};

// A pair that occurs with several alignments takes the highest lexical weights (Koehn, Och and Marcu, 2003).
ScoredPairs score_phrases(Extraction found, const PairWeight* weights, const Scoring& scoring, Workers& workers);

}  // namespace xlfast
