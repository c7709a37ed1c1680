#include "cpu/float_scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

float norm(const Vectors& vectors, int64_t index) {
  const float* row = vectors.row(index);
  return std::sqrt(std::inner_product(row, row + vectors.dim, row, 0.0));
}

void set_sketch_bounds(Lineup& own, const Lineup& other) {
  const Vectors &sketch = own.side.sketch, &other_sketch = other.side.sketch;
  const int last = sketch.dim - 1;
  float other_norm = 0, other_rest = 0;
  for (const int32_t id : other.ids) {
    other_norm = std::max(other_norm, norm(other_sketch, id));
    other_rest = std::max(other_rest, other_sketch.row(id)[last]);
  }
  for (int64_t p = 0; p < own.size(); ++p) {
    own.offset[p] = nudged_up(own.offset[p]);
    own.lift[p] = rounding_margin(own.side.vectors.dim) * norm(sketch, own.ids[p]) * other_norm;
    own.spread[p] = sketch.row(own.ids[p])[last] * other_rest + 2 * own.lift[p];
  }
}

}  // namespace

FloatScorer::Operand::Operand(const Vectors& vectors, const Lineup& lineup)
    : starts(lineup.padded(), vectors.data), scales(lineup.padded()) {
  for (int64_t p = 0; p < lineup.size(); ++p) {
    starts[p] = vectors.row(lineup.ids[p]);
    scales[p] = vectors.scale_of(lineup.ids[p]);
  }
}

FloatScorer::FloatScorer(const FloatRoutines& floats, Lineup& rows, Lineup& columns, Of source)
    : floats_(floats),
      exact_(source == Of::kVectors),
      scaled_(exact_ && (rows.side.vectors.scale || columns.side.vectors.scale)),
      dim_(exact_ ? rows.side.vectors.dim : rows.side.sketch.dim),
      rows_(exact_ ? rows.side.vectors : rows.side.sketch, rows),
      columns_(exact_ ? columns.side.vectors : columns.side.sketch, columns),
      ones_(rows.padded(), 1.0f) {
  if (exact_) return;
  set_sketch_bounds(rows, columns);
  set_sketch_bounds(columns, rows);
}

void FloatScorer::score(int64_t row, int64_t column, const Strip& strip) const {
  floats_.products.dot_block(&rows_.starts[row], &columns_.starts[column], strip.columns, dim_, strip.values);
  floats_.mark_block(strip, scaled_ ? &rows_.scales[row] : nullptr, &columns_.scales[column]);
}

}  // namespace xlfast::cpu
