#include "cpu/log_sum_exp.h"

#include <cmath>

#include "cpu/blocking.h"

namespace xlfast::cpu {
namespace {

// The standard deviation that the estimated terms may add to ln Z.
constexpr float kTailError = 0.002f;
// How much of the head's mean error the tail has too, and the size of head whose mean is only half believed.
constexpr double kSharedError = 0.8;
constexpr int kFewTerms = 8;

struct Term {
  float exponent;
  int32_t id;
};

// One row's sum so far: sum * exp(peak) for the tail, and apart from it the terms that may belong to the head.
struct RowSum {
  float log_total() const { return peak + static_cast<float>(std::log(sum)); }

  float peak = -kInfinity;
  double sum = 0;
  float log_head_share = 0;  // a term with this share of the total is rescored
  float head_bar = -kInfinity;
  std::vector<Term> head;
};

// Estimates with independent errors of deviation s, none with more than a share t, put s sqrt(t) into ln Z.
float log_head_share(float factor, float spread, int dim) {
  const float deviation = std::abs(factor) * spread / std::sqrt(2.0f * dim);
  // The second part allows for a term that was itself underestimated.
  return 2 * std::log(kTailError / deviation) - 6 * deviation;
}

// Returns ln Z with the head's estimates replaced by true scores.
double with_exact_head(RowSum& row, const Vectors& x, int32_t id, const Vectors& y, float factor, float lift,
                       const FloatRoutines& floats) {
  const float bar = row.log_total() + row.log_head_share;
  std::erase_if(row.head, [&](const Term& term) { return term.exponent < bar; });
  const int count = std::ssize(row.head);
  std::vector<const float*> starts(round_up(count, 4), y.data);
  std::vector<float> products(starts.size());
  for (int at = 0; at < count; ++at) starts[at] = y.row(row.head[at].id);
  floats.products.dots(x.row(id), starts.data(), count, x.dim, products.data());

  double tail = row.sum, peak = row.peak, head_error = 0;
  std::vector<double> exponents(count);
  for (int at = 0; at < count; ++at) {
    tail -= std::exp(static_cast<double>(row.head[at].exponent) - row.peak);
    exponents[at] = static_cast<double>(factor) * (products[at] * x.scale_of(id) * y.scale_of(row.head[at].id) - lift);
    head_error += exponents[at] - row.head[at].exponent;
  }
  // What is left within float32 rounding of the whole is no tail.
  if (tail < 1e-5 * row.sum) {
    tail = 0;
    peak = *std::max_element(exponents.begin(), exponents.end());
  }
  // The query's own rounding moves all its near candidates alike, so it does not cancel. The head shows how far.
  double total = tail * std::exp(kSharedError * head_error / (count + kFewTerms));
  for (const double exponent : exponents) total += std::exp(exponent - peak);
  return peak + std::log(total);
}

}  // namespace

void sum_rows(const Scorer& scorer, const Lineup& rows, const Lineup& columns, float factor,
              const FloatRoutines& floats, Workers& workers, float* out) {
  const Scorer::Shape shape = scorer.shape();
  const Blocking blocking(shape, rows.size(), workers.threads());
  const std::vector<float> no_bars(kStripColumns, kInfinity);
  std::vector<float> offsets(columns.padded(), -kInfinity);
  for (int64_t p = 0; p < columns.size(); ++p) offsets[p] = factor * columns.offset[p];

  workers.for_each(blocking.blocks, [&](int64_t block, int worker) {
    const int64_t begin = block * blocking.block_rows, end = std::min(rows.size(), begin + blocking.block_rows);
    std::vector<RowSum> sums(end - begin);
    for (int64_t p = begin; p < end && !shape.exact; ++p) {
      sums[p - begin].log_head_share = log_head_share(factor, rows.spread[p], rows.side.vectors.dim);
    }
    StripOutput output;
    for (int64_t first = 0; first < columns.size(); first += blocking.chunk_columns) {
      workers.checkpoint(worker);
      const int width = std::min(blocking.chunk_columns, columns.size() - first);
      for (int64_t row = begin; row < end; row += shape.tile_rows) {
        scorer.score(row, first,
                     {static_cast<int>(round_up(width, shape.tile_columns)), scorer.row_scales() + row, no_bars.data(),
                      &rows.offset[row], no_bars.data(), &columns.offset[first], false, output.values,
                      reinterpret_cast<uint8_t*>(output.hits)});
        for (int64_t p = row; p < std::min(end, row + shape.tile_rows); ++p) {
          RowSum& sum = sums[p - begin];
          float* values = output.values + (p - row) * kStripColumns;
          const float highest = floats.add_exponentials(values, &offsets[first], round_up(width, 8),
                                                        factor * scorer.row_scales()[p], sum.peak, sum.sum);
          if (shape.exact || highest < sum.head_bar) continue;
          sum.head_bar = sum.log_total() + sum.log_head_share;
          for (int c = 0; c < width && highest >= sum.head_bar; ++c) {
            if (values[c] >= sum.head_bar) sum.head.push_back({values[c], columns.ids[first + c]});
          }
        }
      }
    }
    for (int64_t p = begin; p < end; ++p) {
      RowSum& sum = sums[p - begin];
      out[rows.ids[p]] =
          static_cast<double>(factor) * rows.lift[p] +
          with_exact_head(sum, rows.side.vectors, rows.ids[p], columns.side.vectors, factor, rows.lift[p], floats);
    }
  });
}

}  // namespace xlfast::cpu
