#include "cpu/int8_scorer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/random.h"
#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

// Shorter runs allow finer codes but widen more often. Wide vectors need them: their scores lie closer together.
Depth plan_depth(const MicroKernel& kernel, int dim) {
  const int steps = round_up(divide_up(dim, 4), kernel.row_steps);
  if (!kernel.narrow_sums) return {steps, steps};
  const int longest_run = dim <= 400 ? 38 : 20;
  return {steps, static_cast<int>(round_up(divide_up(steps, divide_up(steps, longest_run)), 2))};
}

// Two lanes of norm 181 have a product below 2^15. Rounding adds at most a half to each of a lane's codes.
float lane_limit(int run_steps) { return 181 - 0.5f * std::sqrt(2.0f * run_steps); }

double product(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::multiplies<double>());
}

float largest(const std::vector<float>& values) { return *std::max_element(values.begin(), values.end()); }

// The mean of a sample, if the vectors share enough of it that codes of the rest would be finer; else zeros.
std::vector<float> find_centre(const Lineup& lineup) {
  constexpr int64_t kSample = 128;
  const Vectors& vectors = lineup.side.vectors;
  const int64_t sampled = std::min(kSample, lineup.size());
  std::vector<float> centre(round_up(vectors.dim, 8)), squares(centre.size());
  for (int64_t i = 0; i < sampled; ++i) {
    const int32_t id = lineup.ids[i * lineup.size() / sampled];
    const float *row = vectors.row(id), scale = vectors.scale_of(id), share = 1.0f / sampled;
    for (int at = 0; at < vectors.dim; ++at) {
      const float value = row[at] * scale;
      centre[at] += value * share;
      squares[at] += value * value * share;
    }
  }
  if (!(product(centre, centre) > 0.15 * std::accumulate(squares.begin(), squares.end(), 0.0))) {
    std::fill(centre.begin(), centre.end(), 0.0f);
  }
  return centre;
}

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

std::vector<float> rotation_signs(int dim) {
  std::vector<float> signs(2 * dim);
  for (int at = 0; at < 2 * dim; ++at) signs[at] = RandomKey(at).bits() & 1 ? 1.0f : -1.0f;
  return signs;
}

}  // namespace

Int8Scorer::Int8Scorer(const MicroKernel& kernel, Lineup& rows, Lineup& columns, Workers& workers, Yields yields)
    : kernel_(kernel), depth_(plan_depth(kernel, rows.side.vectors.dim)), column_slack_(columns.padded()) {
  const int dim = rows.side.vectors.dim;
  const std::vector<float> row_centre = find_centre(rows), column_centre = find_centre(columns);
  rows_ = pack(rows, Role::kRows, row_centre, column_centre, workers);
  columns_ = pack(columns, Role::kColumns, column_centre, row_centre, workers);

  // By Cauchy-Schwarz, in code units: |x.y - X.Y| <= error(x) (|Y| + error(y)) + |X| error(y) for codes X and Y.
  constexpr float kSafety = 1.001f;
  const float row_error = largest(rows_.error), row_norm = largest(rows_.norm);
  for (int64_t p = 0; p < columns.size(); ++p) {
    const float error = columns_.error[p];
    column_slack_[p] = kSafety * columns_.scale[p] * (row_error * (columns_.norm[p] + error) + row_norm * error);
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
    // A score is usually one slack below its bound, give or take a share that shrinks with the width.
    const float usual_gap = other_slack * (1 + 2 / std::sqrt(static_cast<float>(dim)));
    for (int64_t p = 0; p < lineup.size(); ++p) {
      const float margin = rounding_margin(dim) * own_lengths[p] * other_length;
      lineup.offset[p] = nudged_up(lineup.offset[p]) + packed.shift[p];
      lineup.lift[p] = packed.shift[p] + centres + (yields == Yields::kUpperBound ? margin : 0);
      lineup.spread[p] = own_slack[p] * usual_gap + 2 * margin;
    }
  };
  set_bounds(rows, rows_, row_lengths, largest(column_lengths), rows_.scale,
             ample_slack(column_slack_, columns_.scale, columns_.norm));
  set_bounds(columns, columns_, column_lengths, largest(row_lengths), column_slack_,
             ample_slack(rows_.scale, rows_.scale, rows_.norm));
  if (yields == Yields::kEstimate) std::fill(column_slack_.begin(), column_slack_.end(), 0.0f);
}

int64_t Int8Scorer::words_per_vector(Role role) const {
  return depth_.steps + (role == Role::kColumns ? divide_up(depth_.steps, depth_.run_steps) : 0);
}

Int8Scorer::Packed Int8Scorer::pack(const Lineup& lineup, Role role, const std::vector<float>& centre,
                                    const std::vector<float>& other_centre, Workers& workers) const {
  const Vectors& vectors = lineup.side.vectors;
  const int tile = role == Role::kRows ? kernel_.tile_rows : kernel_.tile_columns;
  const int64_t words = words_per_vector(role), positions = round_up(lineup.size(), tile);
  const std::vector<float> signs = rotation_signs(vectors.dim), zeros(lineup.padded());
  const Quantiser quantiser = {vectors.dim,
                               centre.data(),
                               signs.data(),
                               kernel_.narrow_sums ? 4 * depth_.run_steps : 0,
                               lane_limit(depth_.run_steps),
                               kernel_.narrow_sums && role == Role::kColumns};
  const bool shifted = product(other_centre, other_centre) > 0;

  Packed packed = {Buffer<uint32_t>(positions * words), zeros, zeros, zeros, zeros};
  workers.for_ranges(positions, round_up(512, tile), [&](int64_t begin, int64_t end) {
    std::vector<float> centred(centre.size()), scratch(centre.size());
    std::vector<int8_t> codes(round_up(4 * depth_.steps, 8));
    for (int64_t p = begin; p < end; ++p) {
      if (p + 1 < lineup.size()) {
        for (int at = 0; at < vectors.dim; at += 16) __builtin_prefetch(vectors.row(lineup.ids[p + 1]) + at);
      }
      if (p < lineup.size()) {
        const int32_t id = lineup.ids[p];
        const Quantised found = kernel_.floats->quantise(quantiser, vectors.row(id), vectors.scale_of(id),
                                                         centred.data(), scratch.data(), codes.data());
        packed.scale[p] = found.scale;
        packed.error[p] = found.error;
        packed.norm[p] = found.norm;
        if (shifted) packed.shift[p] = kernel_.floats->dot(centred.data(), other_centre.data(), vectors.dim);
      }
      // Positions past the end repeat the last codes; the sweep ignores them.
      uint32_t* panel = &packed.panels[p / tile * tile * words];
      role == Role::kRows ? store_row(codes.data(), panel + p % tile * kernel_.row_steps)
                          : store_column(codes.data(), panel + p % tile);
    }
  });
  return packed;
}

void Int8Scorer::store_row(const int8_t* codes, uint32_t* words) const {
  const uint32_t plus_128 = kernel_.unsigned_rows ? 0x80808080 : 0;
  const int steps = depth_.steps, stride = kernel_.tile_rows, within = kernel_.row_steps - 1;
  for (int step = 0; step < steps; ++step) {
    uint32_t word;
    std::memcpy(&word, codes + 4 * step, sizeof word);
    words[(step & ~within) * stride + (step & within)] = word ^ plus_128;
  }
}

void Int8Scorer::store_column(const int8_t* codes, uint32_t* words) const {
  const int stride = kernel_.tile_columns;
  for (int first = 0; first < depth_.steps; first += depth_.run_steps) {
    const int last = std::min(depth_.steps, first + depth_.run_steps);
    uint32_t& starting_sum = *words;
    words += stride;
    int32_t low_lane = 0, high_lane = 0;
    for (int step = first; step < last; ++step, words += stride) {
      const int8_t* word = codes + 4 * step;
      std::memcpy(words, word, sizeof *words);
      low_lane += word[0] + word[1];
      high_lane += word[2] + word[3];
    }
    const uint32_t low = -128 * low_lane, high = -128 * high_lane;
    starting_sum = !kernel_.unsigned_rows ? 0 : kernel_.narrow_sums ? high << 16 | (low & 0xffff) : low + high;
  }
}

void Int8Scorer::score(int64_t row, int64_t column, const Strip& strip) const {
  kernel_.screen(
      {depth_, &rows_.panels[row * words_per_vector(Role::kRows)],
       &columns_.panels[column * words_per_vector(Role::kColumns)], &columns_.scale[column], &column_slack_[column]},
      strip);
}

}  // namespace xlfast::cpu
