// A source of scores, or of upper bounds on them, for the one sweep.
#pragma once

#include <numeric>
#include <vector>

#include "base/arithmetic.h"
#include "cpu/microkernel.h"
#include "search/backend.h"

namespace xlfast::cpu {

inline std::vector<int32_t> in_order(int64_t count) {
  std::vector<int32_t> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

// The vectors of one side that take part in a sweep, in the order in which it meets them. The arrays are indexed by
// position and padded with zeros. For a pair of a vector i that seeks and a candidate j, with v the scorer's value,
//     score <= v + offset[j] + lift[i],
// and the score is seldom below that bound less spread[i].
struct Lineup {
  Lineup(const Side& side, std::vector<int32_t> order)
      : side(side), ids(std::move(order)), offset(padded()), lift(padded()), spread(padded()) {
    for (int64_t p = 0; p < size(); ++p) offset[p] = side.bias_of(ids[p]);
  }

  int64_t size() const { return std::ssize(ids); }
  int64_t padded() const { return size() + kStripColumns; }

  const Side& side;
  std::vector<int32_t> ids;
  std::vector<float> offset, lift, spread;
};

class Scorer {
 public:
  struct Shape {
    int tile_rows, tile_columns;
    int64_t vector_bytes;
    bool exact;  // values are the true products, and lifts are zero
  };

  virtual ~Scorer() = default;
  virtual Shape shape() const = 0;

  // What each row's values must still be multiplied by; padded.
  virtual const float* row_scales() const = 0;

  // Fills the strip whose first pair is at these positions, both multiples of the tile.
  virtual void score(int64_t row, int64_t column, const Strip& strip) const = 0;
};

}  // namespace xlfast::cpu
