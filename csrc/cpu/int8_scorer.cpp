#include "cpu/int8_scorer.h"

#include <algorithm>
#include <cmath>

#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

float largest(const std::vector<float>& values) { return *std::max_element(values.begin(), values.end()); }

// A slack that few likely neighbours exceed. It grows with length, and the longest vectors are the likeliest.
float ample_slack(const std::vector<float>& slack, const std::vector<float>& scale, const std::vector<float>& norm) {
  double slacks = 0, weighted_squares = 0, lengths = 0, longest = 0;
  for (size_t p = 0; p < slack.size(); ++p) {
    const double length = scale[p] * norm[p];
    if (length == 0) continue;
    slacks += slack[p];
    weighted_squares += slack[p] / length * slack[p];
    lengths += length;
    longest = std::max(longest, length);
  }
  if (lengths == 0) return 0;
  const double mean = slacks / lengths, variance = std::max(0.0, weighted_squares / lengths - mean * mean);
  return (mean + 2 * std::sqrt(variance)) * longest;
}

}  // namespace

Int8Scorer::Int8Scorer(const MicroKernel& kernel, Lineup& rows, Lineup& columns, Workers& workers, Yields yields)
    : layout_(kernel, rows.side.vectors.dim), column_slack_(columns.padded()) {
  const int dim = rows.side.vectors.dim;
  const std::vector<float> row_centre = find_centre(rows.side.vectors, rows.ids);
  const std::vector<float> column_centre = find_centre(columns.side.vectors, columns.ids);
  rows_ = pack(rows, Role::kRows, row_centre, column_centre, workers);
  columns_ = pack(columns, Role::kColumns, column_centre, row_centre, workers);

  // By Cauchy-Schwarz, in code units: |x.y - X.Y| <= error(x) (|Y| + error(y)) + |X| error(y) for codes X and Y.
  const float row_error = largest(rows_.error), row_norm = largest(rows_.norm);
  for (int64_t p = 0; p < columns.size(); ++p) {
    const float error = columns_.error[p];
    column_slack_[p] = kSlackSafety * columns_.scale[p] * (row_error * (columns_.norm[p] + error) + row_norm * error);
  }

  const auto lengths = [](const Packed& packed, const std::vector<float>& centre) {
    std::vector<float> bounds(packed.scale.size());
    const float centre_norm = std::sqrt(product(centre, centre));
    for (size_t p = 0; p < bounds.size(); ++p)
      bounds[p] = packed.scale[p] * (packed.norm[p] + packed.error[p]) + centre_norm;
    return bounds;
  };
  const std::vector<float> row_lengths = lengths(rows_, row_centre), column_lengths = lengths(columns_, column_centre);
  const auto in_range = [](const std::vector<float>& bounds) {
    return std::all_of(bounds.begin(), bounds.end(), [](float length) { return length < 1e15f; }) &&
           largest(bounds) > 1e-10f;
  };
  usable_ = in_range(row_lengths) && in_range(column_lengths);

  const float centres = product(row_centre, column_centre);
  const auto set_bounds = [&](Lineup& lineup, const Packed& packed, const std::vector<float>& own_lengths,
                              float other_length, const std::vector<float>& own_slack, float other_slack) {
    const float gap = other_slack * usual_gap(dim);
    for (int64_t p = 0; p < lineup.size(); ++p) {
      const float margin = rounding_margin(dim) * own_lengths[p] * other_length;
      lineup.offset[p] = nudged_up(lineup.offset[p]) + packed.shift[p];
      lineup.lift[p] = packed.shift[p] + centres + (yields == Yields::kUpperBound ? margin : 0);
      lineup.spread[p] = own_slack[p] * gap + 2 * margin;
    }
  };
  set_bounds(rows, rows_, row_lengths, largest(column_lengths), rows_.scale,
             ample_slack(column_slack_, columns_.scale, columns_.norm));
  set_bounds(columns, columns_, column_lengths, largest(row_lengths), column_slack_,
             ample_slack(rows_.scale, rows_.scale, rows_.norm));
  if (yields == Yields::kEstimate) std::fill(column_slack_.begin(), column_slack_.end(), 0.0f);
}

Int8Scorer::Packed Int8Scorer::pack(const Lineup& lineup, Role role, const std::vector<float>& centre,
                                    const std::vector<float>& other_centre, Workers& workers) const {
  const Vectors& vectors = lineup.side.vectors;
  const int tile = layout_.tile(role);
  const int64_t positions = round_up(lineup.size(), tile);
  const std::vector<float> zeros(lineup.padded());
  const bool shifted = product(other_centre, other_centre) > 0;

  Packed packed = {Buffer<uint32_t>(positions * layout_.words_per_vector(role)), zeros, zeros, zeros, zeros};
  workers.for_ranges(positions, round_up(512, tile), [&](int64_t begin, int64_t end) {
    Packer packer(layout_, role, centre);
    for (int64_t p = begin; p < end; ++p) {
      if (p + 1 < lineup.size()) Packer::prefetch(vectors, lineup.ids[p + 1]);
      if (p < lineup.size()) {
        const Quantised found = packer.quantise(vectors, lineup.ids[p]);
        packed.scale[p] = found.scale;
        packed.error[p] = found.error;
        packed.norm[p] = found.norm;
        if (shifted) packed.shift[p] = packer.centred_times(other_centre);
      }
      // Positions past the end repeat the last codes; the sweep ignores them.
      packer.store(packed.panels.data(), p);
    }
  });
  return packed;
}

void Int8Scorer::score(int64_t row, int64_t column, const Strip& strip) const {
  layout_.kernel.screen({layout_.depth, &rows_.panels[row * layout_.words_per_vector(Role::kRows)],
                         &columns_.panels[column * layout_.words_per_vector(Role::kColumns)], &columns_.scale[column],
                         &column_slack_[column]},
                        strip);
}

}  // namespace xlfast::cpu
