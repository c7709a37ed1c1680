// fastText's word vectors: the mean of a word's own row and the rows that its character n-grams hash to.
#pragma once

#include <cstdint>
#include <string_view>

namespace xlfast::vectors {

struct NgramModel {
  const char* matrix;  // (word_count + buckets) x width floats, at any alignment
  int64_t width, word_count, buckets;
  int min_length, max_length;  // in UTF-8 characters

  // `own_row` is negative for a word outside the vocabulary. With no row at all, the vector is zero.
  void word_vector(std::string_view word, int64_t own_row, float* out) const;
};

}  // namespace xlfast::vectors
