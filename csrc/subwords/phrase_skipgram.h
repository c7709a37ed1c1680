// Skip-gram with negative sampling, in which phrases as well as words predict their neighbours (phrase2vec).
#pragma once

#include <cstdint>
#include <span>

namespace xlfast {

// Borrowed, row-major tables. Threads update them without locks, as word2vec does.
struct SkipgramModel {
  float* inputs;   // A row for each word, then for each phrase.
  float* outputs;  // A row for each word.
  int64_t dim;
  std::span<const float> keep;     // For each word, the chance that an occurrence is used.
  std::span<const int32_t> noise;  // Words, each repeated in proportion to its chance as a negative sample.
  int window, negatives;
};

// Whole lines of text. rows[(n - 1) * size + p] is the input row of the n words that start at position p, or
// negative if they have none; a position between lines holds kLineEnd for n = 1.
struct PhraseText {
  static constexpr int32_t kLineEnd = -2;

  const int32_t* rows;
  int64_t size;
  int longest;
};

// One pass over `text`, while the rate moves from `first_rate` to `last_rate`. Each word is predicted by every n-gram
// that ends shortly before it or starts shortly after it. Only single words change the output rows.
void train_phrase_skipgram(const SkipgramModel& model, const PhraseText& text, float first_rate, float last_rate,
                           uint64_t seed);

}  // namespace xlfast
