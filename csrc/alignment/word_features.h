// The features of an induced phrase pair that come from its words: lexical weights and likeness of spelling.
#pragma once

#include "alignment/rows.h"
#include "base/parallel.h"

namespace xlfast {

inline constexpr int kLongestSpelling = 64;
inline constexpr int kWordFeatures = 4;

struct PhraseWords {
  PhraseRows phrases;
  const float* vectors;         // A unit row for each word.
  const float* log_sums;        // For each word, ln Z of its softmax over the other language's words.
  RaggedRows<int32_t> letters;  // For each word, 1 to kLongestSpelling numbers below the alphabet's size.
};

struct WordModel {
  int64_t dim;
  int32_t alphabet;
  float scale, least_probability, least_likeness;
};

// Writes lex(s|t), lex(t|s), char(s|t) and char(t|s) for each source phrase and each of its `count` candidates.
// Each is a product, over the predicted phrase's words, of the best score that any word of the other gives.
void word_features(const PhraseWords& source, const PhraseWords& target, const WordModel& model,
                   const int32_t* candidates, int64_t count, Workers& workers, float* features);

}  // namespace xlfast
