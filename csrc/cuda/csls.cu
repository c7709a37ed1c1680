// As on the CPU, plain lists prove most corrected lists at once. The vectors left in doubt meet all candidates again.
#include "cuda/csls.h"
#include "cuda/select.cuh"
#include "ops/plain_lists.h"

namespace xlfast::cuda {
namespace {

struct Plain {
  int64_t count;
  Lists lists;
  float *bias, *ceiling;
};

ListMemory plain_lists(Device& device, const Lists& wanted, int64_t count, int64_t candidates, int neighbourhood) {
  const int spare = spare_neighbours(candidates);
  if (!wanted.starts) return {device, count, plain_length(wanted.longest, neighbourhood, spare, candidates)};
  Memory<int32_t> memory(device, count);
  int32_t* lengths = memory.data();
  for_each(device, count, [=] __device__(int64_t i) {
    lengths[i] = plain_length(wanted.lengths[i], neighbourhood, spare, candidates);
  });
  return {device, count, std::move(memory)};
}

void summarise(Device& device, const Plain& plain, int64_t candidates, int neighbourhood, Neighbourhoods out) {
  for_each(device, plain.count, [=] __device__(int64_t i) {
    const PlainSummary summary = summarise_plain(plain.lists[i], neighbourhood, candidates);
    plain.bias[i] = summary.bias;
    plain.ceiling[i] = summary.ceiling;
    if (out.mean) out.mean[i] = summary.mean;
    if (out.best) out.best[i] = summary.best;
  });
}

void summarise_uncorrected(Device& device, const Lists& lists, int64_t count, Neighbourhoods out) {
  for_each(device, count, [=] __device__(int64_t i) {
    if (out.mean) out.mean[i] = 0;
    if (out.best) out.best[i] = lists[i].empty() ? 0 : score_of(lists[i].front());
  });
}

// Calls visit(i, corrected key of j) for each i that the vector j of `other` lists, and that does not list j.
template <class Visit>
XLFAST_INLINE void for_admired(const Plain& own, const Plain& other, int32_t j, Visit visit) {
  const std::span<const Key> list = other.lists[j];
  for (size_t at = lane(); at < list.size(); at += kWarp) {
    const int32_t i = index_of(list[at]);
    const float score = score_of(list[at]);
    if (make_key(score, j) < own.lists[i].back()) visit(i, make_key(score + other.bias[j], j));
  }
}

// Fills `corrected` from the pairs that either side has listed.
void rank_known_pairs(Device& device, const Plain& own, const Plain& other, const Lists& corrected) {
  const auto size_memory = Memory<int32_t>::zeros(device, own.count);
  const auto start_memory = Memory<int64_t>::zeros(device, own.count + 1);
  const Memory<Key> key_memory(device, own.lists.total + other.lists.total);
  int32_t* sizes = size_memory.data();
  int64_t *starts = start_memory.data(), *taken = starts + own.count;
  Key* keys = key_memory.data();

  for_each_warp(device, other.count, [=] __device__(int64_t j) {
    for_admired(own, other, j, [=](int32_t i, Key) { atomicAdd(sizes + i, 1); });
  });
  for_each(device, own.count, [=] __device__(int64_t i) {
    const int32_t listed = own.lists[i].size();
    starts[i] = atomic_add(taken, listed + sizes[i]);
    sizes[i] = listed;
  });
  for_each_warp(device, other.count, [=] __device__(int64_t j) {
    for_admired(own, other, j, [=](int32_t i, Key key) { keys[starts[i] + atomicAdd(sizes + i, 1)] = key; });
  });
  for_each_warp(device, own.count, [=] __device__(int64_t i) {
    const std::span<const Key> list = own.lists[i];
    Key* known = keys + starts[i];
    for (size_t at = lane(); at < list.size(); at += kWarp) {
      known[at] = make_key(score_of(list[at]) + other.bias[index_of(list[at])], index_of(list[at]));
    }
    __syncwarp();
    keep_best(known, sizes[i], corrected[i]);
  });
}

// Stands in for sorting the candidates by bias. They fall into buckets, of rising bias.
constexpr int kBuckets = 512;
struct Buckets {
  float bias_up_to[kBuckets];  // the highest bias in this bucket and those before
  float reach_from[kBuckets];  // the highest ceiling + bias in this bucket and those after
};

XLFAST_INLINE int32_t ordered(float value) { return order_bits(std::bit_cast<int32_t>(value)); }
XLFAST_INLINE float from_ordered(int32_t bits) { return std::bit_cast<float>(order_bits(bits)); }

struct BucketMaxima {
  int32_t bias[kBuckets], reach[kBuckets], highest, negated_lowest;
};

__global__ void __launch_bounds__(kBuckets) bucket_kernel(Plain plain, Buckets* out) {
  BucketMaxima& maxima = *reinterpret_cast<BucketMaxima*>(ptx::shared_memory());
  const int own = threadIdx.x;
  const int32_t nothing = ordered(-kInfinity);
  maxima.bias[own] = maxima.reach[own] = nothing;
  if (own == 0) maxima.highest = maxima.negated_lowest = nothing;
  __syncthreads();

  // Any assignment to buckets is sound, so a sample's range will do.
  const float sampled = plain.bias[own * plain.count / kBuckets];
  atomicMax(&maxima.highest, ordered(sampled));
  atomicMax(&maxima.negated_lowest, ordered(-sampled));
  __syncthreads();
  const float lowest = -from_ordered(maxima.negated_lowest), range = from_ordered(maxima.highest) - lowest;
  const float density = range > 1e-30f ? kBuckets / (1.5f * range) : 0.0f;
#pragma unroll 4
  for (int64_t j = own; j < plain.count; j += kBuckets) {
    const float bias = __ldg(plain.bias + j), ceiling = __ldg(plain.ceiling + j);
    const int bucket = fminf(fmaxf((bias - lowest) * density + kBuckets / 6, 0.0f), kBuckets - 1.0f);
    atomicMax(maxima.bias + bucket, ordered(bias));
    atomicMax(maxima.reach + bucket, ordered(ceiling + bias));
  }
  __syncthreads();

  int32_t bias = nothing, reach = nothing;
  for (int bucket = 0; bucket <= own; ++bucket) bias = std::max(bias, maxima.bias[bucket]);
  for (int bucket = own; bucket < kBuckets; ++bucket) reach = std::max(reach, maxima.reach[bucket]);
  out->bias_up_to[own] = from_ordered(bias);
  out->reach_from[own] = from_ordered(reach);
}

// Flags each vector whose list an unlisted pair could still enter: both ceilings must allow it. Float addition is
// monotonic, so no margin is needed.
void find_doubts(Device& device, const Plain& own, const Plain& other, const Lists& corrected, uint8_t* doubtful,
                 int32_t* doubts) {
  const Memory<Buckets> memory(device, 1);
  Buckets* buckets = memory.data();
  launch(device, bucket_kernel, {1, kBuckets, sizeof(BucketMaxima)}, other, buckets);
  for_each(device, own.count, [=] __device__(int64_t i) {
    const float bar = score_of(corrected[i].back()), ceiling = own.ceiling[i];
    int first = 0;
    for (int end = kBuckets; first < end;) {
      const int middle = (first + end) / 2;
      ceiling + buckets->bias_up_to[middle] >= bar ? end = middle : first = middle + 1;
    }
    doubtful[i] = first < kBuckets && buckets->reach_from[first] >= bar;
    if (doubtful[i]) atomicAdd(doubts, 1);
  });
}

struct Doubts {
  int32_t counts[2];
};

}  // namespace

void corrected_search(Call& call, Side x, Side y, int neighbourhood, Neighbourhoods of_x, Neighbourhoods of_y) {
  Device& device = call.device;
  const int64_t n = x.table.vectors.count, m = y.table.vectors.count;
  if (neighbourhood == 0) {
    search(call, x, y);
    summarise_uncorrected(device, x.lists, n, of_x);
    summarise_uncorrected(device, y.lists, m, of_y);
    return;
  }
  const ListMemory x_lists = plain_lists(device, x.lists, n, m, neighbourhood);
  const ListMemory y_lists = plain_lists(device, y.lists, m, n, neighbourhood);
  const Memory<float> biases(device, n + m), ceilings(device, n + m);
  const Plain plain[2] = {{n, x_lists.lists(), biases.data(), ceilings.data()},
                          {m, y_lists.lists(), biases.data() + n, ceilings.data() + n}};
  search(call, {x.table, nullptr, plain[0].lists}, {y.table, nullptr, plain[1].lists});
  summarise(device, plain[0], m, neighbourhood, of_x);
  summarise(device, plain[1], n, neighbourhood, of_y);
  x.bias = plain[0].bias;
  y.bias = plain[1].bias;

  const Side* sides[2] = {&x, &y};
  const Memory<uint8_t> doubtful[2] = {{device, n}, {device, m}};
  const auto counters = Memory<Doubts>::zeros(device, 1);
  for (int side = 0; side < 2; ++side) {
    const Lists& corrected = sides[side]->lists;
    if (corrected.total == 0) continue;
    rank_known_pairs(device, plain[side], plain[1 - side], corrected);
    find_doubts(device, plain[side], plain[1 - side], corrected, doubtful[side].data(), counters.data()->counts + side);
  }
  const Doubts doubts = counters.read();
  if (doubts.counts[0] * m + doubts.counts[1] * n > n * m) return search(call, x, y);
  for (int side = 0; side < 2; ++side) {
    const Side &own = *sides[side], &other = *sides[1 - side];
    if (doubts.counts[side] > 0) {
      search(call, {own.table, nullptr, own.lists, doubtful[side].data()}, {other.table, other.bias});
    }
  }
}

}  // namespace xlfast::cuda
