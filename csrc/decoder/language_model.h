// A back-off n-gram model in one array, as it lies in the file.
//
// The unigrams come first, indexed by word. The rest is a hash table of cache-line buckets, keyed by the slot of an
// n-gram's context and its last word. Keys are exact, and a state holds the slot of each of its contexts, so the
// addresses of all the probes for a word are known at once. Each n-gram's prefix and suffix are present too.
#pragma once

#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>

#include "base/arithmetic.h"
#include "decoder/prefetch.h"
#include "decoder/text.h"

namespace xlfast::decoder {

inline constexpr int kMaxOrder = 6;
inline constexpr uint32_t kUnknown = 0, kSentenceStart = 1, kSentenceEnd = 2;
inline constexpr std::string_view kMarkers = "<unk>\n<s>\n</s>\n";
inline constexpr uint32_t kNoSlot = UINT32_MAX;
inline constexpr float kLogZero = -99;  // ARPA's spelling.

struct Ngram {
  static constexpr int kWordBits = 26;
  static constexpr uint64_t kMaxWords = uint64_t{1} << kWordBits;
  static constexpr uint64_t kLengthBits = uint64_t{7} << kWordBits;
  static constexpr uint64_t kIsContext = uint64_t{1} << 29;  // It can change the score of the next word.
  static constexpr uint64_t kIsSuffix = uint64_t{1} << 30;   // A longer n-gram ends with it.
  static constexpr uint64_t kOccupied = uint64_t{1} << 31;

  static uint64_t key_of(uint32_t context, uint32_t word) { return uint64_t{context} << 32 | kOccupied | word; }

  uint64_t key() const { return bits & ~(kLengthBits | kIsContext | kIsSuffix); }
  uint32_t context() const { return bits >> 32; }
  uint32_t word() const { return bits & (kMaxWords - 1); }
  int length() const { return (bits & kLengthBits) >> kWordBits; }

  uint64_t bits;
  float probability;  // Both in log10.
  float backoff;
};

class NgramTable {
 public:
  static constexpr uint32_t kBucket = 4;

  NgramTable() = default;
  NgramTable(std::span<const Ngram> slots, uint32_t words)
      : slots_(slots.data()), size_(slots.size()), hashed_(round_up(words, kBucket)) {}

  uint32_t size() const { return size_; }
  const Ngram& operator[](uint32_t slot) const { return slots_[slot]; }

  // Whether every search stays inside the array and ends.
  bool is_sound() const {
    if (size_ % kBucket != 0) return false;
    for (uint64_t bucket = hashed_; bucket < size_; bucket += kBucket) {
      if (has_room(bucket)) return true;
    }
    return false;
  }

  uint32_t home(uint64_t key) const {
    key *= 0x9e3779b97f4a7c15;
    const uint64_t hash = (key ^ key >> 32) * 0xd6e8feb86659fd93 >> 32;
    return hashed_ + (hash * (size_ - hashed_) >> 32 & ~uint64_t{kBucket - 1});
  }
  uint32_t after(uint32_t bucket) const { return bucket + kBucket == size_ ? hashed_ : bucket + kBucket; }
  bool has_room(uint32_t bucket) const { return slots_[bucket + kBucket - 1].bits == 0; }

  void prefetch(uint32_t context, uint32_t word) const { start_loading(slots_ + home(Ngram::key_of(context, word))); }

  uint32_t find(uint32_t context, uint32_t word) const {
    const uint64_t key = Ngram::key_of(context, word);
    for (uint32_t bucket = home(key);; bucket = after(bucket)) {
      const Ngram* const line = slots_ + bucket;
      uint32_t matches = 0;
      for (uint32_t i = 0; i < kBucket; ++i) matches |= uint32_t{line[i].key() == key} << i;
      if (matches != 0) return bucket + std::countr_zero(matches);
      if (has_room(bucket)) return kNoSlot;
    }
  }

 private:
  const Ngram* slots_ = nullptr;
  uint32_t size_ = 0;
  uint32_t hashed_ = 0;  // Where the hash table starts.
};

// The last words, as far back as they can change a score. Entry i stands for the last i + 1 of them.
struct History {
  // Two histories with the same identity score every continuation alike.
  uint32_t identity() const { return length == 0 ? kNoSlot : slots[length - 1]; }

  int length = 0;
  uint32_t slots[kMaxOrder - 1] = {};
  float backoffs[kMaxOrder - 1] = {};
};

class LanguageModel {
 public:
  // `slots` is borrowed.
  LanguageModel(std::span<const Ngram> slots, std::string_view words) : words_(words), table_(slots, words_.size()) {
    if (!words.starts_with(kMarkers) || words_.size() > Ngram::kMaxWords || !table_.is_sound()) {
      throw BadInput("the n-gram table does not fit its vocabulary");
    }
    score(History(), kSentenceStart, start_);
  }

  const Vocabulary& words() const { return words_; }
  const NgramTable& table() const { return table_; }
  const History& start() const { return start_; }

  // A sentence marker inside a text is an unknown word.
  uint32_t number_of(std::string_view word) const {
    const uint32_t number = words_.find(word);
    return number == Vocabulary::kAbsent || number <= kSentenceEnd ? kUnknown : number;
  }

  // Returns log10 p(word | before), and writes the history that follows to `after`, which must be another object.
  float score(const History& before, uint32_t word, History& after) const {
    const Ngram* longest = &table_[word];
    after.slots[0] = word;
    after.backoffs[0] = longest->backoff;
    int length = (longest->bits & Ngram::kIsContext) != 0;
    int matched = 0;
    while (matched < before.length && (longest->bits & Ngram::kIsSuffix)) {
      const uint32_t slot = table_.find(before.slots[matched], word);
      if (slot == kNoSlot) break;
      longest = &table_[slot];
      if (++matched == kMaxOrder - 1) break;
      after.slots[matched] = slot;
      after.backoffs[matched] = longest->backoff;
      length = longest->bits & Ngram::kIsContext ? matched + 1 : length;
    }
    after.length = length;
    float total = longest->probability;
    for (int i = matched; i < before.length; ++i) total += before.backoffs[i];
    return total;
  }

  // Starts the loads that score() is most likely to need. Longer n-grams seldom match.
  void prefetch(const History& before, uint32_t word) const {
    start_loading(&table_[word]);
    for (int i = 0; i < 3; ++i) table_.prefetch(before.slots[i < before.length ? i : 0], word);
  }

  // Returns ln P of a sentence, with its end.
  double score_sentence(std::string_view text) const {
    History before = start_, after;
    double total = 0;
    for_each_token(text, [&](std::string_view word) {
      total += score(before, number_of(word), after);
      before = after;
    });
    return (total + score(before, kSentenceEnd, after)) * std::numbers::ln10;
  }

 private:
  Vocabulary words_;
  NgramTable table_;
  History start_;
};

}  // namespace xlfast::decoder
