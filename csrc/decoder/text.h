// Lines, tokens and vocabularies. Tokens are separated by ASCII white space.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "subwords/words.h"

namespace xlfast::decoder {

// Input that cannot be used. Python adds the name of the file.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline bool is_blank(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

// Removes the first token from `text` and returns it; it is empty once none is left.
inline std::string_view take_token(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && is_blank(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view token(text.data() + begin, end - begin);
  text.remove_prefix(end);
  return token;
}

template <class Visit>
void for_each_token(std::string_view text, Visit&& visit) {
  for (std::string_view token; !(token = take_token(text)).empty();) visit(token);
}

// Bytes after the last line feed are not visited: callers pass whole lines.
template <class Visit>
void for_each_line(std::string_view text, Visit&& visit) {
  for (size_t end; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) visit(text.substr(0, end));
}

inline void append_token(std::string& text, std::string_view token) {
  if (!text.empty()) text += ' ';
  text += token;
}

// The start of `text` for a message, cut between characters.
inline std::string quoted(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 60);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  return "'" + std::string(text.substr(0, size)) + (size < text.size() ? "...'" : "'");
}

// Numbers the lines of a file that arrives in blocks, and names the line in an error.
class LineCounter {
 public:
  template <class Visit>
  void read(std::string_view block, Visit&& visit) {
    try {
      for_each_line(block, [&](std::string_view line) {
        ++line_;
        visit(line);
      });
    } catch (const BadInput& error) {
      fail(error.what());
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw BadInput("line " + std::to_string(std::max<int64_t>(line_, 1)) + ": " + cause);
  }

 private:
  int64_t line_ = 0;
};

// Numbers words in the order in which they are added.
class Vocabulary {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  Vocabulary() = default;

  // `lines` is as lines() returns it.
  explicit Vocabulary(std::string_view lines) {
    for_each_line(lines, [&](std::string_view word) {
      const uint32_t expected = size();
      if (word.empty() || add(word) != expected) throw BadInput("a word is empty or listed twice");
    });
  }

  uint32_t size() const { return starts_.size() - 1; }

  // `readable` bytes may be read from the word's start.
  uint32_t add(std::string_view word, size_t readable = 0) {
    return numbers_.find_or_add(Word(word, std::max(readable, word.size())), [&] {
      lines_.append(word).push_back('\n');
      starts_.push_back(lines_.size());
      return size() - 1;
    });
  }

  uint32_t find(std::string_view word) const {
    const uint32_t* number = numbers_.find(Word(word));
    return number ? *number : kAbsent;
  }

  std::string_view operator[](uint32_t number) const {
    return {lines_.data() + starts_[number], starts_[number + 1] - starts_[number] - 1};
  }

  // The words in order, each followed by a line feed.
  const std::string& lines() const { return lines_; }

 private:
  WordTable<uint32_t> numbers_;
  std::string lines_;
  std::vector<size_t> starts_{0};
};

}  // namespace xlfast::decoder
