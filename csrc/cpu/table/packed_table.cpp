#include "cpu/table/packed_table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"

namespace xlfast::cpu {

void PackedTable::extend(const Vectors& vectors, Workers& workers) {
  if (vectors.count == size_) return;
  int64_t first = std::exchange(size_, 0);
  if (vectors.count > capacity_) first = 0;
  const std::vector<int32_t> changed = shuffle_in(first, vectors.count);
  if (first == 0) start_over(vectors);
  for (auto* values : {&columns_.scale, &columns_.length, &columns_.error, &columns_.shift}) {
    values->resize(vectors.count + kStripColumns);
  }
  // The kernels read whole panels.
  const int tile = layout_.tile(Role::kColumns);
  const int64_t last_panel = (vectors.count - 1) / tile * tile;
  if (last_panel >= first) std::fill(panel_at(last_panel), panel_at(last_panel + tile), 0);
  workers.for_ranges(std::ssize(changed), 512, [&](int64_t begin, int64_t end) {
    pack(vectors, std::span(changed).subspan(begin, end - begin));
  });
  size_ = vectors.count;
}

// Runs each time the table has doubled, so the centre follows the data. Spare room is untouched and takes no memory.
void PackedTable::start_over(const Vectors& vectors) {
  capacity_ = 0;
  panels_ = {};
  panels_ =
      Buffer<uint32_t>((2 * vectors.count + layout_.tile(Role::kColumns)) * layout_.words_per_vector(Role::kColumns));
  capacity_ = 2 * vectors.count;
  direction_ = centre_ = find_centre(vectors, ids_);
  if (const double length = std::sqrt(product(centre_, centre_)); length > 0) {
    for (float& value : direction_) value /= length;
  }
}

// Continues a Fisher-Yates shuffle from `first` ids to `last`, and returns the positions that changed, ascending.
std::vector<int32_t> PackedTable::shuffle_in(int64_t first, int64_t last) {
  ids_.resize(last);
  ascending_ids_.resize(last);
  std::vector<int32_t> changed;
  for (int64_t id = first; id < last; ++id) {
    const int64_t position = (RandomKey(id).bits() >> 32) * (id + 1) >> 32;
    ids_[id] = ids_[position];
    ids_[position] = ascending_ids_[id] = id;
    if (position < first) changed.push_back(position);
  }
  std::sort(changed.begin(), changed.end());
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  changed.insert(changed.end(), ascending_ids_.begin() + first, ascending_ids_.end());
  return changed;
}

void PackedTable::pack(const Vectors& vectors, std::span<const int32_t> positions) {
  Packer packer(layout_, Role::kColumns, centre_);
  for (size_t at = 0; at < positions.size(); ++at) {
    if (at + 1 < positions.size()) Packer::prefetch(vectors, ids_[positions[at + 1]]);
    const int32_t p = positions[at];
    const Quantised found = packer.quantise(vectors, ids_[p]);
    columns_.scale[p] = found.scale;
    columns_.error[p] = found.scale * (found.error + kLeastError);
    columns_.length[p] = found.scale * found.norm + columns_.error[p];
    columns_.shift[p] = measure_ == Measure::kProduct ? packer.centred_times(direction_) : packer.centred_square();
    packer.store(panels_.data(), p);
  }
}

}  // namespace xlfast::cpu
