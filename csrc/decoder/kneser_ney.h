// Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998).
#pragma once

#include "decoder/model_builder.h"
#include "decoder/ngram_counts.h"

namespace xlfast::decoder {

struct Estimate {
  BuiltModel model;
  std::vector<int> orders_without_discounts;  // Their counts gave none in range, so they took 0.5, 1 and 1.5.
};

// `prune` is as for count_ngrams, and its size is the order. The corpus must have a line.
Estimate estimate_model(Corpus corpus, std::span<const uint32_t> prune, Workers& workers);

}  // namespace xlfast::decoder
