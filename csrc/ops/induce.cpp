#include "ops/induce.h"

#include <numeric>

#include "ops/csls.h"

namespace xlfast {
namespace {

std::vector<int32_t> list_lengths(const Dropout& dropout, int64_t rows) {
  std::vector<int32_t> lengths(rows);
  for (int64_t row = 0; row < rows; ++row) lengths[row] = dropout.list_length(row);
  return lengths;
}

double mean(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

}  // namespace

Induction induce(Backend& backend, Workers& workers, Side x, Side y, const InductionOptions& options) {
  const int64_t n = x.vectors.count, m = y.vectors.count;
  const Dropout forward(options.key[0], options.keep, m), backward(options.key[1], options.keep, n);
  NeighbourLists x_lists(options.forward ? list_lengths(forward, n) : std::vector<int32_t>(n));
  NeighbourLists y_lists(options.backward ? list_lengths(backward, m) : std::vector<int32_t>(m));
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
