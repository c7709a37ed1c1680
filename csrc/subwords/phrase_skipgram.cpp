#include "subwords/phrase_skipgram.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#if defined(__x86_64__) && defined(__GLIBC__)
#define XLFAST_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define XLFAST_ALSO_FOR_AVX2
#endif

namespace xlfast {
namespace {

constexpr int kLanes = 8;
using Lanes = float __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));

[[gnu::always_inline]] inline const Lanes& lanes(const float* at) { return *reinterpret_cast<const Lanes*>(at); }

// Writes the dot products of `row` with Count other rows; several at once keep the multipliers busy.
template <int Count>
[[gnu::always_inline]] inline void dots(const float* row, float* const* others, int64_t dim, float* products) {
  Lanes sums[Count] = {};
  int64_t i = 0;
  for (; i + kLanes <= dim; i += kLanes) {
    for (int k = 0; k < Count; ++k) sums[k] += lanes(row + i) * lanes(others[k] + i);
  }
  for (int k = 0; k < Count; ++k) {
    const Lanes& s = sums[k];
    products[k] = ((s[0] + s[4]) + (s[1] + s[5])) + ((s[2] + s[6]) + (s[3] + s[7]));
    for (int64_t j = i; j < dim; ++j) products[k] += row[j] * others[k][j];
  }
}

// Adds the sum of weights[k * stride] * others[k] to Count groups of lanes of `row`, from column `start`.
template <int Count>
[[gnu::always_inline]] inline void add_columns(float* row, std::span<float* const> others, const float* weights,
                                               size_t stride, int64_t start) {
  Lanes sums[Count];
  for (int c = 0; c < Count; ++c) sums[c] = lanes(row + start + c * kLanes);
  for (size_t k = 0; k < others.size(); ++k) {
    for (int c = 0; c < Count; ++c) sums[c] += weights[k * stride] * lanes(others[k] + start + c * kLanes);
  }
  for (int c = 0; c < Count; ++c) *reinterpret_cast<Lanes*>(row + start + c * kLanes) = sums[c];
}

[[gnu::always_inline]] inline void add_weighted(float* row, std::span<float* const> others, const float* weights,
                                                size_t stride, int64_t dim) {
  int64_t i = 0;
  for (; i + 6 * kLanes <= dim; i += 6 * kLanes) add_columns<6>(row, others, weights, stride, i);
  for (; i + kLanes <= dim; i += kLanes) add_columns<1>(row, others, weights, stride, i);
  for (; i < dim; ++i) {
    for (size_t k = 0; k < others.size(); ++k) row[i] += weights[k * stride] * others[k][i];
  }
}

// Everything that predicts one word. The inputs share their negative samples, so each row is fetched once.
struct Step {
  std::vector<float*> inputs;   // Single words first.
  std::vector<float*> outputs;  // The true word first.
  size_t single_words = 0;
  std::vector<float> gradients;
};

XLFAST_ALSO_FOR_AVX2 void take(Step& step, int64_t dim, float rate) {
  const size_t outputs = step.outputs.size();
  step.gradients.resize(step.inputs.size() * outputs);
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    float* gradients = &step.gradients[i * outputs];
    size_t k = 0;
    for (; k + 4 <= outputs; k += 4) dots<4>(step.inputs[i], &step.outputs[k], dim, gradients + k);
    for (; k + 2 <= outputs; k += 2) dots<2>(step.inputs[i], &step.outputs[k], dim, gradients + k);
    for (; k < outputs; ++k) dots<1>(step.inputs[i], &step.outputs[k], dim, gradients + k);
    for (k = 0; k < outputs; ++k) gradients[k] = rate * (float(k == 0) - 1 / (1 + std::exp(-gradients[k])));
    add_weighted(step.inputs[i], step.outputs, gradients, 1, dim);
  }
  for (size_t k = 0; k < outputs; ++k) {
    add_weighted(step.outputs[k], {step.inputs.data(), step.single_words}, &step.gradients[k], outputs, dim);
  }
}

// Lists the n-grams that end, or start, within `radius` of `position` on its line.
void gather_inputs(const SkipgramModel& model, const PhraseText& text, const std::vector<char>& kept, int64_t position,
                   int radius, Step& step) {
  int64_t first = position, last = position;
  while (first > std::max<int64_t>(position - radius, 0) && text.rows[first - 1] != PhraseText::kLineEnd) --first;
  while (last < std::min(position + radius, text.size - 1) && text.rows[last + 1] != PhraseText::kLineEnd) ++last;
  step.inputs.clear();
  for (int length = 1; length <= text.longest; ++length) {
    const int32_t* rows = text.rows + (length - 1) * text.size;
    for (int64_t neighbour = first; neighbour <= last; ++neighbour) {
      const int64_t start = neighbour < position ? neighbour - length + 1 : neighbour;
      if (neighbour == position || start < 0 || rows[start] < 0 || (length == 1 && !kept[start])) continue;
      step.inputs.push_back(model.inputs + rows[start] * model.dim);
    }
    if (length == 1) step.single_words = step.inputs.size();
  }
}

}  // namespace

void train_phrase_skipgram(const SkipgramModel& model, const PhraseText& text, float first_rate, float last_rate,
                           uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](uint64_t limit) { return (random() >> 32) * limit >> 32; };
  constexpr uint64_t kResolution = 1 << 24;

  // Subsampling comes after phrases are matched, so it breaks none of them.
  std::vector<char> kept(text.size);
  for (int64_t position = 0; position < text.size; ++position) {
    const int32_t word = text.rows[position];
    kept[position] = word >= 0 && float(below(kResolution)) < model.keep[word] * kResolution;
  }

  Step step;
  for (int64_t position = 0; position < text.size; ++position) {
    if (!kept[position]) continue;
    const int32_t word = text.rows[position];
    step.outputs.assign(1, model.outputs + word * model.dim);
    for (int sample = 0; sample < model.negatives; ++sample) {
      const int32_t noise = model.noise[below(model.noise.size())];
      if (noise != word) step.outputs.push_back(model.outputs + noise * model.dim);
    }
    gather_inputs(model, text, kept, position, 1 + int(below(model.window)), step);
    take(step, model.dim, std::lerp(first_rate, last_rate, float(position) / float(text.size)));
  }
}

}  // namespace xlfast
