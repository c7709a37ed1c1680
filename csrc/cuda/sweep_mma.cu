// The sweep on mma.sync, for every GPU from sm_75 on. A thread block takes a tile of rows past its columns, and each
// of its 8 warps makes 32 x 64 of a tile's products.
#include "cuda/sweep.cuh"

namespace xlfast::cuda {
namespace {

constexpr int kMmaWarps = 8, kMmaThreads = kMmaWarps * kWarp;
constexpr int kWarpRows = 2 * kPatchRows;
// A third stage would leave sm_86 and sm_89 no room for a second thread block, which hides the search for hits.
constexpr int kStages = 2, kStageBytes = 2 * kBrickBytes;  // a brick of rows, then one of columns
constexpr int kMmaBytes = kStages * kStageBytes + kMmaWarps * Collector<false>::kQueueBytes;
static_assert(kMmaBytes <= 64 << 10, "sm_75 has no more");

XLFAST_INLINE void copy_brick(uint8_t* destination, const uint8_t* brick) {
#pragma unroll
  for (int first = 0; first < kBrickBytes; first += 16 * kMmaThreads) {
    const int at = first + 16 * threadIdx.x;
    if (ptx::has_sm80()) {
      ptx::cp_async_16(ptx::shared_address(destination + at), brick + at);
    } else {
      *reinterpret_cast<int4*>(destination + at) = __ldg(reinterpret_cast<const int4*>(brick + at));
    }
  }
}

// 16 rows by 8 columns, over 32 dimensions. `a` is rows 0-7 and 8-15 of the first 16 dimensions, then of the rest.
XLFAST_INLINE void multiply(int32_t* sums, const uint32_t* a, const uint32_t* b) {
  if (ptx::has_sm80()) return ptx::mma_m16n8k32(sums, a, b);
#pragma unroll
  for (int part = 0; part < 4; ++part) ptx::mma_m8n8k16(sums + part % 2 * 2, a[part], b[part / 2]);
}

XLFAST_INLINE void multiply_slice(int32_t (&sums)[2][kPatchValues], uint32_t stage, int warp_row, int warp_column) {
#pragma unroll
  for (int byte = 0; byte < kSlice; byte += 32) {
    uint32_t rows[2][4];
#pragma unroll
    for (int patch = 0; patch < 2; ++patch) {
      const int row = warp_row + patch * kPatchRows + lane() % 16;
      ptx::ldmatrix_x4(rows[patch], stage + brick_offset(row, byte + lane() / 16 * 16));
    }
#pragma unroll
    for (int first = 0; first < kPatchColumns; first += 16) {
      uint32_t columns[4];  // two for each 8 columns
      const int column = warp_column + first + lane() / 16 * 8 + lane() % 8;
      ptx::ldmatrix_x4(columns, stage + kBrickBytes + brick_offset(column, byte + lane() / 8 % 2 * 16));
#pragma unroll
      for (int patch = 0; patch < 2; ++patch) {
        multiply(sums[patch] + first / 2, rows[patch], columns);
        multiply(sums[patch] + first / 2 + 4, rows[patch], columns + 2);
      }
    }
  }
}

template <bool kSampling>
__global__ void __launch_bounds__(kMmaThreads, 2) mma_sweep_kernel(const __grid_constant__ Sweep sweep) {
  const Share share = share_of_block(sweep, kTile);
  const int slices = sweep.rows.slices;
  const int warp_row = warp_in_block() / 2 * kWarpRows, warp_column = warp_in_block() % 2 * kPatchColumns;
  uint8_t* const stages = ptx::shared_memory();
  Collector<kSampling> collector(sweep, share.first_row + warp_row, stages + kStages * kStageBytes);

  int next_tile = share.first_tile, next_slice = 0;
  const auto fetch_into = [&](int stage) {
    if (next_tile < share.end_tile) {
      copy_brick(stages + stage * kStageBytes, sweep.rows.brick(share.first_row / kTile, next_slice));
      copy_brick(stages + stage * kStageBytes + kBrickBytes, sweep.columns.brick(next_tile, next_slice));
    }
    if (ptx::has_sm80()) ptx::cp_async_commit();  // even if empty, so that the count of groups holds to the end
    if (++next_slice == slices) {
      next_slice = 0;
      ++next_tile;
    }
  };
  for (int stage = 0; stage < kStages - 1; ++stage) fetch_into(stage);

  int stage = 0;
  for (int tile = share.first_tile; tile < share.end_tile; ++tile) {
    collector.expect(tile);
    int32_t sums[2][kPatchValues] = {};
#pragma unroll 1
    for (int slice = 0; slice < slices; ++slice) {
      if (ptx::has_sm80()) ptx::cp_async_wait<kStages - 2>();
      __syncthreads();  // this stage is whole, and no warp still reads the one before
      fetch_into(stage == 0 ? kStages - 1 : stage - 1);
      multiply_slice(sums, ptx::shared_address(stages + stage * kStageBytes), warp_row, warp_column);
      stage = stage == kStages - 1 ? 0 : stage + 1;
    }
    collector.take(sums[0], 0, tile * kTile + warp_column);
    collector.take(sums[1], kPatchRows, tile * kTile + warp_column);
  }
  collector.finish();
}

}  // namespace

void sweep_with_mma(Device& device, Sweep sweep) {
  const int row_blocks = divide_up(sweep.rows.block.count, kTile);
  sweep.pieces = pieces_for(device, sweep, row_blocks);
  launch(device, sweep.sampling ? mma_sweep_kernel<true> : mma_sweep_kernel<false>,
         {int64_t{row_blocks} * sweep.pieces, kMmaThreads, kMmaBytes}, sweep);
}

}  // namespace xlfast::cuda
