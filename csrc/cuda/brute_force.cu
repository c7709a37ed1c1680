// Every float32 score of a batch of rows, and what is made of them: lists, and sums of exponentials.
#include "cuda/block.h"
#include "cuda/dots.cuh"
#include "cuda/select.cuh"

namespace xlfast::cuda {
namespace {

// Each 8 threads, one for each lane of the summation order, share 8 x 8 products.
constexpr int kScoreRows = 32, kScoreColumns = 64, kOwn = 8, kScoreThreads = kScoreRows * kScoreColumns / kOwn;
constexpr int kDepth = 32, kStagedPitch = kDepth + kDotLanes;  // the four groups of a warp read different banks
constexpr int kVectorsPerWarp = (kScoreRows + kScoreColumns) / (kScoreThreads / kWarp);
constexpr int kScoreBytes = (kScoreRows + kScoreColumns) * (kStagedPitch * sizeof(float) + sizeof(float*));
static_assert(kDotChunk % kDepth == 0 && kDepth == kWarp && kOwn == kDotLanes);

// A warp reduces this many of a row's scores, so that even a single row keeps many warps busy.
constexpr int kRowSegment = 1024;

// Adds each lane's sums to those of the lane kDistance away. Of each two sums, a lane keeps one and sends the other.
template <int kDistance>
XLFAST_INLINE void fold(float (&sums)[kOwn * kOwn]) {
  const bool upper = lane() & kDistance;
#pragma unroll
  for (int at = 0; at < kOwn * kOwn; at += 2 * kDistance) {
    const float low = sums[at], high = sums[at + kDistance];
    sums[at] = (upper ? high : low) + __shfl_xor_sync(kAllLanes, upper ? low : high, kDistance);
  }
}

// The two things to do with a score. A whole warp calls with one row and 32 columns, of which some may be past the end.
struct WriteKeys {
  XLFAST_INLINE void operator()(int64_t row, int32_t column, int32_t columns, Key key) const {
    if (column < columns) keys[row * columns + column] = key;
  }

  Key* keys;
};

// The sum of the exponentials of 32 columns, as sum * exp(peak).
struct alignas(8) PartialSum {
  float sum, peak;
};

struct SumExponentials {
  XLFAST_INLINE void operator()(int64_t row, int32_t column, int32_t columns, Key key) const {
    const float exponent = column < columns ? factor * score_of(key) : -kInfinity;
    const float peak = lane_max(exponent), sum = lane_sum(expf(exponent - peak));
    if (lane() == 0) parts[row * divide_up(columns, kWarp) + column / kWarp] = {sum, peak};
  }

  float factor;
  PartialSum* parts;
};

// Calls take(r, c, y.count, key) with the score of y's vector number c for x's number first_row + r.
template <class Take>
__global__ void __launch_bounds__(kScoreThreads, 2)
    score_kernel(Block x, int32_t first_row, int32_t rows, Block y, Take take) {
  const int row_blocks = divide_up(rows, kScoreRows);
  const int32_t block_row = blockIdx.x % row_blocks * kScoreRows,
                block_column = blockIdx.x / row_blocks * kScoreColumns;
  const float** starts = reinterpret_cast<const float**>(ptx::shared_memory());
  float* staged = reinterpret_cast<float*>(starts + kScoreRows + kScoreColumns);
  if (const int vector = threadIdx.x; vector < kScoreRows) {
    starts[vector] = x.row(x.id(first_row + std::min(block_row + vector, rows - 1)));
  } else if (vector < kScoreRows + kScoreColumns) {
    starts[vector] = y.row(y.id(std::min(block_column + vector - kScoreRows, y.count - 1)));
  }

  // A group's columns are kDotsPerWarp apart.
  const int own_row = warp_in_block() / 2 * kOwn, own_column = warp_in_block() % 2 * kWarp + lane() / kDotLanes;
  const int dot_lane = lane() % kDotLanes;
  const int first_vector = warp_in_block() * kVectorsPerWarp;
  float fetched[kVectorsPerWarp];
  const auto fetch = [&](int at) {
#pragma unroll
    for (int v = 0; v < kVectorsPerWarp; ++v) fetched[v] = at < x.dim ? __ldg(starts[first_vector + v] + at) : 0.0f;
  };
  __syncthreads();
  fetch(lane());

  float totals[kOwn] = {};
  for (int chunk = 0; chunk < x.dim; chunk += kDotChunk) {
    float sums[kOwn * kOwn] = {};
    for (int first = chunk; first < std::min(x.dim, chunk + kDotChunk); first += kDepth) {
      __syncthreads();
#pragma unroll
      for (int v = 0; v < kVectorsPerWarp; ++v) staged[(first_vector + v) * kStagedPitch + lane()] = fetched[v];
      __syncthreads();
      fetch(first + kDepth + lane());  // in flight while this round multiplies
#pragma unroll 1
      for (int step = dot_lane; step < kDepth; step += kDotLanes) {
        float right[kOwn];
#pragma unroll
        for (int c = 0; c < kOwn; ++c)
          right[c] = staged[(kScoreRows + own_column + c * kDotsPerWarp) * kStagedPitch + step];
#pragma unroll
        for (int r = 0; r < kOwn; ++r) {
          const float left = staged[(own_row + r) * kStagedPitch + step];
#pragma unroll
          for (int c = 0; c < kOwn; ++c) sums[r * kOwn + c] = fmaf(left, right[c], sums[r * kOwn + c]);
        }
      }
    }
    fold<1>(sums);
    fold<2>(sums);
    fold<4>(sums);
#pragma unroll
    for (int r = 0; r < kOwn; ++r) totals[r] += sums[r * kOwn];  // of the group's column number dot_lane
  }

  const int32_t column = block_column + own_column + dot_lane * kDotsPerWarp;
  if (column / kWarp * kWarp >= y.count) return;
  const int32_t column_id = y.id(std::min(column, y.count - 1));
#pragma unroll
  for (int r = 0; r < kOwn; ++r) {
    const int32_t row = block_row + own_row + r;
    if (row < rows) take(row, column, y.count, scored(x, x.id(first_row + row), y, column_id, totals[r]));
  }
}

int32_t batch_rows(const Call& call, const Block& x, const Block& y, int64_t row_bytes) {
  // A kernel cannot be interrupted, and a GPU that drives a display ends one that runs for seconds.
  constexpr int64_t kMostMultiplies = int64_t{1} << 38;
  const int64_t fitting = std::min(brute_force_bytes(call) / row_bytes, kMostMultiplies / y.count / y.dim);
  int32_t rows = std::clamp<int64_t>(fitting > kScoreRows ? fitting / kScoreRows * kScoreRows : fitting, 1, x.count);
  while (rows > 1 && !call.device.has_room(rows * row_bytes)) rows /= 2;
  return rows;
}

template <class Take>
void score(Call& call, const Block& x, int32_t first_row, int32_t rows, const Block& y, Take take) {
  if (first_row > 0) call.device.wait();  // or an interrupt would have to wait for all the batches queued
  call.checkpoint();
  const int64_t blocks = divide_up(rows, kScoreRows) * divide_up(y.count, kScoreColumns);
  launch(call.device, score_kernel<Take>, {blocks, kScoreThreads, kScoreBytes}, x, first_row, rows, y, take);
}

__device__ ExponentialSum combined(ExponentialSum a, ExponentialSum b) {
  if (a.sum == 0) return b;
  const double peak = fmaxf(a.peak, b.peak);
  return {a.sum * exp(a.peak - peak) + b.sum * exp(b.peak - peak), static_cast<float>(peak)};
}

}  // namespace

int64_t brute_force_bytes(const Call& call) { return std::min<int64_t>(call.scratch_bytes / 2, 512 << 20); }

void brute_force(Call& call, const Block& x, const Block& y) {
  if (x.count == 0 || !x.seeks()) return;
  const int32_t columns = y.count, longest = x.lists.longest;
  const int32_t segment = std::clamp<int64_t>(8 * int64_t{longest}, kRowSegment, kMostBlockRows);
  const int segments = divide_up(columns, segment);
  const int64_t pitch = int64_t{segments} * std::min(longest, segment) + longest;
  const int32_t batch = batch_rows(call, x, y, (columns + pitch) * sizeof(Key));
  const Memory<Key> key_memory(call.device, int64_t{batch} * columns), finalist_memory(call.device, batch * pitch);
  Key *keys = key_memory.data(), *finalists = finalist_memory.data();

  for (int32_t first_row = 0; first_row < x.count; first_row += batch) {
    const int32_t rows = std::min(batch, x.count - first_row);
    score(call, x, first_row, rows, y, WriteKeys{keys});
    for_each_warp(call.device, int64_t{rows} * segments, [=] __device__(int64_t item) {
      const int64_t row = item / segments, part = item % segments;
      const size_t each = std::min<size_t>(x.lists[x.id(first_row + row)].size(), segment);
      if (each == 0) return;
      keep_best(keys + row * columns + part * segment, std::min<int64_t>(segment, columns - part * segment),
                {finalists + row * pitch + part * each, each});
    });
    for_each_warp(call.device, rows, [=] __device__(int64_t row) {
      const std::span<Key> list = x.lists[x.id(first_row + row)];
      const int each = std::min<size_t>(list.size(), segment), whole = segments - 1;
      if (each > 0) merge_into(list, finalists + row * pitch, whole * each + std::min(each, columns - whole * segment));
    });
  }
}

void add_exponentials(Call& call, const Block& x, const Block& y, float factor, ExponentialSum* sums) {
  const int parts_in_row = divide_up(y.count, kWarp);
  const int32_t batch = batch_rows(call, x, y, parts_in_row * sizeof(PartialSum));
  const Memory<PartialSum> part_memory(call.device, int64_t{batch} * parts_in_row);
  PartialSum* all_parts = part_memory.data();

  for (int32_t first_row = 0; first_row < x.count; first_row += batch) {
    const int32_t rows = std::min(batch, x.count - first_row);
    score(call, x, first_row, rows, y, SumExponentials{factor, all_parts});
    for_each_warp(call.device, rows, [=] __device__(int64_t row) {
      const PartialSum* parts = all_parts + row * parts_in_row;
      float peak = -kInfinity;
      for (int at = lane(); at < parts_in_row; at += kWarp) peak = fmaxf(peak, parts[at].peak);
      peak = lane_max(peak);
      double sum = 0;
      for (int at = lane(); at < parts_in_row; at += kWarp) sum += parts[at].sum * expf(parts[at].peak - peak);
      sum = lane_sum(sum);
      ExponentialSum& total = sums[x.id(first_row + row)];
      if (lane() == 0) total = combined(total, {sum, peak});
    });
  }
}

}  // namespace xlfast::cuda
