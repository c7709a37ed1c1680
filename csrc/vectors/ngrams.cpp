#include "vectors/ngrams.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace xlfast::vectors {
namespace {

constexpr uint32_t kFnvBasis = 2166136261, kFnvPrime = 16777619;

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

void NgramModel::word_vector(std::string_view word, int64_t own_row, float* out) const {
  std::fill_n(out, width, 0.0f);
  int64_t rows = 0;
  const auto add = [&](int64_t row) {
    const char* const values = matrix + row * width * sizeof(float);
    for (int64_t i = 0; i < width; ++i) {
      float value;
      std::memcpy(&value, values + i * sizeof(float), sizeof value);
      out[i] += value;
    }
    ++rows;
  };
  if (own_row >= 0) add(own_row);

  const std::string text = buckets == 0 || word == "</s>" ? "" : std::string("<").append(word).append(">");
  for (size_t begin = 0; begin < text.size(); ++begin) {
    if (continues_character(text[begin])) continue;
    uint32_t hash = kFnvBasis;
    size_t end = begin;
    for (int length = 1; length <= max_length && end < text.size(); ++length) {
      do {
        hash = (hash ^ static_cast<uint32_t>(static_cast<int8_t>(text[end++]))) * kFnvPrime;
      } while (end < text.size() && continues_character(text[end]));
      const bool lone_bracket = length == 1 && (begin == 0 || end == text.size());
      if (length >= min_length && !lone_bracket) add(word_count + hash % buckets);
    }
  }
  const float share = 1.0 / std::max<int64_t>(rows, 1);
  for (int64_t i = 0; i < width; ++i) out[i] *= share;
}

}  // namespace xlfast::vectors
