// Rows of a text vector file: a word, then `width` numbers, separated by spaces or tabs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xlfast::vectors {

// The text given to parse_rows must be followed by this many readable bytes.
constexpr int kTextPadding = 64;

struct ParsedRows {
  std::string words;               // each followed by a newline
  std::vector<int64_t> lines;      // each row's line in the text, from 0
  std::vector<int64_t> ambiguous;  // rows whose word holds a field that could be a value
  int64_t line_count = 0;          // lines read, which stops short of a bad one
  std::optional<std::string> bad_line;
};

// An upper bound on the rows of `text`.
int64_t max_rows(std::string_view text, int64_t width);

// Parses whole lines up to the first bad one, skipping blank ones. `values` has room for max_rows rows.
ParsedRows parse_rows(std::string_view text, int64_t width, float* values);

// Whether a row with this word, which holds no newline, reads back as the same word.
bool is_writable(std::string_view word);

enum class Notation { kSixDigits, kFiveDecimals, kShortest };

// An upper bound on what print_rows writes.
int64_t max_printed(std::string_view words, int64_t rows, int64_t width, Notation notation);

// Writes a line for each of `rows` newline-terminated words, and returns the end of the text.
char* print_rows(std::string_view words, const float* values, int64_t rows, int64_t width, Notation notation,
                 char* out);

// Removes the first newline-terminated word from `words` and returns it.
inline std::string_view take_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find('\n'));
  words.remove_prefix(std::min(words.size(), word.size() + 1));
  return word;
}

}  // namespace xlfast::vectors
