// The one loop over the score matrix. It stores no scores: each strip's hits go to the rows' and columns' lists.
#pragma once

#include <span>

#include "base/parallel.h"
#include "cpu/candidates.h"

namespace xlfast::cpu {

// The indices, ascending, of the vectors whose lists could not be proven exact.
struct Unproven {
  std::vector<int32_t> rows, columns;
};

// Fills the lists of both lineups. `spans`, if not empty, holds the columns that each row needs at least.
Unproven sweep(const Scorer& scorer, const Lineup& rows, const Lineup& columns, std::span<const Span> spans,
               Gathering gathering, const FloatRoutines& floats, Workers& workers);

}  // namespace xlfast::cpu
