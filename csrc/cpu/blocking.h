// How the score matrix is cut up so that its operands stay in cache.
#pragma once

#include <algorithm>
#include <bit>

#include "cpu/scorer.h"

namespace xlfast::cpu {

// A thread takes a block of rows past all columns, a chunk at a time; each panel of rows against a chunk is a strip.
struct Blocking {
  Blocking(const Scorer::Shape& shape, int64_t rows, int threads) {
    constexpr int64_t kChunkBytes = 160 << 10, kMostBlockRows = 768;
    chunk_columns = std::clamp<int64_t>(kChunkBytes / shape.vector_bytes / 32 * 32, 32, kStripColumns);
    chunk_columns = round_up(chunk_columns, shape.tile_columns);
    first_chunk_columns = round_up(16, shape.tile_columns);
    const int64_t equal_blocks = round_up(divide_up(rows, kMostBlockRows), threads);
    block_rows = round_up(divide_up(rows, equal_blocks), shape.tile_rows);
    blocks = divide_up(rows, block_rows);
  }

  // The first chunks are short, because the rows have no bars yet and every pair is a hit.
  int64_t chunk_after(int64_t columns) const { return std::clamp(columns, first_chunk_columns, chunk_columns); }

  int64_t first_chunk_columns, chunk_columns, block_rows, blocks;
};

// Where a scorer writes one strip.
struct StripOutput {
  static constexpr int kWordsPerRow = kStripColumns / 64;

  // Writes the cells of the hits, row by row, and returns their count. Overwrites 2 cells past the end.
  int list_hits(int height, int width, uint16_t* cells) const {
    int count = 0;
    for (int r = 0; r < height; ++r) {
      for (int c = 0; c < width; c += 64) {
        const int first_cell = r * kStripColumns + c;
        uint64_t bits = hits[first_cell / 64] & (~uint64_t{0} >> std::max(0, c + 64 - width));
        do {
          for (int repeat = 0; repeat < 2; ++repeat) {
            cells[count] = first_cell + std::countr_zero(bits | uint64_t{1} << 63);
            count += bits != 0;
            bits &= bits - 1;
          }
        } while (bits);
      }
    }
    return count;
  }

  alignas(64) float values[kMaxTileRows * kStripColumns];
  uint64_t hits[kMaxTileRows * kWordsPerRow];
};

}  // namespace xlfast::cpu
