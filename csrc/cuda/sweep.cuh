// What the two sweep kernels share: which tiles a thread block takes, and what a warp does with its products.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/packed.h"

namespace xlfast::cuda {

// Cuts each panel's columns into pieces that stay in the L2 cache, and that are enough to fill the GPU.
inline int pieces_for(const Device& device, const Sweep& sweep, int row_blocks) {
  constexpr int kMostTiles = 64, kLeastTiles = 4, kWaves = 3;
  const int tiles = divide_up(sweep.tiles, sweep.phases);
  const int to_fill = std::min(std::max(1, kWaves * device.multiprocessors / row_blocks), tiles / kLeastTiles);
  return std::max<int>(divide_up(tiles, kMostTiles), to_fill);
}

struct Share {
  int32_t first_row;
  int first_tile, end_tile;
};

// Thread blocks that run together take the same piece, so that they read the same columns.
XLFAST_INLINE Share share_of_block(const Sweep& sweep, int block_rows) {
  const int row_blocks = gridDim.x / sweep.pieces, first_row = blockIdx.x % row_blocks * block_rows;
  const int part = (first_row / kPanel + sweep.phase) % sweep.phases;
  const int piece = part * sweep.pieces + blockIdx.x / row_blocks, pieces = sweep.phases * sweep.pieces;
  return {first_row, sweep.tiles * piece / pieces, sweep.tiles * (piece + 1) / pieces};
}

// A patch is 16 rows by 64 columns of products, as tensor cores leave them: a lane's value number v is that of
// row lane / 4 + 8 (v / 2 % 2) and column 8 (v / 4) + 2 (lane % 4) + v % 2.
inline constexpr int kPatchRows = 16, kPatchColumns = 64, kPatchValues = 32;

// Registers cannot be indexed at run time, so this selects among them.
template <int kCount>
XLFAST_INLINE int32_t pick(const int32_t* values, int index) {
  if constexpr (kCount == 1) {
    return values[0];
  } else {
    const int32_t low = pick<kCount / 2>(values, index), high = pick<kCount / 2>(values + kCount / 2, index);
    return index & kCount / 2 ? high : low;
  }
}

// The marks of the two neighbouring columns that a lane holds in each 8.
struct alignas(16) MarkPair {
  Mark marks[2];
};

XLFAST_INLINE MarkPair load_marks(const Mark* marks) {
  const int4 words = __ldg(reinterpret_cast<const int4*>(marks));
  return {{{words.x, words.y}, {words.z, words.w}}};
}

struct alignas(8) Hit {
  int32_t product;
  int32_t place;  // column * 32 + row, with rows counted from the warp's first
};

// Takes the patches of one warp, which lie in 32 rows. Hits wait in shared memory until each lane can deliver one,
// so that the trips to global memory overlap.
template <bool kSampling>
class Collector {
 public:
  static constexpr int kQueueBytes = 2 * kWarp * sizeof(Hit);

  XLFAST_INLINE Collector(const Sweep& sweep, int32_t first_row, uint8_t* queues)
      : sweep_(sweep), first_row_(first_row), queue_(reinterpret_cast<Hit*>(queues + warp_in_block() * kQueueBytes)) {}

  // Fetches the tile's marks while its products are made.
  XLFAST_INLINE void expect(int tile) const { ptx::prefetch(sweep_.columns.marks + tile * kTile + 4 * lane()); }

  XLFAST_INLINE void take(const int32_t* products, int patch_row, int32_t patch_column) {
    const int row = patch_row + lane() / 4;
    const int32_t column = patch_column + lane() % 4 * 2;
    if constexpr (kSampling) {
      raise_maxima(products, row, column);
    } else {
      enqueue(products, find_hits(products, row, column), column * kWarp + row);
    }
  }

  XLFAST_INLINE void finish() const {
    __syncwarp();
    if (lane() < waiting_) deliver(queue_[lane()]);
  }

 private:
  XLFAST_INLINE void raise_maxima(const int32_t* products, int row, int32_t column) const {
    int32_t best[2] = {INT32_MIN, INT32_MIN};
#pragma unroll
    for (int quad = 0; quad < kPatchValues; quad += 4) {
      const MarkPair columns = load_marks(sweep_.columns.marks + column + 2 * quad);
#pragma unroll
      for (int v = 0; v < 4; ++v) best[v / 2] = std::max(best[v / 2], products[quad + v] + columns.marks[v % 2].offset);
    }
    const int of_class = (column / kPatchColumns * 4 + lane() % 4) % kClasses;
    int32_t* maxima = sweep_.rows.maxima + (first_row_ + row) * kClasses + of_class;
    atomicMax(maxima, best[0]);
    atomicMax(maxima + 8 * kClasses, best[1]);
  }

  // Bit v says that value v reaches its row's bar or its column's. It has no branch, so that loads can run ahead.
  XLFAST_INLINE uint32_t find_hits(const int32_t* products, int row, int32_t column) const {
    const Mark rows[2] = {sweep_.rows.marks[first_row_ + row], sweep_.rows.marks[first_row_ + row + 8]};
    uint32_t misses = 0;
#pragma unroll
    for (int quad = kPatchValues - 4; quad >= 0; quad -= 4) {
      const MarkPair columns = load_marks(sweep_.columns.marks + column + 2 * quad);
#pragma unroll
      for (int v = 3; v >= 0; --v) {
        const Mark of_row = rows[v / 2], of_column = columns.marks[v % 2];
        const int32_t bar = std::min(of_row.bar - of_column.offset, of_column.bar - of_row.offset);
        misses = __funnelshift_l(products[quad + v] - bar, misses, 1);  // shifts in the sign
      }
    }
    return ~misses;
  }

  XLFAST_INLINE void enqueue(const int32_t* products, uint32_t hits, int32_t first_place) {
    for (unsigned lanes; (lanes = __ballot_sync(kAllLanes, hits != 0)) != 0; hits &= hits - 1) {
      const int v = (__ffs(hits) - 1) & (kPatchValues - 1);
      const Hit hit = {pick<kPatchValues>(products, v), first_place + (v / 4 * 8 + v % 2) * kWarp + v / 2 % 2 * 8};
      if (hits) queue_[waiting_ + rank_in(lanes)] = hit;
      waiting_ += __popc(lanes);
      if (waiting_ >= kWarp) {
        waiting_ -= kWarp;
        __syncwarp();
        deliver(queue_[waiting_ + lane()]);
        __syncwarp();
      }
    }
  }

  XLFAST_INLINE void deliver(Hit hit) const {
    const int32_t row = first_row_ + (hit.place & (kWarp - 1)), column = hit.place >> 5;
    if (row >= sweep_.rows.block.count || column >= sweep_.columns.block.count) return;
    const Mark of_row = sweep_.rows.marks[row], of_column = sweep_.columns.marks[column];
    const int32_t for_row = hit.product + of_column.offset, for_column = hit.product + of_row.offset;
    // Most hits are for one side only, and lanes of both kinds make that trip together.
    const bool row_wants = for_row >= of_row.bar;
    append(row_wants ? sweep_.rows.rooms + row : sweep_.columns.rooms + column,
           row_wants ? sweep_.rows.entries : sweep_.columns.entries, row_wants ? for_row : for_column,
           row_wants ? column : row);
    if (row_wants && for_column >= of_column.bar) {
      append(sweep_.columns.rooms + column, sweep_.columns.entries, for_column, row);
    }
  }

  static XLFAST_INLINE void append(Room* room, Key* entries, int32_t upper, int32_t position) {
    const auto [start, capacity] = __ldg(reinterpret_cast<const int2*>(room));  // in flight beside the atomic
    const int32_t slot = atomicAdd(&room->count, 1);
    if (slot < capacity) entries[start + slot] = Key{upper} << 32 | static_cast<uint32_t>(position);
  }

  const Sweep& sweep_;
  const int32_t first_row_;
  Hit* const queue_;
  int waiting_ = 0;  // below 32 between calls
};

}  // namespace xlfast::cuda
