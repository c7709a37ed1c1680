#include "ops/profiles.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace xlfast {
namespace {

// Profiles are steep and noisy at both ends, so bins are single entries there and widen towards the middle.
std::vector<int> bin_edges(int dim) {
  constexpr double kGrowth = 0.1;
  std::vector<int> edges = {0};
  while (edges.back() < dim) {
    const int from_end = std::min(edges.back(), dim - edges.back());
    edges.push_back(edges.back() + std::max(1, static_cast<int>(from_end * kGrowth)));
  }
  return edges;
}

// Sums term(value) in eight lanes, so that the compiler may vectorise it.
template <class Term>
float sum_of(const float* values, int count, Term term) {
  float lanes[8] = {}, total = 0;
  int at = 0;
  for (; at + 8 <= count; at += 8) {
    for (int lane = 0; lane < 8; ++lane) lanes[lane] += term(values[at + lane]);
  }
  for (; at < count; ++at) total += term(values[at]);
  for (const float lane : lanes) total += lane;
  return total;
}

}  // namespace

// Projects on the bins' indicator vectors, which are orthogonal. What is left of two profiles adds at most the
// product of its norms to their dot product.
Sketch sketch_profiles(const Vectors& profiles, Workers& workers) {
  const std::vector<int> edges = bin_edges(profiles.dim);
  const int bins = std::ssize(edges) - 1;
  Sketch sketch = {Buffer<float>(profiles.count * (bins + 1)), {}};
  sketch.vectors = {sketch.storage.data(), profiles.count, bins + 1};
  workers.for_ranges(profiles.count, 64, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      float* out = &sketch.storage[i * (bins + 1)];
      float rest = 0;
      for (int bin = 0; bin < bins; ++bin) {
        const float* values = profiles.row(i) + edges[bin];
        const int width = edges[bin + 1] - edges[bin];
        const float mean = sum_of(values, width, [](float value) { return value; }) / width;
        out[bin] = mean * std::sqrt(static_cast<float>(width));
        rest += sum_of(values, width, [mean](float value) { return (value - mean) * (value - mean); });
      }
      out[bins] = 1.001f * std::sqrt(rest);
    }
  });
  return sketch;
}

}  // namespace xlfast
