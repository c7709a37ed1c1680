#include "cpu/sweep.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "cpu/blocking.h"

namespace xlfast::cpu {
namespace {

bool any_open(const float* bars, int64_t count) {
  return std::any_of(bars, bars + count, [](float bar) { return bar < kInfinity; });
}

bool any_nonzero(const std::vector<float>& values) {
  return std::any_of(values.begin(), values.end(), [](float value) { return value != 0; });
}

// Row blocks run side by side, each a chunk behind the one before. So a column's list belongs to one thread at a
// time, and every vector meets the other side in the same order whatever the number of threads.
class Sweep {
 public:
  Sweep(const Scorer& scorer, const Lineup& rows, const Lineup& columns, std::span<const Span> spans,
        Gathering gathering, const FloatRoutines& floats, Workers& workers)
      : scorer_(scorer),
        shape_(scorer.shape()),
        blocking_(shape_, rows.size(), workers.threads()),
        rows_(rows),
        columns_(columns),
        spans_(spans),
        gathering_(gathering),
        floats_(floats),
        workers_(workers),
        has_offsets_(any_nonzero(rows.offset) || any_nonzero(columns.offset)),
        column_lists_(columns, {rows.side, rows.ids}, 0, columns.size(), gathering, floats),
        columns_done_(blocking_.blocks) {}

  Unproven run() {
    workers_.for_each(blocking_.blocks, [&](int64_t block, int worker) { sweep_block(block, worker); });
    if (columns_.side.lists) {
      const Blocking groups(shape_, columns_.size(), workers_.threads());
      workers_.for_each(groups.blocks, [&](int64_t group, int worker) {
        const int64_t first = group * groups.block_rows;
        finish(column_lists_, first, std::min(columns_.size(), first + groups.block_rows), worker, unproven_.columns);
      });
    }
    std::sort(unproven_.rows.begin(), unproven_.rows.end());
    std::sort(unproven_.columns.begin(), unproven_.columns.end());
    return std::move(unproven_);
  }

 private:
  struct Block {
    int64_t begin, end;
    Candidates lists;
    StripOutput output = {};
  };

  void sweep_block(int64_t index, int worker) {
    const int64_t begin = index * blocking_.block_rows, end = std::min(rows_.size(), begin + blocking_.block_rows);
    Block block = {begin, end, Candidates(rows_, {columns_.side, columns_.ids}, begin, end, gathering_, floats_)};
    for (int64_t first = 0, last; first < columns_.size(); first = last) {
      last = std::min(columns_.size(), first + blocking_.chunk_after(first));
      workers_.checkpoint(worker);
      while (columns_.side.lists && index > 0 && columns_done_[index - 1].load(std::memory_order_acquire) < last) {
        workers_.checkpoint(worker);
        std::this_thread::yield();
      }
      const bool columns_open = any_open(column_lists_.bars() + first, last - first);
      for (int64_t row = begin; row < end; row += shape_.tile_rows) {
        if (!columns_open && !any_open(block.lists.bars() + row - begin, shape_.tile_rows)) continue;
        const Span needed = columns_needed(row, first, last);
        if (needed.begin < needed.end) sweep_strip(block, row, needed);
      }
      columns_done_[index].store(last, std::memory_order_release);
    }
    finish(block.lists, 0, end - begin, worker, unproven_.rows);
  }

  Span columns_needed(int64_t row, int32_t first, int32_t last) const {
    if (spans_.empty()) return {first, last};
    Span all = spans_[row];
    for (int64_t p = row + 1; p < std::min(rows_.size(), row + shape_.tile_rows); ++p) {
      all = {std::min(all.begin, spans_[p].begin), std::max(all.end, spans_[p].end)};
    }
    return {std::max(first, all.begin / shape_.tile_columns * shape_.tile_columns), std::min(last, all.end)};
  }

  void sweep_strip(Block& block, int64_t row, Span span) {
    const int height = std::min<int64_t>(shape_.tile_rows, block.end - row), width = span.end - span.begin;
    const Strip strip = {static_cast<int>(round_up(width, shape_.tile_columns)),
                         scorer_.row_scales() + row,
                         block.lists.bars() + row - block.begin,
                         &rows_.offset[row],
                         column_lists_.bars() + span.begin,
                         &columns_.offset[span.begin],
                         has_offsets_,
                         block.output.values,
                         reinterpret_cast<uint8_t*>(block.output.hits)};
    scorer_.score(row, span.begin, strip);

    // Hits are too irregular to branch on, so each pass writes first and counts afterwards.
    uint16_t for_rows[kMaxTileRows * kStripColumns + 2], for_columns[kMaxTileRows * kStripColumns];
    const int hits = block.output.list_hits(height, width, for_rows);
    int row_hits = 0, column_hits = 0;
    for (int at = 0; at < hits; ++at) {
      const unsigned cell = for_rows[at], r = cell / kStripColumns, c = cell % kStripColumns;
      const float value = strip.values[cell] *= strip.row_scale[r];
      for_rows[row_hits] = for_columns[column_hits] = cell;
      row_hits += value + strip.column_offset[c] >= strip.row_bar[r];
      column_hits += value + strip.row_offset[r] >= strip.column_bar[c];
    }
    const int32_t first_row = row, first_slot = row - block.begin;
    column_lists_.take(column_hits, [&, strip](int at) -> Candidates::Offer {
      const uint16_t cell = for_columns[at], r = cell / kStripColumns, c = cell % kStripColumns;
      return {span.begin + c, first_row + r, strip.values[cell] + strip.row_offset[r]};
    });
    block.lists.take(row_hits, [&, strip](int at) -> Candidates::Offer {
      const uint16_t cell = for_rows[at], r = cell / kStripColumns, c = cell % kStripColumns;
      return {first_slot + r, span.begin + c, strip.values[cell] + strip.column_offset[c]};
    });
  }

  void finish(Candidates& lists, int64_t first, int64_t last, int worker, std::vector<int32_t>& unproven) {
    const std::vector<int32_t> ids = lists.finish(first, last, [&] { workers_.checkpoint(worker); });
    const std::lock_guard lock(unproven_mutex_);
    unproven.insert(unproven.end(), ids.begin(), ids.end());
  }

  const Scorer& scorer_;
  const Scorer::Shape shape_;
  const Blocking blocking_;
  const Lineup &rows_, &columns_;
  const std::span<const Span> spans_;
  const Gathering gathering_;
  const FloatRoutines& floats_;
  Workers& workers_;
  const bool has_offsets_;
  Candidates column_lists_;
  std::vector<std::atomic<int64_t>> columns_done_;  // by block
  std::mutex unproven_mutex_;
  Unproven unproven_;
};

}  // namespace

Unproven sweep(const Scorer& scorer, const Lineup& rows, const Lineup& columns, std::span<const Span> spans,
               Gathering gathering, const FloatRoutines& floats, Workers& workers) {
  return Sweep(scorer, rows, columns, spans, gathering, floats, workers).run();
}

}  // namespace xlfast::cpu
