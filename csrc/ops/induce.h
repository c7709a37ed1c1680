// Stochastic dictionary induction: each vector picks its best corrected candidate after dropout.
#pragma once

#include <vector>

#include "base/parallel.h"
#include "ops/dropout.h"
#include "search/backend.h"

namespace xlfast {

struct Induction {
  std::vector<int64_t> pairs;  // (row of x, row of y), flat: x's picks in order, then y's
  double objective;            // the mean best plain product, averaged over the directions
};

Induction induce(Backend& backend, Workers& workers, Side x, Side y, const InductionOptions& options);

}  // namespace xlfast
