#include "alignment/word_features.h"

#include <array>
#include <cmath>
#include <vector>

namespace xlfast {
namespace {

constexpr int64_t kPhrasesATask = 512;

float dot(const float* a, const float* b, int64_t dim) {
  constexpr int kLanes = 16;  // Separate sums, which the compiler may put in vector registers.
  float sums[kLanes] = {}, total = 0;
  int64_t i = 0;
  for (; i + kLanes <= dim; i += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < dim; ++i) total += a[i] * b[i];
  for (const float sum : sums) total += sum;
  return total;
}

// Compares one word with many, by the bit-parallel Levenshtein distance of Myers (1999).
class Spelling {
 public:
  explicit Spelling(int32_t alphabet) : places_(alphabet) {}

  void set(std::span<const int32_t> letters) {
    for (const int32_t letter : letters_) places_[letter] = 0;
    letters_ = letters;
    for (size_t at = 0; at < letters.size(); ++at) places_[letters[at]] |= uint64_t{1} << at;
  }

  float likeness(std::span<const int32_t> other) const {
    const int last = letters_.size() - 1;
    int distance = letters_.size();
    uint64_t rises = ~uint64_t{0}, falls = 0;  // Down the current column of the distance table.
    for (const int32_t letter : other) {
      const uint64_t matches = places_[letter] | falls;
      const uint64_t same_as_diagonal = (((matches & rises) + rises) ^ rises) | matches;
      const uint64_t rises_across = falls | ~(same_as_diagonal | rises), falls_across = rises & same_as_diagonal;
      distance += int(rises_across >> last & 1) - int(falls_across >> last & 1);
      const uint64_t carried = rises_across << 1 | 1;
      rises = falls_across << 1 | ~(same_as_diagonal | carried);
      falls = carried & same_as_diagonal;
    }
    return 1 - float(distance) / std::max(letters_.size(), other.size());
  }

 private:
  std::vector<uint64_t> places_;  // For each letter, a bit for each place where the word has it.
  std::span<const int32_t> letters_;
};

// How one target word goes with the words of the current source phrase.
struct WordScores {
  int64_t phrase = -1;
  float probability, likeness;  // The target word's, from its best source word.
  std::array<float, kLongestPhrase> source_probabilities, source_likenesses;
};

// Scores the candidates of one source phrase after another. They share most of their words, so each is scored once.
class PhraseScorer {
 public:
  PhraseScorer(const PhraseWords& source, const PhraseWords& target, const WordModel& model)
      : source_(source),
        target_(target),
        model_(model),
        spellings_(kLongestPhrase, Spelling(model.alphabet)),
        scores_(target.letters.size) {}

  void start(int64_t phrase) {
    phrase_ = phrase;
    words_ = source_.phrases[phrase];
    for (size_t i = 0; i < words_.size(); ++i) spellings_[i].set(source_.letters[words_[i]]);
  }

  std::array<float, kWordFeatures> features(int32_t candidate) {
    std::array<float, kLongestPhrase> probabilities = {}, likenesses = {};
    float source_lexical = 1, target_lexical = 1, source_characters = 1, target_characters = 1;
    for (const int32_t word : target_.phrases[candidate]) {
      const WordScores& scores = scores_of(word);
      target_lexical *= scores.probability;
      target_characters *= scores.likeness;
      for (size_t i = 0; i < words_.size(); ++i) {
        probabilities[i] = std::max(probabilities[i], scores.source_probabilities[i]);
        likenesses[i] = std::max(likenesses[i], scores.source_likenesses[i]);
      }
    }
    for (size_t i = 0; i < words_.size(); ++i) {
      source_lexical *= probabilities[i];
      source_characters *= likenesses[i];
    }
    return {source_lexical, target_lexical, source_characters, target_characters};
  }

 private:
  const WordScores& scores_of(int32_t word) {
    WordScores& scores = scores_[word];
    if (scores.phrase == phrase_) return scores;
    scores.phrase = phrase_;
    scores.probability = model_.least_probability;
    scores.likeness = model_.least_likeness;
    const int64_t dim = model_.dim;
    for (size_t i = 0; i < words_.size(); ++i) {
      const float exponent = model_.scale * dot(source_.vectors + words_[i] * dim, target_.vectors + word * dim, dim);
      scores.source_probabilities[i] = std::max(model_.least_probability, std::exp(exponent - target_.log_sums[word]));
      scores.source_likenesses[i] = std::max(model_.least_likeness, spellings_[i].likeness(target_.letters[word]));
      scores.probability = std::max(scores.probability, std::exp(exponent - source_.log_sums[words_[i]]));
      scores.likeness = std::max(scores.likeness, scores.source_likenesses[i]);
    }
    return scores;
  }

  const PhraseWords &source_, &target_;
  const WordModel& model_;
  std::vector<Spelling> spellings_;
  std::vector<WordScores> scores_;
  int64_t phrase_ = -1;
  std::span<const int32_t> words_;
};

}  // namespace

void word_features(const PhraseWords& source, const PhraseWords& target, const WordModel& model,
                   const int32_t* candidates, int64_t count, Workers& workers, float* features) {
  workers.for_ranges(source.phrases.size, kPhrasesATask, [&](int64_t begin, int64_t end) {
    PhraseScorer scorer(source, target, model);
    for (int64_t phrase = begin; phrase < end; ++phrase) {
      scorer.start(phrase);
      for (int64_t entry = phrase * count; entry < (phrase + 1) * count; ++entry) {
        std::ranges::copy(scorer.features(candidates[entry]), features + entry * kWordFeatures);
      }
    }
  });
}

}  // namespace xlfast
