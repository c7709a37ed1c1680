// The symbols of byte-pair encoding, shared by learning and applying.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "subwords/words.h"

namespace xlfast {

inline constexpr std::string_view kEndOfWord = "</w>";
inline constexpr int32_t kNoSymbol = -1;

struct Merge {
  std::string left, right;
  int64_t count;
};

// Numbers symbols by their spelling, in order of arrival.
class Symbols {
 public:
  int32_t add(std::string_view spelling) {
    return numbers_.find_or_add(Word(spelling), [&] {
      spellings_.emplace_back(spelling);
      return int32_t(spellings_.size() - 1);
    });
  }

  int32_t find(std::string_view spelling) const {
    const int32_t* number = numbers_.find(Word(spelling));
    return number ? *number : kNoSymbol;
  }

  const std::string& operator[](int32_t symbol) const { return spellings_[symbol]; }
  size_t size() const { return spellings_.size(); }

 private:
  WordTable<int32_t> numbers_;
  std::vector<std::string> spellings_;
};

// Calls visit(offset, symbol) for each UTF-8 character of a non-empty word; the last symbol ends with kEndOfWord.
template <class Visit>
void for_each_character(std::string_view word, Visit&& visit) {
  size_t start = 0;
  for (size_t end = 1; end < word.size(); ++end) {
    if ((word[end] & 0xc0) == 0x80) continue;
    visit(start, word.substr(start, end - start));
    start = end;
  }
  visit(start, std::string(word.substr(start)).append(kEndOfWord));
}

}  // namespace xlfast
