#include "cpu/packing.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/arithmetic.h"
#include "base/random.h"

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

std::vector<float> rotation_signs(int dim) {
  std::vector<float> signs(2 * dim);
  for (int at = 0; at < 2 * dim; ++at) signs[at] = RandomKey(at).bits() & 1 ? 1.0f : -1.0f;
  return signs;
}

}  // namespace

float usual_gap(int dim) { return 1 + 2 / std::sqrt(static_cast<float>(dim)); }

double product(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::multiplies<double>());
}

std::vector<float> find_centre(const Vectors& vectors, std::span<const int32_t> ids) {
  constexpr int64_t kSample = 128;
  const int64_t sampled = std::min(kSample, std::ssize(ids));
  std::vector<float> centre(round_up(vectors.dim, 8)), squares(centre.size());
  for (int64_t i = 0; i < sampled; ++i) {
    const int32_t id = ids[i * std::ssize(ids) / sampled];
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

Layout::Layout(const MicroKernel& kernel, int dim)
    : kernel(kernel), dim(dim), depth(plan_depth(kernel, dim)), signs(rotation_signs(dim)) {}

Packer::Packer(const Layout& layout, Role role, const std::vector<float>& centre)
    : layout_(layout),
      role_(role),
      quantiser_{layout.dim,
                 centre.data(),
                 layout.signs.data(),
                 layout.kernel.narrow_sums ? 4 * layout.depth.run_steps : 0,
                 lane_limit(layout.depth.run_steps),
                 layout.kernel.narrow_sums && role == Role::kColumns},
      centred_(centre.size()),
      scratch_(centre.size()),
      codes_(round_up(4 * layout.depth.steps, 8)) {}

Quantised Packer::quantise(const Vectors& vectors, int32_t id) {
  return layout_.kernel.floats->quantise(quantiser_, vectors.row(id), vectors.scale_of(id), centred_.data(),
                                         scratch_.data(), codes_.data());
}

float Packer::centred_times(const std::vector<float>& other) const {
  return layout_.kernel.floats->dot(centred_.data(), other.data(), layout_.dim);
}

void Packer::store(uint32_t* panels, int64_t position) const {
  const int tile = layout_.tile(role_), lane = position % tile;
  uint32_t* panel = panels + (position - lane) * layout_.words_per_vector(role_);
  role_ == Role::kRows ? store_row(panel + lane * layout_.kernel.row_steps) : store_column(panel + lane);
}

void Packer::store_row(uint32_t* words) const {
  const MicroKernel& kernel = layout_.kernel;
  const uint32_t plus_128 = kernel.unsigned_rows ? 0x80808080 : 0;
  const int steps = layout_.depth.steps, stride = kernel.tile_rows, within = kernel.row_steps - 1;
  for (int step = 0; step < steps; ++step) {
    uint32_t word;
    std::memcpy(&word, codes_.data() + 4 * step, sizeof word);
    words[(step & ~within) * stride + (step & within)] = word ^ plus_128;
  }
}

void Packer::store_column(uint32_t* words) const {
  const MicroKernel& kernel = layout_.kernel;
  const Depth depth = layout_.depth;
  const int stride = kernel.tile_columns;
  for (int first = 0; first < depth.steps; first += depth.run_steps) {
    const int last = std::min(depth.steps, first + depth.run_steps);
    uint32_t& starting_sum = *words;
    words += stride;
    int32_t low_lane = 0, high_lane = 0;
    for (int step = first; step < last; ++step, words += stride) {
      const int8_t* word = codes_.data() + 4 * step;
      std::memcpy(words, word, sizeof *words);
      low_lane += word[0] + word[1];
      high_lane += word[2] + word[3];
    }
    const uint32_t low = -128 * low_lane, high = -128 * high_lane;
    starting_sum = !kernel.unsigned_rows ? 0 : kernel.narrow_sums ? high << 16 | (low & 0xffff) : low + high;
  }
}

}  // namespace xlfast::cpu
