// One sweep finds plain neighbours for both sides. A pair in neither its row's list nor its column's has a product
// of at most the last of either list, which proves most corrected lists at once and confines the search for the
// rest to a band of columns.
#include "ops/csls.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/plain_lists.h"

namespace xlfast {
namespace {

constexpr int64_t kGrain = 1024;

NeighbourLists plain_lists(const Side& side, int64_t candidates, int neighbourhood) {
  std::vector<int32_t> lengths(side.vectors.count);
  const int spare = side.sketch.data ? 0 : spare_neighbours(candidates);
  for (int64_t i = 0; i < side.vectors.count; ++i) {
    lengths[i] = plain_length(std::ssize((*side.lists)[i]), neighbourhood, spare, candidates);
  }
  return NeighbourLists(lengths);
}

struct PlainSide {
  PlainSide(const Side& side, int64_t candidates, int neighbourhood)
      : lists(plain_lists(side, candidates, neighbourhood)) {}

  void summarise(int64_t candidates, int neighbourhood) {
    const int64_t count = lists.count();
    for (auto* values : {&summary.mean, &summary.best, &bias, &ceiling}) values->resize(count);
    for (int64_t i = 0; i < count; ++i) {
      const PlainSummary found = summarise_plain(lists[i], neighbourhood, candidates);
      summary.mean[i] = found.mean;
      summary.best[i] = found.best;
      bias[i] = found.bias;
      ceiling[i] = found.ceiling;
    }
  }

  NeighbourLists lists;
  Neighbourhoods summary;
  std::vector<float> bias, ceiling;
};

// For each vector of `own`, the vectors of `other` that list it but are not in its own list.
NeighbourLists admirers(const NeighbourLists& own, const NeighbourLists& other) {
  std::vector<Key> last(own.count());
  for (int64_t i = 0; i < own.count(); ++i) last[i] = own[i].back();
  const auto for_each_admirer = [&](auto visit) {
    for (int32_t j = 0; j < other.count(); ++j) {
      for (const Key key : other[j]) {
        const Key reversed = make_key(score_of(key), j);
        if (reversed < last[index_of(key)]) visit(index_of(key), reversed);
      }
    }
  };
  std::vector<int32_t> counts(own.count());
  for_each_admirer([&](int32_t i, Key) { ++counts[i]; });
  NeighbourLists lists(counts);
  for_each_admirer([&](int32_t i, Key key) { lists[i][--counts[i]] = key; });
  return lists;
}

// Fills `corrected` from the pairs that either side has listed.
void rank_known_pairs(const PlainSide& own, const PlainSide& other, const NeighbourLists& admiring,
                      const NeighbourLists& corrected, Workers& workers) {
  workers.for_ranges(corrected.count(), kGrain, [&](int64_t begin, int64_t end) {
    std::vector<Key> keys;
    for (int64_t i = begin; i < end; ++i) {
      keys.clear();
      for (const std::span<Key> known : {own.lists[i], admiring[i]}) {
        for (const Key key : known) keys.push_back(make_key(score_of(key) + other.bias[index_of(key)], index_of(key)));
      }
      std::partial_sort_copy(keys.begin(), keys.end(), corrected[i].begin(), corrected[i].end(), std::greater());
    }
  });
}

// Where an unlisted pair could still enter a list. With columns in order of falling bias, a row's own ceiling rules
// out the late ones and the columns' ceilings the early ones. Float addition is monotonic, so no margin is needed.
Band doubtful_band(const PlainSide& own, const PlainSide& other, const NeighbourLists& corrected) {
  std::vector<Key> by_bias(other.bias.size());
  for (size_t j = 0; j < by_bias.size(); ++j) by_bias[j] = make_key(other.bias[j], j);
  std::sort(by_bias.begin(), by_bias.end(), std::greater());
  std::vector<float> best_so_far;
  for (const Key key : by_bias) {
    const float reach = other.ceiling[index_of(key)] + score_of(key);
    best_so_far.push_back(best_so_far.empty() ? reach : std::max(reach, best_so_far.back()));
  }

  struct Doubt {
    Span span;
    int32_t row;
  };
  std::vector<Doubt> doubts;
  Span all = {INT32_MAX, 0};
  for (int32_t i = 0; i < corrected.count(); ++i) {
    if (corrected[i].empty()) continue;
    const float bar = score_of(corrected[i].back());
    const auto in_reach = [&](Key key) { return own.ceiling[i] + score_of(key) >= bar; };
    const int32_t begin = std::lower_bound(best_so_far.begin(), best_so_far.end(), bar) - best_so_far.begin();
    if (begin == std::ssize(by_bias) || !in_reach(by_bias[begin])) continue;
    const int32_t end = std::partition_point(by_bias.begin() + begin, by_bias.end(), in_reach) - by_bias.begin();
    doubts.push_back({{begin, end}, i});
    all = {std::min(all.begin, begin), std::max(all.end, end)};
  }

  // Rows that share a panel are swept over all their spans, so put like spans together.
  const int32_t bucket = std::ssize(by_bias) / std::sqrt(doubts.size() / 8.0 + 1) + 1;
  std::sort(doubts.begin(), doubts.end(), [&](const Doubt& a, const Doubt& b) {
    return std::pair(a.span.begin / bucket, a.span.end) < std::pair(b.span.begin / bucket, b.span.end);
  });
  Band band;
  for (int32_t p = all.begin; p < all.end; ++p) band.columns.push_back(index_of(by_bias[p]));
  for (const Doubt& doubt : doubts) {
    band.rows.push_back(doubt.row);
    band.spans.push_back({doubt.span.begin - all.begin, doubt.span.end - all.begin});
  }
  return band;
}

Neighbourhoods uncorrected(const NeighbourLists& lists) {
  Neighbourhoods summary = {std::vector<float>(lists.count()), std::vector<float>(lists.count())};
  for (int64_t i = 0; i < lists.count(); ++i) {
    if (!lists[i].empty()) summary.best[i] = score_of(lists[i].front());
  }
  return summary;
}

}  // namespace

BothNeighbourhoods corrected_search(Backend& backend, Workers& workers, Side x, Side y, int neighbourhood) {
  if (neighbourhood == 0) {
    backend.search(x, y);
    return {uncorrected(*x.lists), uncorrected(*y.lists)};
  }
  const int64_t candidates[2] = {y.vectors.count, x.vectors.count};
  const NeighbourLists* corrected[2] = {x.lists, y.lists};
  PlainSide plain[2] = {{x, candidates[0], neighbourhood}, {y, candidates[1], neighbourhood}};
  backend.search({x.vectors, nullptr, &plain[0].lists, x.sketch}, {y.vectors, nullptr, &plain[1].lists, y.sketch});

  std::optional<NeighbourLists> admiring[2];
  workers.for_each(2, [&](int64_t side, int) {
    plain[side].summarise(candidates[side], neighbourhood);
    admiring[side] = admirers(plain[side].lists, plain[1 - side].lists);
  });
  for (const int side : {0, 1})
    rank_known_pairs(plain[side], plain[1 - side], *admiring[side], *corrected[side], workers);
  Band bands[2];
  workers.for_each(
      2, [&](int64_t side, int) { bands[side] = doubtful_band(plain[side], plain[1 - side], *corrected[side]); });

  x.bias = plain[0].bias.data();
  y.bias = plain[1].bias.data();
  if (bands[0].pairs() + bands[1].pairs() > candidates[0] * candidates[1]) {
    backend.search(x, y);
  } else {
    backend.improve(x, y, bands[0]);
    backend.improve(y, x, bands[1]);
  }
  return {std::move(plain[0].summary), std::move(plain[1].summary)};
}

}  // namespace xlfast
