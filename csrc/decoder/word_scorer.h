// Language model scores in batches. A search asks for most (history, word) pairs several times, so recent answers are
// remembered; the new ones are worked out together, so that their cache misses overlap.
#pragma once

#include <algorithm>
#include <vector>

#include "decoder/language_model.h"

namespace xlfast::decoder {

class WordScorer {
 public:
  struct alignas(64) Answer {
    History after;
    float score;
    uint32_t word;
    const History* before;
  };

  explicit WordScorer(const LanguageModel& model) : model_(model) {}

  // Makes room for this many questions, and may drop all earlier answers.
  void start_batch(size_t questions) {
    if (asked_ < kRemembered && asked_ + questions < answers_.size()) return;
    answers_.resize(std::max(answers_.size(), kRemembered + questions));
    std::ranges::fill(recent_, Recent());
    asked_ = answered_ = 0;
  }

  // The answer is filled in by answer_all(), until which `before` must stay as it is.
  const Answer* ask(const History& before, uint32_t word) {
    const uint64_t key = Ngram::key_of(before.identity(), word);
    Recent& recent = recent_[key * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
    // Written so as to need no branch, which could not be predicted.
    const uint32_t is_new = recent.key != key;
    answers_[asked_].word = word;
    answers_[asked_].before = &before;
    recent.key = key;
    recent.answer += (asked_ - recent.answer) & -is_new;
    asked_ += is_new;
    return &answers_[recent.answer];
  }

  void answer_all() {
    for (uint32_t loaded = answered_; answered_ < asked_; ++answered_) {
      for (; loaded < std::min(asked_, answered_ + kAhead); ++loaded) {
        model_.prefetch(*answers_[loaded].before, answers_[loaded].word);
      }
      Answer& answer = answers_[answered_];
      answer.score = model_.score(*answer.before, answer.word, answer.after);
    }
  }

 private:
  static constexpr int kRecentBits = 13;
  static constexpr uint32_t kRemembered = 1 << kRecentBits, kAhead = 12;

  struct Recent {
    uint64_t key = 0;  // No question has this key.
    uint32_t answer = 0;
  };

  const LanguageModel& model_;
  std::vector<Recent> recent_ = std::vector<Recent>(kRemembered);
  std::vector<Answer> answers_;
  uint32_t asked_ = 0, answered_ = 0;
};

}  // namespace xlfast::decoder
