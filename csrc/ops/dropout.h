// No dropout mask is drawn. Going down a vector's ranking, the first kept candidate has a geometric rank, so one
// draw a vector says how long a list it needs.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "base/random.h"
#include "base/shared.h"
#include "search/keys.h"

namespace xlfast {

struct InductionOptions {
  bool forward, backward;
  int neighbourhood;
  double keep;  // in (0, 1]; a dropped score becomes 0
  RandomKey key;
};

class Dropout {
 public:
  Dropout(RandomKey key, double keep, int64_t candidates)
      : key_(key), keep_(keep), log_drop_(std::log1p(-keep)), candidates_(candidates) {}

  // From 1; above the number of candidates if all are dropped.
  XLFAST_SHARED int64_t first_kept_rank(int64_t row) const {
    if (keep_ == 1) return 1;
    return 1 + std::min<double>(candidates_, std::floor(std::log(key_[row].uniform()) / log_drop_));
  }

  XLFAST_SHARED int32_t list_length(int64_t row) const {
    const int64_t rank = first_kept_rank(row);
    return rank > candidates_ ? 1 : rank;  // the objective still needs the best
  }

  XLFAST_SHARED int32_t winner(int64_t row, std::span<const Key> ranking) const {
    if (first_kept_rank(row) > candidates_) return 0;
    const int32_t kept = index_of(ranking.back());
    const float score = score_of(ranking.back());
    if (score > 0 || keep_ == 1) return kept;
    // Dropped candidates score 0, so the one with the lowest index wins, unless it ties with a lower kept one.
    int64_t lowest = score == 0 ? kept : candidates_;
    for (const Key key : ranking.first(ranking.size() - 1)) lowest = std::min<int64_t>(lowest, index_of(key));
    for (int32_t j = 0; j < lowest; ++j) {
      if (j != kept && key_[row][j].uniform() > keep_) return j;
    }
    return lowest == candidates_ ? kept : lowest;
  }

 private:
  RandomKey key_;
  double keep_, log_drop_;
  int64_t candidates_;
};

}  // namespace xlfast
