#include "subwords/phrase_skipgram.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#if defined(__x86_64__) && defined(__GLIBC__)
#define XLFAST_ALSO_FOR_AVX2 __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define XLFAST_ALSO_FOR_AVX2
#endif

namespace xlfast {
namespace {

constexpr int kLanes = 8;
using Lanes = float __attribute__((vector_size(4 * kLanes)));
using Half = float __attribute__((vector_size(2 * kLanes)));

// Views the floats from `start` on as one Value. GCC would route a memcpy through the stack, at half the speed.
template <class Value>
[[gnu::always_inline]] inline auto& at(float* start) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Value value;
  };
  return *reinterpret_cast<Unaligned*>(start);
}

// The logistic function to within 1e-6, by interpolation: calling exp would cost as much as the dot product.
class Logistic {
 public:
  Logistic() {
    for (int step = 0; step < std::ssize(values_); ++step) {
      values_[step] = 1 / (1 + std::exp(kReach - double(step) / kStepsAUnit));
    }
  }

  float operator()(float x) const {
    const float place = (kReach + std::min(kReach, std::max(-kReach, x))) * kStepsAUnit;  // NaN is bounded too.
    const int step = int(place);
    return values_[step] + (place - step) * (values_[step + 1] - values_[step]);
  }

 private:
  static constexpr int kStepsAUnit = 128;
  static constexpr float kReach = 16;
  float values_[2 * int(kReach) * kStepsAUnit + 2];
};

const Logistic logistic;

// Writes the dot products of `row` with Count other rows; several at once keep the multipliers busy.
template <int Count>
[[gnu::always_inline]] inline void dots(float* row, float* const* others, int64_t dim, float* products) {
  Lanes sums[Count];
#pragma GCC unroll 8
  for (int k = 0; k < Count; ++k) sums[k] = Lanes{};
  int64_t i = 0;
  for (; i + kLanes <= dim; i += kLanes) {
    for (int k = 0; k < Count; ++k) sums[k] += at<Lanes>(row + i).value * at<Lanes>(others[k] + i).value;
  }
#pragma GCC unroll 8
  for (int k = 0; k < Count; ++k) {
    const Lanes s = sums[k];
    Half half = Half{s[0], s[1], s[2], s[3]} + Half{s[4], s[5], s[6], s[7]};
    half += Half{half[2], half[3], half[2], half[3]};
    products[k] = half[0] + half[1];
  }
  for (; i < dim; ++i) {
    for (int k = 0; k < Count; ++k) products[k] += row[i] * others[k][i];
  }
}

// One gradient step on Count values of type Value, from column `start` of an input row and of the output rows.
template <bool MoveOutputs, int Count, class Value>
[[gnu::always_inline]] inline void update_columns(float* input, std::span<float* const> outputs, const float* gradients,
                                                  int64_t start) {
  Value before[Count], after[Count];
  constexpr int kWidth = sizeof(Value) / sizeof(float);
#pragma GCC unroll 8
  for (int c = 0; c < Count; ++c) after[c] = before[c] = at<Value>(input + start + c * kWidth).value;
  for (size_t k = 0; k < outputs.size(); ++k) {
    const float gradient = gradients[k];
    float* output = outputs[k] + start;
    for (int c = 0; c < Count; ++c, output += kWidth) {
      const Value value = at<Value>(output).value;
      after[c] += gradient * value;
      if constexpr (MoveOutputs) at<Value>(output).value = value + gradient * before[c];
    }
  }
#pragma GCC unroll 8
  for (int c = 0; c < Count; ++c) at<Value>(input + start + c * kWidth).value = after[c];
}

template <bool MoveOutputs>
[[gnu::always_inline]] inline void predict(float* input, std::span<float* const> outputs, int64_t dim, float rate,
                                           float* gradients) {
  size_t k = 0;
  for (; k + 8 <= outputs.size(); k += 8) dots<8>(input, &outputs[k], dim, gradients + k);
  for (; k + 4 <= outputs.size(); k += 4) dots<4>(input, &outputs[k], dim, gradients + k);
  for (; k + 2 <= outputs.size(); k += 2) dots<2>(input, &outputs[k], dim, gradients + k);
  for (; k < outputs.size(); ++k) dots<1>(input, &outputs[k], dim, gradients + k);
  for (k = 0; k < outputs.size(); ++k) gradients[k] = rate * (float(k == 0) - logistic(gradients[k]));
  int64_t i = 0;
  if constexpr (!MoveOutputs) {
    for (; i + 8 * kLanes <= dim; i += 8 * kLanes) update_columns<false, 8, Lanes>(input, outputs, gradients, i);
  }
  for (; i + 4 * kLanes <= dim; i += 4 * kLanes) update_columns<MoveOutputs, 4, Lanes>(input, outputs, gradients, i);
  for (; i + kLanes <= dim; i += kLanes) update_columns<MoveOutputs, 1, Lanes>(input, outputs, gradients, i);
  for (; i < dim; ++i) update_columns<MoveOutputs, 1, float>(input, outputs, gradients, i);
}

// Everything that predicts one word. The inputs share their negative samples, so each output row is fetched once.
struct Step {
  std::vector<float*> words, phrases;
  std::vector<float*> outputs;  // The true word first.
  std::vector<float> gradients;
};

// The inputs go one after another: a summed update of the output rows diverges on frequent words.
XLFAST_ALSO_FOR_AVX2 void take(Step& step, int64_t dim, float rate) {
  step.gradients.resize(step.outputs.size());
  for (float* phrase : step.phrases) predict<false>(phrase, step.outputs, dim, rate, step.gradients.data());
  for (float* word : step.words) predict<true>(word, step.outputs, dim, rate, step.gradients.data());
}

// Lists the n-grams that end, or start, within `radius` of `position` on its line.
void gather_inputs(const SkipgramModel& model, const PhraseText& text, const std::vector<char>& kept, int64_t position,
                   int radius, Step& step) {
  int64_t first = position, last = position;
  while (first > std::max<int64_t>(position - radius, 0) && text.rows[first - 1] != PhraseText::kLineEnd) --first;
  while (last < std::min(position + radius, text.size - 1) && text.rows[last + 1] != PhraseText::kLineEnd) ++last;
  step.words.clear();
  step.phrases.clear();
  for (int length = 1; length <= text.longest; ++length) {
    const int32_t* rows = text.rows + (length - 1) * text.size;
    for (int64_t neighbour = first; neighbour <= last; ++neighbour) {
      const int64_t start = neighbour < position ? neighbour - length + 1 : neighbour;
      if (neighbour == position || start < 0 || rows[start] < 0 || (length == 1 && !kept[start])) continue;
      (length == 1 ? step.words : step.phrases).push_back(model.inputs + rows[start] * model.dim);
    }
  }
}

// Most rows are in no cache, so each is asked for some steps before its use.
[[gnu::always_inline]] inline void prefetch(const float* row, int64_t dim) {
  constexpr int kLineFloats = 16;
  for (int64_t i = 0; i < dim; i += kLineFloats) __builtin_prefetch(row + i);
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

  // Drawn all at once, so that the reads of the noise table overlap.
  std::vector<int32_t> samples((std::count(kept.begin(), kept.end(), true) + 1) * model.negatives);
  for (int32_t& sample : samples) sample = below(model.noise.size());
  for (int32_t& sample : samples) sample = model.noise[sample];
  const int32_t* sample = samples.data();

  Step step;
  for (int64_t position = 0; position < text.size; ++position) {
    for (int64_t at = position + model.window + 1; at < text.longest * text.size; at += text.size) {
      if (text.rows[at] >= 0) prefetch(model.inputs + text.rows[at] * model.dim, model.dim);
    }
    if (!kept[position]) continue;
    const int32_t word = text.rows[position];
    step.outputs.assign(1, model.outputs + word * model.dim);
    for (int drawn = 0; drawn < model.negatives; ++drawn, ++sample) {
      if (*sample != word) step.outputs.push_back(model.outputs + *sample * model.dim);
      prefetch(model.outputs + sample[model.negatives] * model.dim, model.dim);
    }
    gather_inputs(model, text, kept, position, 1 + int(below(model.window)), step);
    take(step, model.dim, std::lerp(first_rate, last_rate, float(position) / float(text.size)));
  }
}

}  // namespace xlfast
