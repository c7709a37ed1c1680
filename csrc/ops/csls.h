// Neighbours under the hubness correction: candidate j scores product(i, j) - mean[j] / 2, where mean[j] is the
// average product of j with its own nearest neighbours. This ranks as CSLS does.
#pragma once

#include <vector>

#include "base/parallel.h"
#include "search/backend.h"

namespace xlfast {

// What the uncorrected products say about each vector of one side.
struct Neighbourhoods {
  std::vector<float> mean, best;
};

struct BothNeighbourhoods {
  Neighbourhoods x, y;
};

// Fills the lists of both sides (neither null, though they may be empty) with corrected scores. A neighbourhood of 0
// corrects nothing; `best` is then set only for vectors that want neighbours. Requires vectors on both sides.
BothNeighbourhoods corrected_search(Backend& backend, Workers& workers, Side x, Side y, int neighbourhood);

}  // namespace xlfast
