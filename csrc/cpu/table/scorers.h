// Scores, or upper bounds on them, for queries against a packed table. Whatever depends on both the queries and a
// column is worked out a chunk at a time, so that one query costs no more than one read of the table.
#pragma once

#include "cpu/candidates.h"
#include "cpu/table/packed_table.h"

namespace xlfast::cpu {

struct Chunk {
  int64_t first;
  int columns;  // real ones; the arrays are valid up to the next multiple of the tile
  bool has_offsets;
  alignas(64) float offset[kStripColumns], slack[kStripColumns], scale[kStripColumns];
  const float* starts[kStripColumns];
};

class TableScorer {
 public:
  virtual ~TableScorer() = default;
  virtual Scorer::Shape shape() const = 0;

  // The candidates at the positions [first, last).
  virtual Pool pool(int64_t first, int64_t last) const = 0;

  // Completes a chunk whose `first` and `columns` are set.
  virtual void prepare(Chunk& chunk) const = 0;

  // Fills the strip of the `rows` queries from `row` on, a multiple of the tile.
  virtual void score(int64_t row, int rows, const Chunk& chunk, const Strip& strip) const = 0;

  // By query, and padded: as in Scorer::row_scales and Lineup.
  std::vector<float> row_scale, lift, spread;

 protected:
  TableScorer(const PackedTable& table, const Vectors& queries, const Side& candidates);

  const PackedTable& table_;
  const Vectors& queries_;
  const Side& candidates_;
};

// True scores, with the candidates in order of index.
class ExactTableScorer final : public TableScorer {
 public:
  ExactTableScorer(const PackedTable& table, const Vectors& queries, const Side& candidates)
      : TableScorer(table, queries, candidates) {}

  Scorer::Shape shape() const override { return {kBlockRows, 8, queries_.dim * int64_t{sizeof(float)}, true}; }
  Pool pool(int64_t first, int64_t last) const override;
  void prepare(Chunk& chunk) const override;
  void score(int64_t row, int rows, const Chunk& chunk, const Strip& strip) const override;
};

// Upper bounds from the codes. docs/exactness.md derives them.
class Int8TableScorer final : public TableScorer {
 public:
  Int8TableScorer(const PackedTable& table, const Vectors& queries, const Side& candidates, Workers& workers);

  Scorer::Shape shape() const override { return table_.layout().shape(); }
  Pool pool(int64_t first, int64_t last) const override;
  void prepare(Chunk& chunk) const override;
  void score(int64_t row, int rows, const Chunk& chunk, const Strip& strip) const override;

 private:
  std::vector<float> choose_centre();
  void set_bounds(int64_t row, const Packer& packer, const Quantised& found);

  const float margin_, table_centre_length_;
  Buffer<uint32_t> panels_;
  // What a column's length and error add to its slack, and what its shift and length add to its offset.
  float slack_per_length_ = 0, slack_per_error_ = 0, offset_per_shift_ = 0, offset_per_length_ = 0;
};

}  // namespace xlfast::cpu
