// The sweep on Hopper. A thread block keeps a panel of rows in shared memory, and one thread streams bricks of columns
// through a ring of stages. Each of four warpgroups multiplies 64 of the rows; they do not wait for each other, so
// some use the tensor cores while others look for hits.
#include "cuda/sweep.cuh"

namespace xlfast::cuda {
namespace {

constexpr int kWorkerWarps = kPanel / kPatchRows, kWgmmaThreads = (kWorkerWarps + 1) * kWarp;
constexpr int kGroupRows = 64;
constexpr int kPanelSliceBytes = kPanel * kSlice;
constexpr int kWgmmaBytes = 227 << 10;
constexpr int kAlignment = 1024;  // the swizzle is a function of the address
constexpr int kMostStages = 16;

// Shared memory holds the warps' queues, the barriers, the resident slices of the rows and then the stages.
constexpr int kBarriersAt = kWorkerWarps * Collector<false>::kQueueBytes;
constexpr int kResidentAt = kBarriersAt + kAlignment;
constexpr int kOperandBytes = kWgmmaBytes - kAlignment - kResidentAt;
static_assert(kResidentAt % kAlignment == 0 && (2 * kMostStages + 1) * 8 <= kAlignment);

// Of rows too wide to stay whole, the later slices travel with the columns.
struct Plan {
  explicit Plan(int slices)
      : resident(slices <= 10 ? slices : 6),
        stage_bytes(kBrickBytes + (resident < slices ? kPanelSliceBytes : 0)),
        stages(std::min(kMostStages, (kOperandBytes - resident * kPanelSliceBytes) / stage_bytes)) {}

  int resident, stage_bytes, stages;
};

// A place in the ring, and the shared addresses that go with it.
class Ring {
 public:
  XLFAST_INLINE Ring(const Plan& plan, uint32_t base) : plan_(plan), base_(base) {}

  XLFAST_INLINE uint32_t rows_arrived() const { return base_ + kBarriersAt + 2 * kMostStages * 8; }
  XLFAST_INLINE uint32_t filled() const { return base_ + kBarriersAt + stage_ * 16; }
  XLFAST_INLINE uint32_t emptied() const { return filled() + 8; }
  XLFAST_INLINE int parity() const { return parity_; }

  XLFAST_INLINE uint32_t columns() const { return resident_rows(plan_.resident) + stage_ * plan_.stage_bytes; }
  XLFAST_INLINE uint32_t rows(int slice) const {
    return slice < plan_.resident ? resident_rows(slice) : columns() + kBrickBytes;
  }

  XLFAST_INLINE void advance() {
    if (++stage_ < plan_.stages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

 private:
  XLFAST_INLINE uint32_t resident_rows(int slice) const { return base_ + kResidentAt + slice * kPanelSliceBytes; }

  const Plan& plan_;
  const uint32_t base_;
  int stage_ = 0, parity_ = 0;
};

XLFAST_INLINE void wait_for(uint32_t barrier, int parity) {
  while (!ptx::mbarrier_try_wait(barrier, parity)) {
  }
}

// Describes vectors of a brick to wgmma: the address, the distance between groups of 8 vectors, and the swizzle.
XLFAST_INLINE uint64_t descriptor(uint32_t address) {
  constexpr uint64_t kUnusedLeadingOffset = 1, kGroupOffset = 8 * kSlice >> 4, kSwizzle64 = 2;
  return (address & 0x3ffff) >> 4 | kUnusedLeadingOffset << 16 | kGroupOffset << 32 | kSwizzle64 << 62;
}

XLFAST_INLINE void stream_bricks(const Sweep& sweep, const Plan& plan, const Share& share, Ring ring) {
  const auto copy_rows = [&](int slice, uint32_t barrier) {
    for (int half = 0; half < kPanel / kTile; ++half) {
      ptx::cp_async_bulk(ring.rows(slice) + half * kBrickBytes, sweep.rows.brick(share.first_row / kTile + half, slice),
                         kBrickBytes, barrier);
    }
  };
  ptx::mbarrier_arrive_expect(ring.rows_arrived(), plan.resident * kPanelSliceBytes);
#pragma unroll 1
  for (int slice = 0; slice < plan.resident; ++slice) copy_rows(slice, ring.rows_arrived());

  for (int tile = share.first_tile; tile < share.end_tile; ++tile) {
#pragma unroll 1
    for (int slice = 0; slice < sweep.rows.slices; ++slice, ring.advance()) {
      const bool with_rows = slice >= plan.resident;
      wait_for(ring.emptied(), ring.parity() ^ 1);  // passes at once on the first lap
      ptx::mbarrier_arrive_expect(ring.filled(), kBrickBytes + (with_rows ? kPanelSliceBytes : 0));
      ptx::cp_async_bulk(ring.columns(), sweep.columns.brick(tile, slice), kBrickBytes, ring.filled());
      if (with_rows) copy_rows(slice, ring.filled());
    }
  }
}

// Makes the products of one tile. A stage is handed back once the products that read it are done.
XLFAST_INLINE void multiply_tile(int32_t (&sums)[64], int slices, int group_row, Ring& ring) {
  uint32_t stage_before = 0;
  ptx::pin(sums);
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice, ring.advance()) {
    wait_for(ring.filled(), ring.parity());
    __syncwarp();
    const uint32_t rows = ring.rows(slice) + group_row * kSlice, columns = ring.columns();
    ptx::wgmma_fence();
    ptx::wgmma_m64n128k32(sums, descriptor(rows), descriptor(columns), slice > 0);
    ptx::wgmma_m64n128k32(sums, descriptor(rows + 32), descriptor(columns + 32), true);
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
    if (slice > 0 && lane() == 0) ptx::mbarrier_arrive(stage_before);
    stage_before = ring.emptied();
  }
  __syncwarp();
  ptx::wgmma_wait<0>();
  ptx::pin(sums);
  if (lane() == 0) ptx::mbarrier_arrive(stage_before);
}

template <bool kSampling>
__global__ void __launch_bounds__(kWgmmaThreads, 1)
    wgmma_sweep_kernel(const __grid_constant__ Sweep sweep, const __grid_constant__ Plan plan) {
  const Share share = share_of_block(sweep, kPanel);
  if (share.first_tile == share.end_tile) return;
  uint8_t* const memory = ptx::shared_memory() + -ptx::shared_address(ptx::shared_memory()) % kAlignment;
  Ring ring(plan, ptx::shared_address(memory));
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(ring.rows_arrived(), 1);
    for (Ring each = ring; each.parity() == 0; each.advance()) {
      ptx::mbarrier_init(each.filled(), 1);
      ptx::mbarrier_init(each.emptied(), kWorkerWarps);
    }
    ptx::fence_mbarrier_init();
  }
  __syncthreads();

  // The shuffle tells the compiler that all lanes agree, so that descriptors can stay in uniform registers.
  const int warp = __shfl_sync(kAllLanes, warp_in_block(), 0);
  if (warp == kWorkerWarps) {
    if (lane() == 0) stream_bricks(sweep, plan, share, ring);
    return;
  }
  Collector<kSampling> collector(sweep, share.first_row + warp * kPatchRows, memory);
  int32_t sums[2 * kPatchValues] = {};
  wait_for(ring.rows_arrived(), 0);
  for (int tile = share.first_tile; tile < share.end_tile; ++tile) {
    collector.expect(tile);
    multiply_tile(sums, sweep.rows.slices, warp / 4 * kGroupRows, ring);
    collector.take(sums, 0, tile * kTile);
    collector.take(sums + kPatchValues, 0, tile * kTile + kPatchColumns);
  }
  collector.finish();
}

}  // namespace

bool has_wgmma(const Device& device) {
  if (device.capability != 90) return false;
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, wgmma_sweep_kernel<false>));
  return attributes.ptxVersion >= 90;  // otherwise the driver compiled it from older PTX, and it traps
}

void sweep_with_wgmma(Device& device, Sweep sweep) {
  const int row_blocks = sweep.rows.padded() / kPanel;
  sweep.pieces = pieces_for(device, sweep, row_blocks);
  launch(device, sweep.sampling ? wgmma_sweep_kernel<true> : wgmma_sweep_kernel<false>,
         {int64_t{row_blocks} * sweep.pieces, kWgmmaThreads, kWgmmaBytes}, sweep, Plan(sweep.rows.slices));
}

}  // namespace xlfast::cuda
