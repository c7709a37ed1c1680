// Fills the table of a language model, from the shortest n-grams to the longest.
#pragma once

#include <string>
#include <vector>

#include "base/buffer.h"
#include "decoder/language_model.h"

namespace xlfast::decoder {

struct BuiltModel {
  Buffer<Ngram> slots;
  uint32_t size;
  std::string words;
  std::vector<int64_t> counts;  // Of each order.
};

class ModelBuilder {
 public:
  struct Full {};

  // Makes every unigram, and room for `longer` other n-grams; past that, extend() throws Full.
  ModelBuilder(const Vocabulary& words, int order, int64_t longer);

  // Returns the slot of the n-gram in `context` followed by `word`. If it is new, it gets the probability that
  // backing off gives, and so does its suffix if that is new too.
  uint32_t extend(uint32_t context, uint32_t word);

  // Starts the loads for a later extend(). The first step must come well before the second.
  void prefetch_context(uint32_t context) const {
    start_loading(&model_.slots[context]);
    start_loading(&suffixes_[context]);
  }
  void prefetch_extension(uint32_t context, uint32_t word) const {
    table_.prefetch(context, word);
    if (suffixes_[context] != kNoSlot) table_.prefetch(suffixes_[context], word);
  }

  float& probability(uint32_t slot) { return model_.slots[slot].probability; }
  void set_backoff(uint32_t slot, float backoff);
  int64_t count(int length) const { return model_.counts[length - 1]; }

  BuiltModel finish() && { return std::move(model_); }

 private:
  BuiltModel model_;
  NgramTable table_;
  Buffer<uint32_t> suffixes_;  // The slot of each n-gram without its first word.
  int64_t room_;
};

}  // namespace xlfast::decoder
