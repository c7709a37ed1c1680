// Stochastic dictionary induction: each vector picks its best corrected candidate after dropout.
#pragma once

#include <vector>

#include "base/parallel.h"
#include "base/random.h"
#include "search/backend.h"

namespace xlfast {

struct InductionOptions {
  bool forward, backward;
  int neighbourhood;
  double keep;  // in (0, 1]; a dropped score becomes 0
  RandomKey key;
};

struct Induction {
  std::vector<int64_t> pairs;  // (row of x, row of y), flat: x's picks in order, then y's
  double objective;            // the mean best plain product, averaged over the directions
};

Induction induce(Backend& backend, Workers& workers, Side x, Side y, const InductionOptions& options);

}  // namespace xlfast
