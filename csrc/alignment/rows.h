// Borrowed lists of numbered things: the words of sentences and phrases, the letters of words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace xlfast {

inline constexpr int kLongestPhrase = 5;
inline constexpr int32_t kNoWord = -1;

// Row r is values[starts[r]] up to values[starts[r + 1]].
template <class Value>
struct RaggedRows {
  std::span<const Value> operator[](int64_t row) const { return {values + starts[row], values + starts[row + 1]}; }

  const Value* values;
  const int64_t* starts;
  int64_t size;
};

// Rows of `width` words, at most kLongestPhrase, padded with kNoWord.
struct PhraseRows {
  std::span<const int32_t> operator[](int64_t row) const {
    const int32_t* first = words + row * width;
    return {first, std::find(first, first + width, kNoWord)};
  }

  const int32_t* words;
  int64_t size, width;
};

}  // namespace xlfast
