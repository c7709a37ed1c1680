#include "cpu/table/scorers.h"

#include <algorithm>
#include <cmath>

#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

// More than all that underflow can take from a score.
constexpr float kUnderflow = 1e-35f;

}  // namespace

TableScorer::TableScorer(const PackedTable& table, const Vectors& queries, const Side& candidates)
    : row_scale(queries.count + kStripColumns, 1.0f),
      lift(row_scale.size()),
      spread(row_scale.size()),
      table_(table),
      queries_(queries),
      candidates_(candidates) {}

Pool ExactTableScorer::pool(int64_t first, int64_t last) const {
  return {candidates_, table_.ascending_ids().subspan(first, last - first), table_.measure()};
}

void ExactTableScorer::prepare(Chunk& chunk) const {
  chunk.has_offsets = true;
  for (int c = 0; c < round_up(chunk.columns, shape().tile_columns); ++c) {
    const int64_t id = chunk.first + std::min(c, chunk.columns - 1);
    chunk.starts[c] = candidates_.vectors.row(id);
    chunk.scale[c] = candidates_.vectors.scale_of(id);
    chunk.offset[c] = candidates_.bias_of(id);
  }
}

void ExactTableScorer::score(int64_t row, int rows, const Chunk& chunk, const Strip& strip) const {
  const FloatRoutines& floats = *table_.layout().kernel.floats;
  const PairRoutines& pairs = floats.by(table_.measure());
  const float* starts[kBlockRows];
  float scales[kBlockRows] = {};
  for (int r = 0; r < kBlockRows; ++r) starts[r] = queries_.row(row + std::min(r, rows - 1));
  for (int r = 0; r < rows; ++r) scales[r] = queries_.scale_of(row + r);
  if (rows > 2) {
    pairs.dot_block(starts, chunk.starts, strip.columns, queries_.dim, strip.values);
  } else {
    for (int r = 0; r < rows; ++r) {
      pairs.dots(starts[r], chunk.starts, strip.columns, queries_.dim, strip.values + r * kStripColumns);
    }
  }
  floats.mark_block(strip, queries_.scale || candidates_.vectors.scale ? scales : nullptr, chunk.scale);
}

Int8TableScorer::Int8TableScorer(const PackedTable& table, const Vectors& queries, const Side& candidates,
                                 Workers& workers)
    : TableScorer(table, queries, candidates),
      margin_(rounding_margin(queries.dim)),
      table_centre_length_(std::sqrt(product(table.centre(), table.centre()))) {
  const Layout& layout = table.layout();
  const int tile = layout.tile(Role::kRows);
  const int64_t positions = round_up(queries.count, tile);
  const std::vector<float> centre = choose_centre();
  panels_ = Buffer<uint32_t>(positions * layout.words_per_vector(Role::kRows));
  std::vector<Quantised> codes(queries.count);
  workers.for_ranges(positions, round_up(512, tile), [&](int64_t begin, int64_t end) {
    Packer packer(layout, Role::kRows, centre);
    for (int64_t row = begin; row < end; ++row) {
      if (row < queries.count) {
        codes[row] = packer.quantise(queries, row);
        set_bounds(row, packer, codes[row]);
      }
      packer.store(panels_.data(), row);
    }
  });
  for (const Quantised& found : codes) {
    const float error = found.error + kLeastError + margin_ * (found.norm + found.error);
    slack_per_length_ = std::max(slack_per_length_, kSlackSafety * error);
    slack_per_error_ = std::max(slack_per_error_, kSlackSafety * found.norm);
  }
}

// Distances need the table's own centre. Products may use any multiple of it, so the one nearest the queries' mean.
std::vector<float> Int8TableScorer::choose_centre() {
  if (table_.measure() == Measure::kNearness) {
    offset_per_shift_ = margin_ - 0.5f;
    return table_.centre();
  }
  constexpr int64_t kSample = 128;
  std::vector<float> centre = table_.direction();
  const int64_t sampled = std::min(kSample, queries_.count);
  for (int64_t i = 0; i < sampled; ++i) {
    const int64_t row = i * queries_.count / sampled;
    const float along = table_.layout().kernel.floats->dot(queries_.row(row), centre.data(), queries_.dim);
    offset_per_shift_ += along * queries_.scale_of(row) / sampled;
  }
  offset_per_length_ = margin_ * std::abs(offset_per_shift_);
  for (float& value : centre) value *= offset_per_shift_;
  return centre;
}

void Int8TableScorer::set_bounds(int64_t row, const Packer& packer, const Quantised& found) {
  row_scale[row] = found.scale;
  float shift, rounding;
  if (table_.measure() == Measure::kNearness) {
    const float square = packer.centred_square();
    shift = -0.5f * square;
    rounding = margin_ * square + kUnderflow;
  } else {
    const float length = found.scale * (found.norm + found.error + kLeastError) + std::abs(offset_per_shift_);
    shift = packer.centred_times(table_.centre()) + offset_per_shift_ * table_centre_length_;
    rounding = margin_ * length * table_centre_length_ + kUnderflow;
  }
  lift[row] = shift + rounding;
  spread[row] = 3 * rounding;
}

Pool Int8TableScorer::pool(int64_t first, int64_t last) const {
  const float *lengths = &table_.columns().length[first], *errors = &table_.columns().error[first];
  const float gap = usual_gap(queries_.dim), per_square = table_.measure() == Measure::kNearness ? 2 * margin_ : 0;
  const auto discount = [=, this](int64_t row, const int32_t* positions, int count, float* values) {
    const float per_length = gap * row_scale[row] * slack_per_length_ + 2 * offset_per_length_;
    const float per_error = gap * row_scale[row] * slack_per_error_;
    for (int at = 0; at < count; ++at) {
      const float length = lengths[positions[at]];
      values[at] -= (per_length + per_square * length) * length + per_error * errors[positions[at]];
    }
  };
  return {candidates_, table_.ids().subspan(first, last - first), table_.measure(), discount};
}

void Int8TableScorer::prepare(Chunk& chunk) const {
  const PackedTable::Columns& all = table_.columns();
  const float *lengths = &all.length[chunk.first], *errors = &all.error[chunk.first], *shifts = &all.shift[chunk.first];
  const int padded = round_up(chunk.columns, shape().tile_columns);
  for (int c = 0; c < padded; ++c) chunk.slack[c] = slack_per_length_ * lengths[c] + slack_per_error_ * errors[c];
  chunk.has_offsets = offset_per_shift_ != 0 || candidates_.bias;
  if (!chunk.has_offsets) return;
  for (int c = 0; c < padded; ++c) chunk.offset[c] = offset_per_shift_ * shifts[c] + offset_per_length_ * lengths[c];
  if (!candidates_.bias) return;
  for (int c = 0; c < chunk.columns; ++c) chunk.offset[c] += nudged_up(candidates_.bias[table_.ids()[chunk.first + c]]);
}

void Int8TableScorer::score(int64_t row, int rows, const Chunk& chunk, const Strip& strip) const {
  const Layout& layout = table_.layout();
  layout.kernel.screen({layout.depth, &panels_[row * layout.words_per_vector(Role::kRows)],
                        table_.panel_at(chunk.first), &table_.columns().scale[chunk.first], chunk.slack, rows},
                       strip);
}

}  // namespace xlfast::cpu
