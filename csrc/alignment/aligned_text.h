// Sentence pairs with links between their words.
#pragma once

#include "alignment/rows.h"

namespace xlfast {

struct Link {
  int32_t source, target;  // Positions in the two sentences.
};

// How much a sentence pair counts towards the probabilities of targets given sources, and towards the inverse.
struct PairWeight {
  float direct, inverse;
};

struct AlignedText {
  RaggedRows<int32_t> source, target;
  RaggedRows<Link> links;
  const PairWeight* weights;
};

}  // namespace xlfast
