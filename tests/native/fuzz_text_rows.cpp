// Feeds damaged rows to the text parser, and checks that whatever it accepts prints and reads back. Built under
// ASan and UBSan by test_fuzzing.py. Usage: fuzz_text_rows ROUNDS
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "vectors/text_rows.h"

using namespace xlfast::vectors;

namespace {

std::mt19937 random_bits(0);

std::string damaged_rows(int width) {
  constexpr std::string_view kBytes("  \t\n\r--+..e0159x\xff\0", 18);
  std::string text;
  for (int row = random_bits() % 4; row >= 0; --row) {
    text += "w";
    for (int i = 0; i < width; ++i) {
      char field[32];
      const double value = std::normal_distribution<>()(random_bits) * (random_bits() % 50 ? 1 : 1e-5);
      text.append(field, std::snprintf(field, sizeof field, " %.*g", int(1 + random_bits() % 13), value));
    }
    text += "\n";
  }
  for (int edits = random_bits() % 4; edits > 0; --edits) {
    const size_t place = random_bits() % (text.size() + 1), removed = random_bits() % 3;
    text.replace(place, removed, random_bits() % 3, kBytes[random_bits() % kBytes.size()]);
  }
  return text;
}

// Buffers have exactly the promised sizes, so that ASan sees any step past them.
ParsedRows parse(std::string text, int width, std::vector<float>& values) {
  const size_t size = text.size();
  text.append(kTextPadding, random_bits() % 2 ? ' ' : '7');
  const std::vector<char> padded(text.begin(), text.end());
  values = std::vector<float>(max_rows({padded.data(), size}, width) * width);
  ParsedRows rows = parse_rows({padded.data(), size}, width, values.data());
  values.resize(rows.lines.size() * width);
  return rows;
}

bool survives_round(int width) {
  std::string text = damaged_rows(width);
  std::vector<float> values, again;
  const ParsedRows rows = parse(text, width, values);
  const int64_t count = rows.lines.size();

  // Doubled spaces take the general path, which must agree with the fast one.
  for (size_t at = 0; (at = text.find(' ', at)) != std::string::npos; at += 2) text.insert(at, " ");
  parse(text, width, again);
  if (again != values) return false;

  for (const Notation notation : {Notation::kSixDigits, Notation::kFiveDecimals, Notation::kShortest}) {
    std::vector<char> printed(max_printed(rows.words, count, width, notation));
    char* const end = print_rows(rows.words, values.data(), count, width, notation, printed.data());
    const ParsedRows reread = parse({printed.data(), end}, width, again);
    if (again.size() != values.size() || (notation == Notation::kShortest && again != values)) return false;
    for (std::string_view before = rows.words, after = reread.words; !before.empty();) {
      const std::string_view word = take_word(before);
      if (take_word(after) != word && is_writable(word)) return false;
    }
  }
  return true;
}

}  // namespace

int main(int, char** arguments) {
  for (int round = std::atoi(arguments[1]); round > 0; --round) {
    if (!survives_round(1 + random_bits() % (round % 8 ? 20 : 150))) {
      std::printf("failed with %d rounds to go\n", round);
      return 1;
    }
  }
}
