// Cuts a search into blocks that fit the scratch memory, and searches each pair of blocks in the faster way.
#include "cuda/block.h"
#include "cuda/dots.cuh"

namespace xlfast::cuda {
namespace {

constexpr int64_t kLeastBlockRows = 128;

// The rows [first, first + count) of a side, on the GPU.
class StagedBlock {
 public:
  StagedBlock(Device& device, const Side& side, int64_t first, int64_t most_rows) {
    const Vectors& vectors = side.table.vectors;
    const int32_t count = std::min(most_rows, vectors.count - first);
    block = {vectors.row(first),
             static_cast<int32_t>(first),
             vectors.dim,
             vectors.scale,
             side.bias,
             side.lists,
             count,
             nullptr};
    if (side.chosen) keep_chosen(device, side.chosen);
    if (side.table.on_host && block.count > 0) {
      const int64_t values = int64_t{count} * vectors.dim;
      rows_ = Memory<float>(device, values);
      device.upload(rows_.data(), block.data, values * sizeof(float));
      block.data = rows_.data();
    }
  }

  void keep_chosen(Device& device, const uint8_t* chosen) {
    const auto counter = Memory<int32_t>::zeros(device, 1);
    ids_ = Memory<int32_t>(device, block.count);
    int32_t *ids = ids_.data(), *count = counter.data(), first = block.first;
    for_each(device, block.count, [=] __device__(int64_t at) {
      if (chosen[first + at]) ids[atomicAdd(count, 1)] = first + at;
    });
    block = block.only(ids, counter.read());
  }

  Block block;

 private:
  Memory<float> rows_;
  Memory<int32_t> ids_;
};

int64_t staging_bytes(const Table& table, int64_t rows) {
  return table.on_host ? rows * table.vectors.dim * sizeof(float) : 0;
}

bool fits(const Call& call, int64_t bytes) { return bytes <= call.scratch_bytes && call.device.has_room(bytes); }

// Calls visit(block of x, block of y) for each pair of the largest equal blocks that fit.
template <class Visit>
void for_block_pairs(Call& call, const Side& x, const Side& y, Visit visit) {
  const int64_t counts[2] = {x.table.vectors.count, y.table.vectors.count};
  const int dim = x.table.vectors.dim;
  int64_t rows[2];
  for (int64_t most = kMostBlockRows;; most = std::max(rows[0], rows[1]) * 3 / 4) {
    for (int side = 0; side < 2; ++side) rows[side] = divide_up(counts[side], divide_up(counts[side], most));
    const int64_t to_screen = screen_bytes(rows[0], dim, x.lists) + screen_bytes(rows[1], dim, y.lists);
    const int64_t to_score = std::min<int64_t>(brute_force_bytes(call), 3 * rows[0] * rows[1] * sizeof(Key));
    const int64_t staged = staging_bytes(x.table, rows[0]) + staging_bytes(y.table, rows[1]);
    if (std::max(rows[0], rows[1]) <= kLeastBlockRows) break;
    // Brute force seldom takes its whole share, and fits its batches to the free memory itself.
    if (staged + to_score <= call.scratch_bytes && fits(call, staged + to_screen)) break;
  }
  for (int64_t first_row = 0; first_row < counts[0]; first_row += rows[0]) {
    const StagedBlock left(call.device, x, first_row, rows[0]);
    for (int64_t first_column = 0; first_column < counts[1] && left.block.count > 0; first_column += rows[1]) {
      if (first_row + first_column > 0) call.device.wait();
      call.checkpoint();
      const StagedBlock right(call.device, y, first_column, rows[1]);
      if (right.block.count > 0) visit(left.block, right.block);
    }
  }
}

// A screen is some thirty launches and a pass over both sides, so small jobs are done sooner without it.
bool should_screen(const Call& call, const Block& x, const Block& y) {
  if (call.screened) return *call.screened;
  constexpr double kLeastMultiplies = 2e9;
  constexpr int kLeastRows = 64, kLeastDim = 8;
  const double multiplies = 1.0 * x.count * y.count * std::max(x.dim, 64) * (x.seeks() + y.seeks());
  return x.dim >= kLeastDim && std::min(x.count, y.count) >= kLeastRows && multiplies >= kLeastMultiplies;
}

void search_directly(Call& call, const Block& x, const Block& y) {
  brute_force(call, x, y);
  brute_force(call, y, x);
}

// Each vector meets the longest candidates first, which leaves it a high bar for the rest.
void search_by_bands(Call& call, const Block& x, const Block& y) {
  const Bands row_bands = stretches_rows(x, y) ? Bands{{x}, {}} : split_by_length(call.device, x);
  const Bands column_bands = split_by_length(call.device, y);
  for (const Block& rows : row_bands.blocks) {
    for (const Block& columns : column_bands.blocks) {
      if (!should_screen(call, rows, columns)) {
        search_directly(call, rows, columns);
        continue;
      }
      const Unproven unproven = screen(call, rows, columns);
      call.redone += unproven.counts[0] + unproven.counts[1];
      brute_force(call, rows.only(unproven.ids[0].data(), unproven.counts[0]), columns);
      brute_force(call, columns.only(unproven.ids[1].data(), unproven.counts[1]), rows);
    }
  }
}

struct ListTotals {
  int64_t total;
  int32_t longest;
};

ListTotals place_lists(Device& device, int64_t count, const int32_t* lengths, int64_t* starts) {
  const auto memory = Memory<ListTotals>::zeros(device, 1);
  ListTotals* totals = memory.data();
  for_each(device, count, [=] __device__(int64_t i) {
    starts[i] = atomic_add(&totals->total, lengths[i]);
    atomicMax(&totals->longest, lengths[i]);
  });
  return memory.read();
}

struct Extremes {
  int32_t largest_square_bits, unsafe, zero;
};

__global__ void measure_kernel(Block block, float least_safe, float most_safe, float* inverse_norms,
                               Extremes* extremes) {
  const int32_t at = std::min<int64_t>(thread_in_grid() / kDotLanes, block.count - 1), id = block.id(at);
  const float* row = block.row(id);
  const float product = dot(row, row, block.dim), square = product < kInfinity ? product : kInfinity;
  if (thread_in_grid() == int64_t{at} * kDotLanes) inverse_norms[id] = square > 0 ? 1 / sqrtf(square) : 1.0f;
  if (square < least_safe || square > most_safe) {
    bool is_zero = true;
    for (int i = lane() % kDotLanes; i < block.dim; i += kDotLanes) is_zero &= row[i] == 0;
    if (!is_zero) atomicMax(&extremes->unsafe, 1);
  }
  if (square == 0) atomicMax(&extremes->zero, 1);
  const int32_t largest = integer_max(std::bit_cast<int32_t>(square));
  if (lane() == 0) atomicMax(&extremes->largest_square_bits, largest);
}

}  // namespace

ListMemory::ListMemory(Device& device, int64_t count, int32_t length) {
  lists_ = {.longest = length, .total = count * length};
  allocate_keys(device);
}

ListMemory::ListMemory(Device& device, int64_t count, Memory<int32_t> lengths)
    : starts_(device, count), lengths_(std::move(lengths)) {
  const ListTotals totals = place_lists(device, count, lengths_.data(), starts_.data());
  lists_ = {.longest = totals.longest, .total = totals.total, .starts = starts_.data(), .lengths = lengths_.data()};
  allocate_keys(device);
}

void ListMemory::allocate_keys(Device& device) {
  keys_ = Memory<Key>(device, lists_.total);
  lists_.keys = keys_.data();
  device.fill(lists_.keys, kNoKeyByte, lists_.total * sizeof(Key));
}

void search(Call& call, const Side& x, const Side& y) {
  if (x.lists.total == 0) {
    if (y.lists.total > 0) search(call, y, x);
    return;
  }
  for_block_pairs(call, x, y, [&](const Block& rows, const Block& columns) {
    should_screen(call, rows, columns) ? search_by_bands(call, rows, columns) : search_directly(call, rows, columns);
  });
}

void log_sum_exp(Call& call, const Table& x, const Table& y, float factor, float* out) {
  const auto memory = Memory<ExponentialSum>::zeros(call.device, x.vectors.count);
  ExponentialSum* sums = memory.data();
  for_block_pairs(call, {x}, {y}, [&](const Block& rows, const Block& columns) {
    add_exponentials(call, rows, columns, factor, sums);
  });
  for_each(call.device, x.vectors.count, [=] __device__(int64_t i) { out[i] = sums[i].peak + log(sums[i].sum); });
}

Lengths measure_rows(Call& call, const Table& table, float least_safe, float most_safe, float* inverse_norms) {
  constexpr int kThreads = 256;
  const auto extremes = Memory<Extremes>::zeros(call.device, 1);
  int64_t rows = table.vectors.count;
  while (rows > kLeastBlockRows && !fits(call, staging_bytes(table, rows))) rows /= 2;
  for (int64_t first = 0; first < table.vectors.count; first += rows) {
    call.checkpoint();
    const StagedBlock staged(call.device, {table}, first, rows);
    launch(call.device, measure_kernel, {divide_up(staged.block.count, kThreads / kDotLanes), kThreads}, staged.block,
           least_safe, most_safe, inverse_norms, extremes.data());
  }
  const Extremes found = extremes.read();
  return {std::bit_cast<float>(found.largest_square_bits), !found.unsafe, found.zero != 0};
}

void write_lists(Device& device, const Lists& lists, float* scores, int64_t* indices) {
  for_each(device, lists.total, [=] __device__(int64_t at) {
    const Key key = lists.keys[at];
    scores[at] = score_of(key);
    indices[at] = index_of(key);
  });
}

}  // namespace xlfast::cuda
