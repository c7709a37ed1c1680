// What a device must provide. Everything in ops/ is written against this interface.
#pragma once

#include <vector>

#include "search/neighbours.h"
#include "search/vectors.h"

namespace xlfast {

// One side of a search. The score of candidate j for vector i is dot(i, j) * (scale[i] * scale[j]) + bias[j], in
// float32, with the dot product summed in the order that docs/exactness.md fixes.
struct Side {
  Vectors vectors;
  const float* bias = nullptr;
  // Filled with each vector's best candidates; no list is longer than the other side. Null if none are wanted.
  NeighbourLists* lists = nullptr;
  // Optional short vectors whose dot products bound the true ones from above. The last column is the norm of what
  // the others leave out. Given for both sides or neither.
  Vectors sketch = {};

  float bias_of(int64_t index) const { return bias ? bias[index] : 0.0f; }
};

struct Span {
  int32_t begin, end;
};

// A part of the score matrix: row rows[p] against the columns columns[spans[p].begin .. spans[p].end).
struct Band {
  std::vector<int32_t> rows, columns;
  std::vector<Span> spans;

  int64_t pairs() const {
    int64_t total = 0;
    for (const Span& span : spans) total += span.end - span.begin;
    return total;
  }
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Fills the lists of both sides, exactly.
  virtual void search(const Side& x, const Side& y) = 0;

  // Makes x's lists exact, given that they are already full and that any better candidate lies in `band`.
  virtual void improve(const Side& x, const Side& y, const Band& band) = 0;

  // out[i] = ln sum_j exp(factor * score(i, j)). Unless `exact`, the many small terms may be estimated.
  virtual void log_sum_exp(const Vectors& x, const Vectors& y, float factor, bool exact, float* out) = 0;
};

}  // namespace xlfast
