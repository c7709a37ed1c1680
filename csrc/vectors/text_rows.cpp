#include "vectors/text_rows.h"

#include <algorithm>
#include <bit>

#include "vectors/decimal.h"
#include "vectors/decimal_avx2.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace xlfast::vectors {
namespace {

static_assert(kTextPadding >= kReadSlack);

constexpr std::string_view kBlanks = " \t";
constexpr auto kNone = std::string_view::npos;

// A bit for each space among 64 bytes.
uint64_t space_bits(const char* text) {
  uint64_t bits = 0;
#ifdef __SSE2__
  for (int i = 0; i < 64; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text + i));
    bits |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(' ')))) << i;
  }
#else
  constexpr uint64_t kLowBits = detail::kEachByte * 0x7F;
  for (int i = 0; i < 64; i += 8) {
    const uint64_t bytes = detail::load8(text + i) ^ detail::kEachByte * ' ';
    const uint64_t spaces = ~(((bytes & kLowBits) + kLowBits) | bytes | kLowBits);
    bits |= ((spaces >> 7) * 0x0102040810204080 >> 56) << i;
  }
#endif
  return bits;
}

// The usual row: a word and `width` values with one space between them. Finding all the spaces first lets the
// processor work on several values at once. `spaces` has room for width + 72 offsets.
std::optional<std::string_view> parse_plain_row(std::string_view line, int64_t width, uint32_t* spaces, float* values) {
  int64_t found = 0;
  for (size_t start = 0; start < line.size(); start += 64) {
    uint64_t bits = space_bits(line.data() + start);
    if (line.size() - start < 64) bits &= (uint64_t{1} << (line.size() - start)) - 1;
    // A fixed number of steps, most of them needed, costs less than a mispredicted loop end.
    do {
      for (int step = 0; step < 8; ++step) {
        spaces[found] = start + std::countr_zero(bits | uint64_t{1} << 63);
        found += bits != 0;
        bits &= bits - 1;
      }
    } while (bits != 0);
    if (found > width) return std::nullopt;
  }
  if (found != width) return std::nullopt;
  const std::string_view word = line.substr(0, spaces[0]);
  if (word.find('\t') != kNone) return std::nullopt;
  spaces[width] = line.size();
  for (int64_t i = 0; i < width;) {
    i += parse_groups(line.data(), spaces + i, width - i, values + i);
    for (const int64_t end = std::min(i + kGroup, width); i < end; ++i) {
      if (!parse_value(line.data() + spaces[i] + 1, line.data() + spaces[i + 1], values[i])) return std::nullopt;
    }
  }
  return word;
}

bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

std::string_view without_last_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Removes the last field from `text`, leaving the blanks before it.
std::string_view take_last_field(std::string_view& text) {
  const std::string_view trimmed = without_last_blanks(text);
  text = trimmed;
  while (!text.empty() && !is_blank(text.back())) text.remove_suffix(1);
  return trimmed.substr(text.size());
}

bool has_number_after_first_field(std::string_view word) {
  for (float ignored;;) {
    const std::string_view field = take_last_field(word);
    if (without_last_blanks(word).empty()) return false;
    if (parse_any_value(field.data(), field.data() + field.size(), ignored)) return true;
  }
}

struct Word {
  std::string_view text;
  bool ambiguous;
};

// Any row: its last `width` fields are the values. If its only tab comes just before them, that ends the word.
std::optional<Word> parse_any_row(std::string_view line, int64_t width, float* values) {
  std::string_view rest = line;
  for (int64_t i = width - 1; i >= 0; --i) {
    const std::string_view field = take_last_field(rest);
    if (rest.empty() || !parse_value(field.data(), field.data() + field.size(), values[i])) return std::nullopt;
  }
  const bool ends_at_tab = line.find('\t') == rest.size() - 1 && line.find('\t', rest.size()) == kNone;
  rest.remove_suffix(1);
  const std::string_view trimmed = without_last_blanks(rest);
  if (ends_at_tab || trimmed.empty()) return Word{rest, false};
  return Word{trimmed, has_number_after_first_field(trimmed)};
}

bool needs_tab(std::string_view word) {
  if (word.find_first_of(kBlanks) == kNone || without_last_blanks(word).empty()) return false;
  return is_blank(word.back()) || has_number_after_first_field(word);
}

// Writes each value and a space.
template <char* (*print)(char*, float)>
char* print_values(const float* values, int64_t count, char* out) {
  for (int64_t i = 0; i < count; ++i) {
    out = print(out, values[i]);
    *out++ = ' ';
  }
  return out;
}

char* print_six_digits(const float* values, int64_t count, char* out) {
  for (int64_t i = 0; i < count; i += kGroup) {
    i += print_groups(values + i, count - i, out);
    out = print_values<print_value>(values + i, std::min<int64_t>(kGroup, count - i), out);
  }
  return out;
}

auto printer(Notation notation) {
  if (notation == Notation::kFiveDecimals) return print_values<print_fixed>;
  return notation == Notation::kShortest ? print_values<print_shortest> : print_six_digits;
}

}  // namespace

int64_t max_rows(std::string_view text, int64_t width) {
  // One more than fit, since a bad row is written before it is known to be bad.
  const int64_t fitting = text.size() / (2 * width) + 1;
  int64_t lines = 0;
  for (; !text.empty() && lines < fitting; ++lines) take_word(text);
  return lines;
}

ParsedRows parse_rows(std::string_view text, int64_t width, float* values) {
  ParsedRows rows;
  std::vector<uint32_t> spaces(width + 72);
  for (; !text.empty(); ++rows.line_count) {
    std::string_view line = take_word(text);
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (line.empty()) continue;
    if (const auto word = parse_plain_row(line, width, spaces.data(), values)) {
      rows.words += *word;
    } else if (const auto odd_word = parse_any_row(line, width, values)) {
      rows.words += odd_word->text;
      if (odd_word->ambiguous) rows.ambiguous.push_back(rows.lines.size());
    } else {
      rows.bad_line = line;
      break;
    }
    rows.words += '\n';
    rows.lines.push_back(rows.line_count);
    values += width;
  }
  return rows;
}

bool is_writable(std::string_view word) { return word.find('\t') == kNone || !needs_tab(word); }

int64_t max_printed(std::string_view words, int64_t rows, int64_t width, Notation notation) {
  const int longest = notation == Notation::kFiveDecimals ? kMaxPrintedFixed : kMaxPrinted;
  return words.size() + rows * (width * (longest + 1) + 1);
}

char* print_rows(std::string_view words, const float* values, int64_t rows, int64_t width, Notation notation,
                 char* out) {
  const auto print = printer(notation);
  for (int64_t row = 0; row < rows; ++row) {
    const std::string_view word = take_word(words);
    out = std::copy(word.begin(), word.end(), out);
    *out++ = needs_tab(word) ? '\t' : ' ';
    out = print(values + row * width, width, out);
    out[-1] = '\n';
  }
  return out;
}

}  // namespace xlfast::vectors
