#include "cpu/table/scan.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "cpu/blocking.h"
#include "cpu/table/scorers.h"

namespace xlfast::cpu {
namespace {

int64_t list_length(const Side& queries) { return std::ssize((*queries.lists)[0]); }

// A stretch of the table, with lists of its own unless it is the first.
struct Part {
  Part(const TableScorer& scorer, const Side& queries, int64_t first, int64_t last)
      : first(first),
        last(last),
        lists(std::vector<int32_t>(first > 0 ? queries.vectors.count : 0, list_length(queries))),
        side{queries.vectors, nullptr, first > 0 ? &lists : queries.lists},
        rows(side, in_order(queries.vectors.count)) {
    rows.lift = scorer.lift;
    rows.spread = scorer.spread;
  }

  const int64_t first, last;
  NeighbourLists lists;
  const Side side;
  Lineup rows;
};

class Scan {
 public:
  Scan(const TableScorer& scorer, const PackedTable& table, const Side& queries, Workers& workers)
      : scorer_(scorer),
        shape_(scorer.shape()),
        floats_(*table.layout().kernel.floats),
        queries_(queries),
        workers_(workers),
        threads_(useful_threads(table.size())),
        closed_bars_(kStripColumns, kInfinity) {
    // Each part finds k neighbours of its own, so the table is split only if the queries cannot fill the threads.
    constexpr int64_t kQueriesPerThread = 48, kAlignment = 64;
    const int64_t shortest = std::max<int64_t>(1024, 32 * list_length(queries));
    const bool few = queries.vectors.count < kQueriesPerThread * threads_;
    const int64_t parts = few ? std::clamp<int64_t>(table.size() / shortest, 1, threads_) : 1;
    const auto edge = [&](int64_t part) {
      return part == parts ? table.size() : table.size() * part / parts / kAlignment * kAlignment;
    };
    for (int64_t part = 0; part < parts; ++part) parts_.emplace_back(scorer, queries, edge(part), edge(part + 1));
  }

  // Returns the queries, ascending, whose lists could not be proven.
  std::vector<int32_t> run() {
    const int64_t parts = std::ssize(parts_);
    const Blocking blocking(shape_, queries_.vectors.count, divide_up(threads_, parts));
    std::vector<int32_t> unproven;
    std::mutex mutex;
    workers_.for_each(blocking.blocks * parts, [&](int64_t task, int worker) {
      const std::vector<int32_t> ids = scan_block(parts_[task % parts], blocking, task / parts, worker);
      const std::lock_guard lock(mutex);
      unproven.insert(unproven.end(), ids.begin(), ids.end());
    });
    std::sort(unproven.begin(), unproven.end());
    unproven.erase(std::unique(unproven.begin(), unproven.end()), unproven.end());
    if (parts > 1) merge_parts(unproven);
    return unproven;
  }

 private:
  // Starting a thread takes about as long as reading this much, or as multiplying it by one panel of queries.
  int useful_threads(int64_t columns) const {
    constexpr double kBytesPerThread = 1 << 20;
    const double panels = divide_up(queries_.vectors.count, shape_.tile_rows);
    return std::clamp<double>(panels * columns * (shape_.vector_bytes + 32) / kBytesPerThread, 1, workers_.threads());
  }

  std::vector<int32_t> scan_block(const Part& part, const Blocking& blocking, int64_t block, int worker) const {
    const int64_t begin = block * blocking.block_rows, end = std::min(part.rows.size(), begin + blocking.block_rows);
    const Gathering gathering = {
        .exact = shape_.exact, .shuffled = !shape_.exact, .ascending = shape_.exact, .prefilled = false};
    Candidates lists(part.rows, scorer_.pool(part.first, part.last), begin, end, gathering, floats_);
    StripOutput output = {};
    Chunk chunk = {};
    bool any_open = true;
    for (chunk.first = part.first; any_open && chunk.first < part.last; chunk.first += chunk.columns) {
      workers_.checkpoint(worker);
      chunk.columns = std::min(part.last - chunk.first, blocking.chunk_after(chunk.first - part.first));
      scorer_.prepare(chunk);
      any_open = false;
      for (int64_t row = begin; row < end; row += shape_.tile_rows) {
        const int rows = std::min<int64_t>(shape_.tile_rows, end - row);
        const float* bars = lists.bars() + row - begin;
        if (*std::min_element(bars, bars + rows) == kInfinity) continue;
        any_open = true;
        const Strip strip = {static_cast<int>(round_up(chunk.columns, shape_.tile_columns)),
                             &scorer_.row_scale[row],
                             bars,
                             &part.rows.offset[row],
                             closed_bars_.data(),
                             chunk.offset,
                             chunk.has_offsets,
                             output.values,
                             reinterpret_cast<uint8_t*>(output.hits)};
        scorer_.score(row, rows, chunk, strip);
        uint16_t cells[kMaxTileRows * kStripColumns + 2];
        const int32_t first_slot = row - begin, first_position = chunk.first - part.first;
        lists.take(output.list_hits(rows, chunk.columns, cells), [&, strip](int at) -> Candidates::Offer {
          const uint16_t cell = cells[at], r = cell / kStripColumns, c = cell % kStripColumns;
          return {first_slot + r, first_position + c, strip.values[cell] * strip.row_scale[r] + strip.column_offset[c]};
        });
      }
    }
    return lists.finish(0, end - begin, [&] { workers_.checkpoint(worker); });
  }

  void merge_parts(const std::vector<int32_t>& unproven) const {
    const int64_t k = list_length(queries_), grain = 1 + 65536 / (k * std::ssize(parts_));
    workers_.for_ranges(queries_.vectors.count, grain, [&](int64_t begin, int64_t end) {
      std::vector<Key> merged(2 * k);
      for (int64_t row = begin; row < end; ++row) {
        if (std::binary_search(unproven.begin(), unproven.end(), row)) continue;
        const std::span<Key> best = (*queries_.lists)[row];
        for (size_t part = 1; part < parts_.size(); ++part) {
          const std::span<Key> more = parts_[part].lists[row];
          std::merge(best.begin(), best.end(), more.begin(), more.end(), merged.begin(), std::greater());
          std::copy_n(merged.begin(), k, best.begin());
        }
      }
    });
  }

  const TableScorer& scorer_;
  const Scorer::Shape shape_;
  const FloatRoutines& floats_;
  const Side& queries_;
  Workers& workers_;
  const int threads_;
  const std::vector<float> closed_bars_;  // the columns want no neighbours
  std::deque<Part> parts_;
};

void brute_force(const PackedTable& table, const Side& queries, const Side& candidates, Workers& workers) {
  Scan(ExactTableScorer(table, queries.vectors, candidates), table, queries, workers).run();
}

void redo(const PackedTable& table, const Side& queries, const std::vector<int32_t>& ids, const Side& candidates,
          Workers& workers) {
  const Vectors& all = queries.vectors;
  std::vector<float> rows, scales;
  rows.reserve(ids.size() * all.dim);
  for (const int32_t id : ids) {
    rows.insert(rows.end(), all.row(id), all.row(id + 1));
    scales.push_back(all.scale_of(id));
  }
  NeighbourLists lists(std::vector<int32_t>(ids.size(), list_length(queries)));
  const Vectors chosen = {rows.data(), std::ssize(ids), all.dim, all.scale ? scales.data() : nullptr};
  brute_force(table, {chosen, nullptr, &lists}, candidates, workers);
  for (size_t at = 0; at < ids.size(); ++at)
    std::copy(lists[at].begin(), lists[at].end(), (*queries.lists)[ids[at]].begin());
}

}  // namespace

int64_t search_table(const PackedTable& table, const Side& queries, const Side& candidates, Screening screening,
                     Workers& workers) {
  const int64_t n = queries.vectors.count;
  if (!should_screen(screening, queries, n, n * table.size(), queries.lists->total_length())) {
    brute_force(table, queries, candidates, workers);
    return 0;
  }
  const std::vector<int32_t> unproven =
      Scan(Int8TableScorer(table, queries.vectors, candidates, workers), table, queries, workers).run();
  if (!unproven.empty()) redo(table, queries, unproven, candidates, workers);
  return std::ssize(unproven);
}

}  // namespace xlfast::cpu
