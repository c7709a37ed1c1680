// The scored translations of source phrases, with all that does not depend on their context worked out once.
#pragma once

#include <array>
#include <deque>
#include <unordered_map>
#include <vector>

#include "decoder/language_model.h"
#include "decoder/phrase_table.h"

namespace xlfast::decoder {

enum Orientation : uint8_t { kMonotone, kSwap, kDiscontinuous };

// Spans are half-open. Before the first phrase, the last span is [-1, 0).
inline Orientation orientation_of(int last_begin, int last_end, int begin, int end) {
  return begin == last_end ? kMonotone : end == last_begin ? kSwap : kDiscontinuous;
}

inline constexpr float kCopyPenalty = -100;

// Where each feature stands in a vector of weights or values. The table's columns come first.
struct FeatureLayout {
  explicit FeatureLayout(const PhraseTable& table)
      : language_model(table.columns), unknown(reordering + (table.reordering ? kReorderingScores : 0)) {}

  int language_model;
  int words = language_model + 1, phrases = words + 1, distortion = phrases + 1, reordering = distortion + 1;
  int unknown;
  int size = unknown + 1;
};

struct Model {
  Model(const PhraseTable& table, const LanguageModel& language_model, std::vector<double> weights);

  const PhraseTable& table;
  const LanguageModel& language_model;
  FeatureLayout layout;
  std::vector<double> weights;
  float log10_weight;                   // The language model's weight, for scores in log10.
  std::vector<uint32_t> model_numbers;  // The language model's number for each target word of the table.
};

struct TargetWord {
  uint32_t number;  // In the language model.
  float rest;       // log10 P of the phrase's later words, given only the phrase.
};

struct Option {
  static constexpr int64_t kCopy = -1;

  const TargetWord* words;
  int length;
  float fixed;                                // The weighted table scores and penalties.
  std::array<float, kOrientations> previous;  // The weighted reordering scores.
  std::array<float, kOrientations> next;
  History history;  // After the phrase alone.
  int64_t entry;
};

struct OptionList {
  std::vector<Option> options;   // Best first.
  std::vector<float> estimates;  // Their scores without context, and then minus infinity.
  std::vector<TargetWord> words;
  std::array<float, kOrientations> surcharges{};  // What each orientation changes in the best option's estimate.
};

// One thread's options. What it returns stays valid until the next start_sentence().
class OptionCache {
 public:
  OptionCache(const Model& model, int table_limit) : model_(model), table_limit_(table_limit) {}

  // Forgets everything if it holds more than `budget` bytes.
  void start_sentence(size_t budget);

  // Returns null if the node has no entries.
  const OptionList* options_of(uint32_t node);
  const OptionList* copy_of(std::string_view word);

 private:
  struct Ranked {
    bool operator<(const Ranked& other) const {
      return std::pair(other.estimate, entry) < std::pair(estimate, other.entry);
    }

    float estimate;
    int64_t entry;
  };

  void choose_entries(uint32_t node);
  Option without_words(int64_t entry, int length) const;
  float context_free_score(Option& option, TargetWord* words) const;
  void append(OptionList& list, int64_t entry) const;

  const Model& model_;
  size_t table_limit_;
  size_t bytes_ = 0;
  std::unordered_map<uint32_t, OptionList> lists_;
  std::deque<OptionList> copies_;
  std::vector<Ranked> chosen_;
};

}  // namespace xlfast::decoder
