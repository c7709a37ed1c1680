#include "cpu/candidates.h"

#include <algorithm>
#include <cmath>

#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

// The fewest new candidates that are worth a new bar.
constexpr int kBatch = 16;

// Rescoring a pair costs about ten brute-force pairs. Past one candidate in this many, a vector stops being screened.
constexpr int kRescoringShare = 24;

struct Scratch {
  void reserve(size_t count) {
    if (keys.size() >= count + 4) return;
    keys.resize(count + 4);
    ids.resize(keys.size());
    scores.resize(keys.size());
    starts.resize(keys.size());
  }

  std::vector<Key> keys;
  std::vector<int32_t> ids;
  std::vector<float> scores;
  std::vector<const float*> starts;
};

// Leaves the `wanted` greatest of the distinct keys at the start, in order, and returns how many those are.
int64_t keep_best(const FloatRoutines& floats, Key* keys, int64_t count, int64_t wanted) {
  if (count > kSmallSort && count > wanted) {
    std::nth_element(keys, keys + wanted, keys + count, std::greater());
    count = wanted;
  }
  count <= kSmallSort ? floats.sort_small(keys, count) : std::sort(keys, keys + count, std::greater());
  return std::min(count, wanted);
}

}  // namespace

Candidates::Candidates(const Lineup& own, const Lineup& other, int64_t begin, int64_t end, Gathering gathering,
                       const FloatRoutines& floats)
    : own_(own),
      other_(other),
      begin_(begin),
      gathering_(gathering),
      floats_(floats),
      bars_(end - begin + kStripColumns, kInfinity) {
  if (!own.side.lists) return;
  states_.resize(end - begin + 1);
  for (int64_t slot = 0; slot < end - begin; ++slot) {
    const int64_t k = list(slot).size();
    // Wider vectors have closer scores, and so more candidates within the screen's error.
    const int64_t ample = gathering.exact ? k + kBatch : 4 * k + 48 + std::min(own.side.vectors.dim / 3, 512);
    const int64_t room = k == 0 ? 1 : std::min(ample, other.size() + 1);
    State& state = states_[slot];
    state.limit = std::min(room, gathering.shuffled ? kBatch : k + kBatch);
    state.found = gathering.prefilled ? k : 0;
    states_[slot + 1].start = state.start + room + kSpare;
    if (k > 0) bars_[slot] = proven_bar(slot);
  }
  values_ = Buffer<float>(states_.back().start);
  positions_ = Buffer<int32_t>(states_.back().start);
}

float Candidates::proven_bar(int64_t slot) const {
  const std::span<Key> best = list(slot);
  if (states_[slot].found < std::ssize(best)) return -kInfinity;
  const float last = score_of(best.back());
  if (!gathering_.exact) return nudged_down(last) - own_.lift[begin_ + slot];
  return gathering_.ascending ? std::nextafter(last, kInfinity) : last;
}

void Candidates::raise_bar(int64_t slot, int64_t seen) {
  if (gathering_.exact) return settle(slot);
  State& state = states_[slot];
  const int k = list(slot).size(), room = capacity(slot);
  const int rank = gathering_.shuffled ? cautious_rank(k, static_cast<float>(seen) / other_.size()) : k;
  if (state.pending >= rank) {
    const float guess = floats_.cutoff(&values_[state.start], state.pending, rank) - own_.spread[begin_ + slot];
    bars_[slot] = std::max(bars_[slot], guess);
    drop_below_bar(slot);
  }
  if (state.pending > room - room / 4) {
    state.rescored += state.pending;
    if (state.rescored > std::min<int64_t>(2 * room, other_.size() / 8) + seen / kRescoringShare) {
      bars_[slot] = kInfinity;
      state.pending = 0;
    } else {
      settle(slot);
    }
  }
  state.limit = std::min(room, state.pending + std::max(state.pending, kBatch));
}

void Candidates::drop_below_bar(int64_t slot) {
  State& state = states_[slot];
  float* values = &values_[state.start];
  int32_t* positions = &positions_[state.start];
  const float bar = bars_[slot];
  int32_t kept = 0;
  for (int32_t at = 0, pending = state.pending; at < pending; ++at) {
    const float value = values[at];
    values[kept] = value;
    positions[kept] = positions[at];
    kept += value >= bar;
  }
  state.pending = kept;
}

// Moves the pending candidates into the list.
void Candidates::settle(int64_t slot) {
  State& state = states_[slot];
  const int k = list(slot).size();
  // The most promising go first: their scores raise the bar, which spares most of the others.
  float promising = kInfinity;
  if (!gathering_.exact && state.pending > k + 4) {
    promising = floats_.cutoff(&values_[state.start], state.pending, k);
    admit(slot, promising, kInfinity);
  }
  admit(slot, bars_[slot], promising);
  state.pending = 0;
}

// Scores the pending candidates with values in [lowest_value, highest_value), and keeps the best.
void Candidates::admit(int64_t slot, float lowest_value, float highest_value) {
  thread_local Scratch thread_scratch;
  Scratch& scratch = thread_scratch;
  State& state = states_[slot];
  const std::span<Key> best = list(slot);
  scratch.reserve(state.pending + best.size());
  int32_t* ids = scratch.ids.data();
  float* scores = scratch.scores.data();

  int32_t count = 0;
  for (int64_t at = state.start, end = at + state.pending; at < end; ++at) {
    ids[count] = positions_[at];
    scores[count] = values_[at];
    count += (values_[at] >= lowest_value) & (values_[at] < highest_value);
  }
  if (count == 0) return;
  for (int32_t at = 0; at < count; ++at) ids[at] = other_.ids[ids[at]];

  if (!gathering_.exact) {
    const Vectors &mine = own_.side.vectors, &theirs = other_.side.vectors;
    const int32_t id = own_.ids[begin_ + slot];
    for (int32_t at = 0; at < round_up(count, 4); ++at) scratch.starts[at] = theirs.row(ids[std::min(at, count - 1)]);
    floats_.dots(mine.row(id), scratch.starts.data(), count, mine.dim, scores);
    for (int32_t at = 0; at < count; ++at) {
      scores[at] = scores[at] * (mine.scale_of(id) * theirs.scale_of(ids[at])) + other_.side.bias_of(ids[at]);
    }
  }

  Key* keys = scratch.keys.data();
  const Key worst = state.found == std::ssize(best) ? best.back() : INT64_MIN;
  int64_t total = std::copy_n(best.begin(), state.found, keys) - keys;
  for (int32_t at = 0; at < count; ++at) {
    const Key key = keys[total] = make_key(scores[at], ids[at]);
    if (gathering_.prefilled && std::binary_search(best.begin(), best.end(), key, std::greater())) continue;
    total += key > worst;
  }
  if (total == state.found) return;
  state.found = keep_best(floats_, keys, total, best.size());
  std::copy_n(keys, state.found, best.begin());
  bars_[slot] = std::max(bars_[slot], proven_bar(slot));
}

bool Candidates::finish(int64_t slot) {
  if (!own_.side.lists || list(slot).empty()) return true;
  settle(slot);
  return states_[slot].found == std::ssize(list(slot)) && proven_bar(slot) >= bars_[slot];
}

}  // namespace xlfast::cpu
