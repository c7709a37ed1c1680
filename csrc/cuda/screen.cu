// The stages of a screened search: quantise, guess bars from a sample, sweep in phases and raise the bars after each,
// then rescore. As on the CPU, a list is exact if its last score clears its bar; guesses affect the time only.
#include <numeric>

#include "cuda/dots.cuh"
#include "cuda/packed.h"
#include "cuda/select.cuh"

namespace xlfast::cuda {
namespace {

constexpr int kPhases = 4;
constexpr int kSampleShare = 16, kLeastSampleTiles = 8;
constexpr int kLongestScreened = 512;
// A candidate whose codes were clipped has a loose bound, so a guess never rests on the best few alone.
constexpr int kSpareRanks = 2;
constexpr uint8_t kNoMaximumByte = 0x80;  // makes a maximum that is below an open bar

// Wider vectors have closer scores, and so more candidates within the screen's error.
constexpr int capacity_for(int k, int dim) { return 8 * k + std::clamp(dim + dim / 2, 128, 1536); }

// After a vector's candidates come the keys that were rescored since the last merge, and space to merge them.
constexpr int most_unmerged(int k) { return k + 2 * kWarp; }
constexpr int room_for(int k, int dim) { return capacity_for(k, dim) + most_unmerged(k) + k; }

int64_t entries_for(int64_t count, int dim, const Lists& lists) {
  if (lists.total == 0) return 0;
  const int64_t neighbours = std::min(lists.total, count * std::min(lists.longest, kLongestScreened));
  return count * room_for(0, dim) + neighbours * (room_for(1, dim) - room_for(0, dim));
}

constexpr Key least_entry(int32_t upper) { return Key{upper} << 32; }

// Steps of about the golden ratio spread any run of positions evenly over the block.
void scatter_ids(Device& device, const Block& block, int32_t* ids) {
  int64_t step = block.count * 0.6180339887 + 1;
  while (std::gcd(step, int64_t{block.count}) != 1) ++step;
  for_each(device, block.count, [=] __device__(int64_t p) { ids[p] = block.id(p * step % block.count); });
}

// Owns the arrays of a Packed.
class Lineup {
 public:
  Lineup(Device& device, const Block& block, bool stretched) {
    const int64_t count = block.count, padded = round_up(count, kPanel), seekers = block.seeks() ? padded : 0;
    const int slices = divide_up(block.dim, kSlice);
    const auto add = [&]<class T>(T*& array, int64_t size) {
      array = reinterpret_cast<T*>(memory_.emplace_back(device, size * sizeof(T)).data());
    };
    int32_t* ids;
    add(ids, count);
    scatter_ids(device, block, ids);
    packed.block = block.only(ids, count);
    packed.slices = slices;
    if (stretched) gains_ = unit_gains(device, packed.block);
    packed.gains = gains_.data();
    add(packed.codes, padded * slices * kSlice);
    add(packed.marks, padded);
    add(packed.lifts, count);
    add(packed.spreads, count);
    add(packed.rooms, seekers);
    add(packed.entries, entries_for(count, block.dim, block.lists));
    add(packed.maxima, seekers * kClasses);
    device.fill(packed.maxima, kNoMaximumByte, seekers * kClasses * sizeof(int32_t));
  }

  Packed packed;

 private:
  std::vector<Memory<uint8_t>> memory_;
  Memory<float> gains_;
};

struct Counters {
  int32_t entries[2], unproven[2];
};

// A candidate that misses this bar scores less than the last of the list.
__device__ int32_t proven_bar(const Packed& side, int32_t p, std::span<const Key> list, double unit) {
  if (list.back() == kNoKey) return kOpenBar;
  const double last = double{score_of(list.back())} * side.gain(p);
  return fmin(fmax(floor((last - side.lifts[p]) / unit) - 1, 1.0 * kOpenBar), kClosedBar - 1.0);
}

// A vector whose bar is closed gathers nothing, and is redone by brute force.
void open_rooms(Device& device, const Packed& side, const Frame* frame, int32_t* entries_taken) {
  for_each(device, side.block.count, [=] __device__(int64_t p) {
    const std::span<Key> list = side.block.lists[side.block.id(p)];
    const int k = list.size();
    if (k == 0 || k > kLongestScreened || !frame->usable) return;
    side.rooms[p] = {atomicAdd(entries_taken, room_for(k, side.block.dim)), capacity_for(k, side.block.dim), 0};
    side.marks[p].bar = proven_bar(side, p, list, frame->unit);
  });
}

// Returns a bar that the k-th score is likely to clear, given the uppers from a random share of the candidates.
__device__ int32_t guess_bar(const Key* entries, int count, int k, float seen, int32_t spread) {
  const int rank = cautious_rank(k + kSpareRanks, seen);
  if (count < rank) return kOpenBar;
  return std::max<int64_t>((cutoff(entries, count, rank, 0) >> 32) - spread, +kOpenBar);
}

void guess_from_sample(Device& device, const Packed& side, float seen, int32_t candidates) {
  for_each_warp(device, side.block.count, [=] __device__(int64_t p) {
    const int32_t known_bar = side.marks[p].bar;
    if (known_bar == kClosedBar) return;
    const Room room = side.rooms[p];
    Key* entries = side.entries + room.start;
    for (int at = lane(); at < kClasses; at += kWarp) entries[at] = least_entry(side.maxima[p * kClasses + at]) + at;
    // This leaves out the classes that met nothing, or only padding.
    const int count = keep_if(entries, kClasses, [](Key entry) { return entry >= least_entry(1 - kMostOffset); });
    const int k = side.block.lists[side.block.id(p)].size();
    const int32_t bar = std::max(known_bar, guess_bar(entries, count, k, seen, side.spreads[p]));
    // If every class has a hit, the room would overflow many times, and filling it would slow the sweep.
    const int reaching = keep_if(entries, count, [=](Key entry) { return entry >= least_entry(bar); });
    if (lane() == 0) side.marks[p].bar = reaching == kClasses && candidates > room.capacity ? kClosedBar : bar;
  });
}

void raise_bars(Device& device, const Packed& side, float seen) {
  for_each_warp(device, side.block.count, [=] __device__(int64_t p) {
    int32_t bar = side.marks[p].bar;
    if (bar == kClosedBar) return;
    Room room = side.rooms[p];
    if (room.count > room.capacity) {
      bar = kClosedBar;
    } else {
      Key* entries = side.entries + room.start;
      const int k = side.block.lists[side.block.id(p)].size();
      bar = std::max(bar, guess_bar(entries, room.count, k, seen, side.spreads[p]));
      room.count = keep_if(entries, room.count, [=](Key entry) { return entry >= least_entry(bar); });
    }
    __syncwarp();
    if (lane() == 0) {
      side.marks[p].bar = bar;
      side.rooms[p].count = room.count;
    }
  });
}

// Merges the true scores of the candidates in [least, end) into the list of the vector `id`.
XLFAST_INLINE void rescore(const Packed& own, int32_t id, const Room& room, const Block& other, Key least, Key end) {
  const std::span<Key> list = own.block.lists[id];
  const Key* entries = own.entries + room.start;
  Key* keys = own.entries + room.start + room.capacity;
  const int group = lane() / kDotLanes;
  int unmerged = 0;
  for (int first = 0; first < room.count; first += kWarp) {
    const Key entry = first + lane() < room.count ? entries[first + lane()] : end;
    const bool chosen = entry >= least && entry < end;
    const unsigned lanes = __ballot_sync(kAllLanes, chosen);
    if (chosen) keys[unmerged + rank_in(lanes)] = other.id(static_cast<int32_t>(entry));
    unmerged += __popc(lanes);
    if (first + kWarp < room.count && unmerged + kWarp <= most_unmerged(list.size())) continue;

    __syncwarp();
    for (int done = 0; done < unmerged; done += kDotsPerWarp) {
      const int32_t other_id = keys[std::min(done + group, unmerged - 1)];
      const float product = dot(own.block.row(id), other.row(other_id), other.dim);
      __syncwarp();
      if (lane() % kDotLanes == 0 && done + group < unmerged) {
        keys[done + group] = scored(own.block, id, other, other_id, product);
      }
    }
    __syncwarp();
    merge_into(list, keys, unmerged);
    unmerged = 0;
  }
}

// Returns whether the list is proven.
XLFAST_INLINE bool complete_list(const Packed& own, int32_t p, const Block& other, double unit) {
  const int32_t id = own.block.id(p), bar = own.marks[p].bar;
  const std::span<Key> list = own.block.lists[id];
  if (list.empty()) return true;
  if (bar == kClosedBar) return false;
  const Room room = own.rooms[p];
  if (room.count > room.capacity) return false;

  // The true scores of the k highest bounds raise the bar nearly to its end, which spares most of the others.
  const int k = list.size();
  Key least = room.count > k ? cutoff(own.entries + room.start, room.count, k, 2) : INT64_MIN, end = INT64_MAX;
#pragma unroll 1
  for (int round = 0; round < 2 && least < end; ++round) {
    rescore(own, id, room, other, least, end);
    end = least;
    least = least_entry(proven_bar(own, p, list, unit));
  }
  return proven_bar(own, p, list, unit) >= bar;
}

void complete_lists(Device& device, const Packed& own, const Block& other, const Frame* frame, int32_t* unproven,
                    int32_t* unproven_count) {
  for_each_warp(device, own.block.count, [=] __device__(int64_t p) {
    const bool proven = complete_list(own, p, other, frame->unit);
    if (!proven && lane() == 0) unproven[atomicAdd(unproven_count, 1)] = own.block.id(p);
  });
}

// At most this share of `count` vectors lies in `parts` of kPhases near-equal parts, made of whole `grain`s.
float share_seen(int32_t count, int grain, int parts) {
  return std::min(1.0f, static_cast<float>(parts * divide_up(divide_up(count, grain), kPhases) * grain) / count);
}

}  // namespace

int64_t screen_bytes(int64_t count, int dim, const Lists& lists) {
  constexpr int kBookkeeping = 56;
  const int64_t each = round_up(dim, kSlice) + kBookkeeping + (lists.total > 0 ? kClasses * sizeof(int32_t) : 0);
  return round_up(count, kPanel) * each + entries_for(count, dim, lists) * sizeof(Key);
}

Unproven screen(Call& call, const Block& x, const Block& y) {
  Device& device = call.device;
  const auto sweep = call.use_wgmma ? sweep_with_wgmma : sweep_with_mma;
  const Lineup rows(device, x, stretches_rows(x, y)), columns(device, y, false);
  const Packed sides[2] = {rows.packed, columns.packed};
  const Memory<Frame> frame(device, 1);
  const auto counters = Memory<Counters>::zeros(device, 1);
  const auto for_seeking_sides = [&](auto step) {
    for (int which = 0; which < 2; ++which) {
      if (sides[which].block.seeks()) step(which, sides[which], sides[1 - which]);
    }
  };

  quantise(device, sides[0], sides[1], frame.data());
  for_seeking_sides([&](int which, const Packed& own, const Packed& other) {
    const int32_t candidates = other.block.count;
    const int tiles = divide_up(candidates, kTile);
    const int sampled = std::min(tiles, std::max(tiles / kSampleShare, kLeastSampleTiles));
    open_rooms(device, own, frame.data(), counters.data()->entries + which);
    sweep(device, {.rows = own, .columns = other, .tiles = sampled, .phase = 0, .phases = 1, .sampling = true});
    guess_from_sample(device, own, std::min(1.0f, static_cast<float>(sampled * kTile) / candidates), candidates);
  });

  const int tiles = divide_up(y.count, kTile);
  for (int phase = 0; phase < kPhases; ++phase) {
    sweep(device, {sides[0], sides[1], tiles, phase, kPhases, false});
    if (phase == kPhases - 1) break;
    for_seeking_sides([&](int which, const Packed& own, const Packed& other) {
      raise_bars(device, own, share_seen(other.block.count, which == 0 ? kTile : kPanel, phase + 1));
    });
  }

  Unproven unproven = {};
  for_seeking_sides([&](int which, const Packed& own, const Packed& other) {
    unproven.ids[which] = Memory<int32_t>(device, own.block.count);
    complete_lists(device, own, other.block, frame.data(), unproven.ids[which].data(),
                   counters.data()->unproven + which);
  });
  std::copy_n(counters.read().unproven, 2, unproven.counts);
  return unproven;
}

}  // namespace xlfast::cuda
