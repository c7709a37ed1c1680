// No dropout mask is drawn. Going down a vector's ranking, the first kept candidate has a geometric rank, so one
// draw a vector says how long a list it needs.
#include "ops/induce.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/csls.h"

namespace xlfast {
namespace {

class Dropout {
 public:
  Dropout(RandomKey key, double keep, int64_t candidates) : key_(key), keep_(keep), candidates_(candidates) {}

  // From 1; above the number of candidates if all are dropped.
  int64_t first_kept_rank(int64_t row) const {
    if (keep_ == 1) return 1;
    return 1 + std::min<double>(candidates_, std::floor(std::log(key_[row].uniform()) / std::log1p(-keep_)));
  }

  std::vector<int32_t> list_lengths(int64_t rows) const {
    std::vector<int32_t> lengths(rows);
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t rank = first_kept_rank(row);
      lengths[row] = rank > candidates_ ? 1 : rank;  // the objective still needs the best
    }
    return lengths;
  }

  int32_t winner(int64_t row, std::span<const Key> ranking) const {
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
  double keep_;
  int64_t candidates_;
};

double mean(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

}  // namespace

Induction induce(Backend& backend, Workers& workers, Side x, Side y, const InductionOptions& options) {
  const int64_t n = x.vectors.count, m = y.vectors.count;
  const Dropout forward(options.key[0], options.keep, m), backward(options.key[1], options.keep, n);
  NeighbourLists x_lists(options.forward ? forward.list_lengths(n) : std::vector<int32_t>(n));
  NeighbourLists y_lists(options.backward ? backward.list_lengths(m) : std::vector<int32_t>(m));
  x.lists = &x_lists;
  y.lists = &y_lists;
  const BothNeighbourhoods plain = corrected_search(backend, workers, x, y, options.neighbourhood);

  Induction induction = {};
  if (options.forward) {
    for (int64_t i = 0; i < n; ++i) induction.pairs.insert(induction.pairs.end(), {i, forward.winner(i, x_lists[i])});
    induction.objective += mean(plain.x.best);
  }
  if (options.backward) {
    for (int64_t j = 0; j < m; ++j) induction.pairs.insert(induction.pairs.end(), {backward.winner(j, y_lists[j]), j});
    induction.objective += mean(plain.y.best);
  }
  induction.objective /= options.forward + options.backward;
  return induction;
}

}  // namespace xlfast
