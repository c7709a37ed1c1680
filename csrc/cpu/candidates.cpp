#include "cpu/candidates.h"

#include <algorithm>
#include <cmath>

#include "search/bounds.h"

namespace xlfast::cpu {
namespace {

// The fewest new candidates that are worth a new bar.
constexpr int kBatch = 16;

constexpr int64_t kCacheBytes = 4 << 20;

// A vector stops being screened when it must rescore more than one candidate in this many. Rescoring a pair costs
// about three brute-force pairs from the cache, and ten from memory.
int rescoring_share(const Pool& candidates) {
  return candidates.size() * candidates.side.vectors.dim * int64_t{sizeof(float)} <= kCacheBytes ? 8 : 24;
}

template <class T>
T* at_least(std::vector<T>& scratch, size_t count) {
  if (scratch.size() < count) scratch.resize(count);
  return scratch.data();
}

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

Candidates::Candidates(const Lineup& own, Pool other, int64_t begin, int64_t end, Gathering gathering,
                       const FloatRoutines& floats)
    : own_(own),
      other_(std::move(other)),
      begin_(begin),
      gathering_(gathering),
      floats_(floats),
      bars_(end - begin + kStripColumns, kInfinity) {
  if (!own.side.lists) return;
  states_.resize(end - begin + 1);
  for (int64_t slot = 0; slot < end - begin; ++slot) {
    const int64_t k = list(slot).size();
    // Wider vectors have closer scores, and so more candidates within the screen's error.
    const int64_t ample = gathering.exact ? k + kBatch : 4 * k + std::clamp(own.side.vectors.dim / 2, 64, 640);
    const int64_t room = k == 0 ? 1 : std::min(ample, other_.size() + 1);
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
  if (states_[slot].found < std::ssize(best)) return std::numeric_limits<float>::lowest();
  const float last = score_of(best.back());
  if (!gathering_.exact) return nudged_down(last) - own_.lift[begin_ + slot];
  return gathering_.ascending ? std::nextafter(last, kInfinity) : last;
}

void Candidates::raise_bar(int64_t slot, int64_t seen) {
  if (gathering_.exact) return settle(slot);
  State& state = states_[slot];
  const int k = list(slot).size(), room = capacity(slot);
  const int rank = gathering_.shuffled ? cautious_rank(k, static_cast<float>(seen) / other_.size()) : k;
  if (state.pending >= rank) bars_[slot] = std::max(bars_[slot], likely_score(slot, rank) - own_.spread[begin_ + slot]);
  drop_below_bar(slot);
  if (state.pending > room - room / 4) {
    state.rescored += state.pending;
    // In a random order, the share so far foretells the rest.
    if (state.rescored > (gathering_.shuffled ? 2 * k : 2 * room) + seen / rescoring_share(other_)) {
      bars_[slot] = kInfinity;
      state.pending = 0;
    } else {
      settle(slot);
    }
  }
  state.limit = std::min(room, state.pending + std::max(state.pending, kBatch));
}

// A value that `rank` of the pending candidates reach, after any discount.
float Candidates::likely_score(int64_t slot, int rank) {
  const int64_t start = states_[slot].start;
  const int count = states_[slot].pending;
  if (!other_.discount) return floats_.cutoff(&values_[start], count, rank);
  thread_local std::vector<float> scratch;
  float* values = at_least(scratch, count + kSpare);
  std::copy_n(&values_[start], count, values);
  other_.discount(begin_ + slot, &positions_[start], count, values);
  const float rough = floats_.cutoff(values, count, rank);
  int reaching = 0;
  for (int at = 0; at < count; ++at) reaching += values[at] >= rough;
  if (reaching <= rank + rank / 4 + 4) return rough;
  // An outlier has stretched the range that the cutoff divides.
  std::nth_element(values, values + rank - 1, values + count, std::greater());
  return values[rank - 1];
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
  if (!gathering_.exact) {
    admit_most_promising(slot);
    rescore(slot, &positions_[state.start], state.pending, &values_[state.start]);
  }
  admit_pending(slot);
}

// The true scores of the k highest bounds raise the bar nearly to its end, which spares most of the others.
void Candidates::admit_most_promising(int64_t slot) {
  State& state = states_[slot];
  const int k = list(slot).size();
  drop_below_bar(slot);
  if (state.pending <= k + 4) return;
  float* values = &values_[state.start];
  const float promising = floats_.cutoff(values, state.pending, k);
  thread_local std::vector<int32_t> position_scratch;
  thread_local std::vector<float> score_scratch;
  int32_t* chosen = at_least(position_scratch, state.pending + 1);
  int count = 0;
  for (int at = 0, pending = state.pending; at < pending; ++at) {
    const bool is_chosen = values[at] >= promising;
    chosen[count] = positions_[state.start + at];
    count += is_chosen;
    values[at] = is_chosen ? -kInfinity : values[at];
  }
  float* scores = at_least(score_scratch, count);
  rescore(slot, chosen, count, scores);
  admit(slot, chosen, scores, count);
  drop_below_bar(slot);
}

void Candidates::admit_pending(int64_t slot) {
  State& state = states_[slot];
  admit(slot, &positions_[state.start], &values_[state.start], state.pending);
  state.pending = 0;
}

void Candidates::rescore(int64_t slot, const int32_t* positions, int count, float* scores) const {
  constexpr int kGroup = 64;
  const Vectors &mine = own_.side.vectors, &theirs = other_.side.vectors;
  const int32_t id = own_.ids[begin_ + slot];
  for (int first = 0; first < count; first += kGroup) {
    const int size = std::min(kGroup, count - first);
    const auto id_at = [&](int at) { return other_.ids[positions[first + std::min(at, size - 1)]]; };
    const float* starts[kGroup];
    float products[kGroup];
    for (int at = 0; at < round_up(size, 4); ++at) starts[at] = theirs.row(id_at(at));
    floats_.by(other_.measure).dots(mine.row(id), starts, size, mine.dim, products);
    for (int at = 0; at < size; ++at) {
      const int32_t other_id = id_at(at);
      scores[first + at] =
          products[at] * (mine.scale_of(id) * theirs.scale_of(other_id)) + other_.side.bias_of(other_id);
    }
  }
}

// Merges candidates with true scores into the list.
void Candidates::admit(int64_t slot, const int32_t* positions, const float* scores, int count) {
  State& state = states_[slot];
  const std::span<Key> best = list(slot);
  thread_local std::vector<Key> key_scratch;
  Key* keys = at_least(key_scratch, best.size() + count + 4);
  const Key worst = state.found == std::ssize(best) ? best.back() : INT64_MIN;
  int64_t total = state.found;
  for (int at = 0; at < count; ++at) {
    const Key key = keys[total] = make_key(scores[at], other_.ids[positions[at]]);
    if (gathering_.prefilled && key > worst && std::binary_search(best.begin(), best.end(), key, std::greater()))
      continue;
    total += key > worst;
  }
  if (total == state.found) return;
  std::copy_n(best.begin(), state.found, keys);
  state.found = keep_best(floats_, keys, total, best.size());
  std::copy_n(keys, state.found, best.begin());
  bars_[slot] = std::max(bars_[slot], proven_bar(slot));
}

// Where the slots' candidates overlap much, takes them a cache-sized window at a time, to read each from memory once.
void Candidates::rescore_pending(int64_t first, int64_t last, const std::function<void()>& checkpoint) {
  int64_t total = 0;
  for (int64_t slot = first; slot < last; ++slot) total += states_[slot].pending;
  const int64_t cached = kCacheBytes / (own_.side.vectors.dim * sizeof(float));
  const int64_t windows = std::min(divide_up(other_.size(), cached), 1 + total / (8 * (last - first)));
  const int64_t window = total > other_.size() ? divide_up(other_.size(), windows) : other_.size();

  std::vector<int32_t> done(last - first);
  for (int64_t start = 0; start < other_.size(); start += window) {
    for (int64_t slot = first; slot < last; ++slot) {
      if (slot % 32 == 0) checkpoint();
      const int64_t at = states_[slot].start + done[slot - first];
      int count = 0;
      while (done[slot - first] + count < states_[slot].pending && positions_[at + count] < start + window) ++count;
      rescore(slot, &positions_[at], count, &values_[at]);
      done[slot - first] += count;
    }
  }
}

std::vector<int32_t> Candidates::finish(int64_t first, int64_t last, const std::function<void()>& checkpoint) {
  const auto for_each_slot = [&](auto step) {
    for (int64_t slot = first; slot < last; ++slot) {
      if (slot % 32 == 0) checkpoint();
      if (!list(slot).empty()) step(slot);
    }
  };
  if (!gathering_.exact) {
    for_each_slot([&](int64_t slot) { admit_most_promising(slot); });
    rescore_pending(first, last, checkpoint);
  }
  std::vector<int32_t> unproven;
  for_each_slot([&](int64_t slot) {
    admit_pending(slot);
    const bool full = states_[slot].found == std::ssize(list(slot));
    if (!full || proven_bar(slot) < bars_[slot]) unproven.push_back(own_.ids[begin_ + slot]);
  });
  return unproven;
}

}  // namespace xlfast::cpu
