#include "cpu/cpu_backend.h"

#include "base/random.h"
#include "cpu/float_scorer.h"
#include "cpu/int8_scorer.h"
#include "cpu/log_sum_exp.h"

namespace xlfast::cpu {
namespace {

std::vector<int32_t> shuffled(int64_t count) {
  std::vector<int32_t> ids = in_order(count);
  for (int64_t i = count - 1; i > 0; --i) std::swap(ids[i], ids[(RandomKey(i).bits() >> 32) * (i + 1) >> 32]);
  return ids;
}

Side without_lists(Side side) {
  side.lists = nullptr;
  return side;
}

int64_t neighbours_wanted(const Side& side) { return side.lists ? side.lists->total_length() : 0; }

}  // namespace

// Costs are in brute-force pairs, as measured on AVX2: a screened pair, packing a vector, rescoring for a neighbour.
bool should_screen(Screening screening, const Side& x, int64_t vectors, int64_t pairs, int64_t neighbours) {
  if (screening != Screening::kWhenFaster) return screening == Screening::kAlways;
  // In very few dimensions, near neighbours lie closer together than the screen can tell.
  return x.vectors.dim >= 8 && pairs / 3 + 80 * vectors + 6 * neighbours < pairs;
}

void CpuBackend::search(const Side& x, const Side& y) {
  const int64_t n = x.vectors.count, m = y.vectors.count;
  if (neighbours_wanted(x) == 0) {
    if (neighbours_wanted(y) > 0) search(y, without_lists(x));
  } else if (should_screen(screening_, x, n + m, n * m, neighbours_wanted(x) + neighbours_wanted(y))) {
    screen(Lineup(x, y.lists ? shuffled(n) : in_order(n)), Lineup(y, shuffled(m)), {});
  } else {
    brute_force(x, in_order(n), y);
  }
}

void CpuBackend::improve(const Side& x, const Side& y, const Band& band) {
  if (band.rows.empty()) return;
  const Side candidates = without_lists(y);
  Lineup rows(x, band.rows), columns(candidates, band.columns);
  if (should_screen(screening_, x, rows.size() + columns.size(), band.pairs(), 0)) {
    return screen(std::move(rows), std::move(columns), band.spans);
  }
  sweep(FloatScorer(*kernel_.floats, rows, columns), rows, columns, band.spans,
        {.exact = true, .shuffled = false, .ascending = false, .prefilled = true}, *kernel_.floats, workers_);
}

void CpuBackend::screen(Lineup rows, Lineup columns, std::span<const Span> spans) {
  const Gathering gathering = {
      .exact = false, .shuffled = spans.empty(), .ascending = false, .prefilled = !spans.empty()};
  const auto sweep_with = [&](const Scorer& scorer) {
    return sweep(scorer, rows, columns, spans, gathering, *kernel_.floats, workers_);
  };
  Unproven unproven;
  if (rows.side.sketch.data) {
    unproven = sweep_with(FloatScorer(*kernel_.floats, rows, columns, FloatScorer::Of::kSketches));
  } else if (const Int8Scorer scorer(kernel_, rows, columns, workers_); scorer.usable()) {
    unproven = sweep_with(scorer);
  } else {
    unproven = {in_order(rows.side.vectors.count), in_order(columns.side.lists ? columns.side.vectors.count : 0)};
  }
  redo(rows.side, columns.side, std::move(unproven));
}

void CpuBackend::redo(const Side& x, const Side& y, Unproven unproven) {
  const int64_t n = x.vectors.count, m = y.vectors.count;
  const int64_t rows = std::ssize(unproven.rows), columns = std::ssize(unproven.columns);
  redone_ += rows + columns;
  if (rows * m + columns * n > n * m) return brute_force(x, in_order(n), y);
  brute_force(x, std::move(unproven.rows), without_lists(y));
  brute_force(y, std::move(unproven.columns), without_lists(x));
}

void CpuBackend::brute_force(const Side& x, std::vector<int32_t> ids, const Side& y) {
  if (ids.empty()) return;
  Lineup rows(x, std::move(ids)), columns(y, in_order(y.vectors.count));
  sweep(FloatScorer(*kernel_.floats, rows, columns), rows, columns, {},
        {.exact = true, .shuffled = false, .ascending = true, .prefilled = false}, *kernel_.floats, workers_);
}

void CpuBackend::log_sum_exp(const Vectors& x, const Vectors& y, float factor, bool exact, float* out) {
  const Side queries = {x}, candidates = {y};
  if (!exact && should_screen(screening_, queries, x.count + y.count, x.count * y.count, 64 * x.count)) {
    Lineup rows(queries, in_order(x.count)), columns(candidates, shuffled(y.count));
    const Int8Scorer scorer(kernel_, rows, columns, workers_, Int8Scorer::Yields::kEstimate);
    if (scorer.usable()) return sum_rows(scorer, rows, columns, factor, *kernel_.floats, workers_, out);
  }
  Lineup rows(queries, in_order(x.count)), columns(candidates, in_order(y.count));
  sum_rows(FloatScorer(*kernel_.floats, rows, columns), rows, columns, factor, *kernel_.floats, workers_, out);
}

}  // namespace xlfast::cpu
