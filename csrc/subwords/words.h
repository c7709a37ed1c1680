// Finding the words of a text, and numbering them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace xlfast {

static_assert(std::endian::native == std::endian::little);

// Bit i is set if byte i of the 64 at `bytes` is a space or a line feed.
inline uint64_t separator_bits(const char* bytes) {
  constexpr uint64_t kOnes = 0x0101010101010101, kLow = 0x7f * kOnes, kGather = 0x0102040810204080;
  const auto zero_bytes = [](uint64_t x) { return ~(((x & kLow) + kLow) | x | kLow); };
  uint64_t bits = 0;
  for (int group = 0; group < 8; ++group) {
    uint64_t x;
    std::memcpy(&x, bytes + 8 * group, 8);
    const uint64_t found = zero_bytes(x ^ (' ' * kOnes)) | zero_bytes(x ^ ('\n' * kOnes));
    bits |= ((found >> 7) * kGather >> 56) << (8 * group);
  }
  return bits;
}

// A word with its first bytes in registers, so that most words are hashed and compared without a loop.
struct Word {
  static constexpr size_t kHeadBytes = 16;

  // `readable` is the number of bytes that may be read from the word's start.
  Word(std::string_view spelling, size_t readable) : text(spelling) {
    static constexpr auto kMasks = [] {
      std::array<std::array<uint64_t, 2>, kHeadBytes + 1> masks{};
      for (size_t size = 0; size <= kHeadBytes; ++size) {
        for (size_t byte = 0; byte < size; ++byte) masks[size][byte / 8] |= uint64_t{0xff} << (byte % 8 * 8);
      }
      return masks;
    }();
    if (readable >= kHeadBytes) {
      std::memcpy(head, text.data(), kHeadBytes);
    } else {
      std::memcpy(head, text.data(), text.size());
    }
    const auto& mask = kMasks[std::min(text.size(), kHeadBytes)];
    head[0] &= mask[0];
    head[1] &= mask[1];
  }
  explicit Word(std::string_view spelling) : Word(spelling, spelling.size()) {}

  std::string_view text;
  uint64_t head[2] = {};
};

// Calls visit(word, separator) for each space and line feed of `text`, with the word before it, which may be empty.
// Bytes after the last separator are not visited: callers pass whole lines.
template <class Visit>
void for_each_word(std::string_view text, Visit&& visit) {
  size_t start = 0;
  for (size_t base = 0; base < text.size(); base += 64) {
    uint64_t bits;
    if (base + 64 <= text.size()) {
      bits = separator_bits(text.data() + base);
    } else {
      char padded[64] = {};
      text.copy(padded, 64, base);
      bits = separator_bits(padded);
    }
    for (; bits != 0; bits &= bits - 1) {
      const size_t end = base + std::countr_zero(bits);
      visit(Word({text.data() + start, end - start}, text.size() - start), text[end]);
      start = end + 1;
    }
  }
}

// A hash table from non-empty words to values of up to 8 bytes. A look-up reads one cache line.
template <class Value>
class WordTable {
 public:
  size_t size() const { return spellings_.size(); }

  const Value* find(const Word& word) const {
    const Slot& slot = slots_[position_of(word)];
    return slot.length == 0 ? nullptr : &slot.value;
  }

  // Returns the word's value; a new word gets make().
  template <class Make>
  Value& find_or_add(const Word& word, Make&& make) {
    Slot& slot = slots_[position_of(word)];
    return slot.length != 0 ? slot.value : add(word, make());
  }

  // Calls visit(spelling, value) for each word, in no set order.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.length != 0) visit(spellings_[slot.spelling], slot.value);
    }
  }

 private:
  struct alignas(32) Slot {
    uint64_t head[2];
    uint32_t length;
    uint32_t spelling;
    Value value;
  };

  size_t position_of(const Word& word) const {
    uint64_t hash = word.head[0] * 0x9e3779b97f4a7c15 + word.head[1] * 0xc2b2ae3d27d4eb4f;
    const bool is_long = word.text.size() > Word::kHeadBytes;
    if (is_long) hash ^= std::hash<std::string_view>()(word.text);
    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
    for (size_t position = hash >> shift_;; position = (position + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[position];
      const uint64_t difference =
          (slot.head[0] ^ word.head[0]) | (slot.head[1] ^ word.head[1]) | (slot.length ^ word.text.size());
      if (difference == 0 && (!is_long || spellings_[slot.spelling] == word.text)) return position;
      if (slot.length == 0) return position;
    }
  }

  [[gnu::noinline]] Value& add(const Word& word, Value value) {
    if (2 * size() >= slots_.size()) grow();
    Slot& slot = slots_[position_of(word)];
    slot = {{word.head[0], word.head[1]}, uint32_t(word.text.size()), uint32_t(size()), value};
    spellings_.emplace_back(word.text);
    return slot.value;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.length != 0) slots_[position_of(Word(spellings_[slot.spelling]))] = slot;
    }
  }

  int shift_ = 64 - 10;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << 10);
  std::vector<std::string> spellings_;
};

}  // namespace xlfast
