// The GPU's versions of ops/csls.h and ops/induce.h, with the same results. No per-vector work is left to the host.
#pragma once

#include "cuda/search.h"
#include "ops/dropout.h"

namespace xlfast::cuda {

// Where to write what the uncorrected products say about each vector of one side; either may be null.
struct Neighbourhoods {
  float *mean, *best;
};

// Fills the lists of both sides with corrected scores. A neighbourhood of 0 corrects nothing.
void corrected_search(Call& call, Side x, Side y, int neighbourhood, Neighbourhoods of_x, Neighbourhoods of_y);

// Writes (row of x, row of y) for x's picks and then y's, and returns the objective.
double induce(Call& call, const Table& x, const Table& y, const InductionOptions& options, int64_t* pairs);

}  // namespace xlfast::cuda
