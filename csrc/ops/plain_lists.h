// What the hubness correction asks of a vector's list of plain neighbours, and learns from it, on any device.
#pragma once

#include <algorithm>
#include <span>

#include "base/arithmetic.h"
#include "search/keys.h"

namespace xlfast {

// Longer plain lists cost rescoring and prove more rows.
constexpr int spare_neighbours(int64_t candidates) { return candidates < 8000 ? 2 : candidates < 60000 ? 4 : 8; }

constexpr int32_t plain_length(int64_t wanted, int neighbourhood, int spare, int64_t candidates) {
  return std::min(candidates, std::max<int64_t>(neighbourhood, wanted + wanted / 2) + spare);
}

struct PlainSummary {
  float mean, best;
  float bias;     // what the vector adds to its score as a candidate
  float ceiling;  // on the products that the list leaves out
};

constexpr PlainSummary summarise_plain(std::span<const Key> list, int neighbourhood, int64_t candidates) {
  const int64_t averaged = std::min<int64_t>(neighbourhood, candidates);
  double total = 0;
  for (const Key key : list.first(averaged)) total += score_of(key);
  const float mean = total / averaged;
  return {mean, score_of(list.front()), -mean / 2, std::ssize(list) == candidates ? -kInfinity : score_of(list.back())};
}

}  // namespace xlfast
