// How the score matrix is cut up so that its operands stay in cache.
#pragma once

#include <algorithm>

#include "cpu/scorer.h"

namespace xlfast::cpu {

// A thread takes a block of rows past all columns, a chunk at a time; each panel of rows against a chunk is a strip.
struct Blocking {
  Blocking(const Scorer::Shape& shape, int64_t rows, int threads) {
    constexpr int64_t kChunkBytes = 160 << 10, kMostBlockRows = 768;
    chunk_columns = std::clamp<int64_t>(kChunkBytes / shape.vector_bytes / 32 * 32, 32, kStripColumns);
    chunk_columns = round_up(chunk_columns, shape.tile_columns);
    const int64_t equal_blocks = round_up(divide_up(rows, kMostBlockRows), threads);
    block_rows = round_up(divide_up(rows, equal_blocks), shape.tile_rows);
    blocks = divide_up(rows, block_rows);
  }

  int64_t chunk_columns, block_rows, blocks;
};

// Where a scorer writes one strip.
struct StripOutput {
  static constexpr int kWordsPerRow = kStripColumns / 64;

  alignas(64) float values[kMaxTileRows * kStripColumns];
  uint64_t hits[kMaxTileRows * kWordsPerRow];
};

}  // namespace xlfast::cpu
