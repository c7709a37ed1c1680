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

// keys[r * y.count + c] scores y's vector number c for x's number first_row + r.
__global__ void __launch_bounds__(kScoreThreads, 2)
    score_kernel(Block x, int32_t first_row, int32_t rows, Block y, Key* keys) {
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
  float totals[kOwn] = {};
  for (int chunk = 0; chunk < x.dim; chunk += kDotChunk) {
    float sums[kOwn * kOwn] = {};
    for (int first = chunk; first < std::min(x.dim, chunk + kDotChunk); first += kDepth) {
      __syncthreads();
      float fetched[kVectorsPerWarp];
      const int first_vector = warp_in_block() * kVectorsPerWarp, at = first + lane();
#pragma unroll
      for (int v = 0; v < kVectorsPerWarp; ++v) fetched[v] = at < x.dim ? __ldg(starts[first_vector + v] + at) : 0.0f;
#pragma unroll
      for (int v = 0; v < kVectorsPerWarp; ++v) staged[(first_vector + v) * kStagedPitch + lane()] = fetched[v];
      __syncthreads();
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
  if (column >= y.count) return;
#pragma unroll
  for (int r = 0; r < kOwn; ++r) {
    const int32_t row = block_row + own_row + r;
    if (row < rows)
      keys[int64_t{row} * y.count + column] = scored(x, x.id(first_row + row), y, y.id(column), totals[r]);
  }
}

int32_t batch_rows(const Call& call, const Block& x, int64_t row_bytes) {
  const int64_t fitting = brute_force_bytes(call) / row_bytes;
  int32_t rows = std::clamp<int64_t>(fitting > kScoreRows ? fitting / kScoreRows * kScoreRows : fitting, 1, x.count);
  while (rows > 1 && !call.device.has_room(rows * row_bytes)) rows /= 2;
  return rows;
}

void score(Call& call, const Block& x, int32_t first_row, int32_t rows, const Block& y, Key* keys) {
  if (first_row > 0) call.device.wait();  // or an interrupt would have to wait for all the batches queued
  call.checkpoint();
  const int64_t blocks = divide_up(rows, kScoreRows) * divide_up(y.count, kScoreColumns);
  launch(call.device, score_kernel, {blocks, kScoreThreads, kScoreBytes}, x, first_row, rows, y, keys);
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
  const int32_t batch = batch_rows(call, x, (columns + pitch) * sizeof(Key));
  const Memory<Key> key_memory(call.device, int64_t{batch} * columns), finalist_memory(call.device, batch * pitch);
  Key *keys = key_memory.data(), *finalists = finalist_memory.data();

  for (int32_t first_row = 0; first_row < x.count; first_row += batch) {
    const int32_t rows = std::min(batch, x.count - first_row);
    score(call, x, first_row, rows, y, keys);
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
  const int32_t columns = y.count;
  const int segments = divide_up(columns, kRowSegment);
  const int32_t batch = batch_rows(call, x, columns * sizeof(Key) + segments * sizeof(ExponentialSum));
  const Memory<Key> key_memory(call.device, int64_t{batch} * columns);
  const Memory<ExponentialSum> part_memory(call.device, int64_t{batch} * segments);
  Key* keys = key_memory.data();
  ExponentialSum* parts = part_memory.data();

  for (int32_t first_row = 0; first_row < x.count; first_row += batch) {
    const int32_t rows = std::min(batch, x.count - first_row);
    score(call, x, first_row, rows, y, keys);
    for_each_warp(call.device, int64_t{rows} * segments, [=] __device__(int64_t item) {
      const Key* row = keys + item / segments * columns;
      const int first = item % segments * kRowSegment, end = std::min(columns, first + kRowSegment);
      float peak = -kInfinity, sum = 0;
      for (int at = first + lane(); at < end; at += kWarp) peak = fmaxf(peak, factor * score_of(row[at]));
      peak = lane_max(peak);
      for (int at = first + lane(); at < end; at += kWarp) sum += expf(factor * score_of(row[at]) - peak);
      sum = lane_sum(sum);
      if (lane() == 0) parts[item] = {sum, peak};
    });
    for_each(call.device, rows, [=] __device__(int64_t row) {
      ExponentialSum total = sums[x.id(first_row + row)];
      for (int part = 0; part < segments; ++part) total = combined(total, parts[row * segments + part]);
      sums[x.id(first_row + row)] = total;
    });
  }
}

}  // namespace xlfast::cuda
