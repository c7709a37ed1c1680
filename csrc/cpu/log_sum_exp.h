#pragma once

#include "base/parallel.h"
#include "cpu/scorer.h"

namespace xlfast::cpu {

// out[id] = ln sum_j exp(factor * score(id, j)) for each row. If the scorer only estimates, every term that is large
// enough for its error to show is rescored; the errors of the many small ones cancel.
void sum_rows(const Scorer& scorer, const Lineup& rows, const Lineup& columns, float factor,
              const FloatRoutines& floats, Workers& workers, float* out);

}  // namespace xlfast::cpu
