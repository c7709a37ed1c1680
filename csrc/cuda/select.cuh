// Selection and sorting of distinct keys in global memory, by one warp. All lanes pass the same arguments. Each
// function expects earlier writes to be visible to the whole warp, and leaves its own so.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/search.h"

namespace xlfast::cuda {

// Returns a key that `rank` of the keys reach, and at most `tolerance` more. Requires rank <= count.
__device__ inline Key cutoff(const Key* keys, int count, int rank, int tolerance) {
  int32_t highest = INT32_MIN, inverted_lowest = INT32_MIN;
  for (int at = lane(); at < count; at += kWarp) {
    const int32_t upper_half = keys[at] >> 32;
    highest = std::max(highest, upper_half);
    inverted_lowest = std::max(inverted_lowest, ~upper_half);
  }
  Key low = Key{~integer_max(inverted_lowest)} << 32, high = Key{integer_max(highest)} << 32 | UINT32_MAX;
  for (int reaching_low = count; reaching_low > rank + tolerance && low < high;) {
    const Key middle = high - static_cast<Key>((static_cast<uint64_t>(high) - static_cast<uint64_t>(low)) / 2);
    int reaching = 0;
    for (int at = lane(); at < count; at += kWarp) reaching += keys[at] >= middle;
    reaching = integer_sum(reaching);
    if (reaching >= rank) {
      low = middle;
      reaching_low = reaching;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// Moves the keys that pass to the start, and returns how many they are.
template <class Passes>
XLFAST_INLINE int keep_if(Key* keys, int count, Passes passes) {
  int kept = 0;
  for (int first = 0; first < count; first += kWarp) {
    const bool present = first + lane() < count;
    const Key key = present ? keys[first + lane()] : kNoKey;
    const bool keep = present && passes(key);
    __syncwarp();
    const unsigned keeping = __ballot_sync(kAllLanes, keep);
    if (keep) keys[kept + rank_in(keeping)] = key;
    kept += __popc(keeping);
  }
  __syncwarp();
  return kept;
}

// A bitonic sort, by one warp or by a whole block of kThreads. All its comparisons point one way, so absent values act
// as the last.
template <int kThreads, class T, class Precedes>
__device__ inline void sort_in_place(T* values, int count, Precedes precedes) {
  for (int64_t run = 1; run < count; run *= 2) {
    for (int64_t distance = run; distance > 0; distance /= 2) {
      for (int64_t pair = threadIdx.x % kThreads;; pair += kThreads) {
        const int64_t first = pair + (pair & -distance);
        if (first >= count) break;
        const int64_t second = first ^ (distance == run ? 2 * run - 1 : distance);
        if (second >= count) continue;
        const T a = values[first], b = values[second];
        if (precedes(b, a)) {
          values[first] = b;
          values[second] = a;
        }
      }
      kThreads == kWarp ? __syncwarp() : __syncthreads();
    }
  }
}

// Writes the greatest keys to `best`, in order, as far as they go. Overwrites `keys`.
__device__ inline void keep_best(Key* keys, int count, std::span<Key> best) {
  constexpr int kMostToRank = 128;
  const int wanted = best.size();
  if (count - wanted > kWarp) {
    const Key least = cutoff(keys, count, wanted, kWarp / 2);
    count = keep_if(keys, count, [=](Key key) { return key >= least; });
  }
  if (count > kMostToRank) {
    sort_in_place<kWarp>(keys, count, [](Key a, Key b) { return a > b; });
    for (int at = lane(); at < std::min(count, wanted); at += kWarp) best[at] = keys[at];
  } else {
    for (int at = lane(); at < count; at += kWarp) {
      const Key key = keys[at];
      int rank = 0;
      for (int other = 0; other < count; ++other) rank += keys[other] > key;
      if (rank < wanted) best[rank] = key;
    }
  }
  __syncwarp();
}

// How many keys of a sorted list exceed `key`.
XLFAST_INLINE int keys_above(std::span<const Key> list, Key key) {
  int low = 0;
  for (int high = list.size(); low < high;) {
    const int middle = low + (high - low) / 2;
    list[middle] > key ? low = middle + 1 : high = middle;
  }
  return low;
}

// Merges keys into a list that may already hold some of them. `keys` needs room for the list after its own end.
__device__ inline void merge_into(std::span<Key> list, Key* keys, int count) {
  const int found = keys_above(list, kNoKey);
  if (found > 0) {
    const Key last = list.back();
    count = keep_if(keys, count, [=](Key key) { return key > last && list[keys_above(list, key)] != key; });
    if (count == 0) return;
    for (int at = lane(); at < found; at += kWarp) keys[count + at] = list[at];
  }
  __syncwarp();
  keep_best(keys, count + found, list);
}

}  // namespace xlfast::cuda
