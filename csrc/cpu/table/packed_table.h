// The int8 codes of a growing table, kept between searches. The caller keeps the float32 vectors.
#pragma once

#include "base/parallel.h"
#include "cpu/packing.h"

namespace xlfast::cpu {

// The vectors lie in a random order, as the guesses at bars need. A new one takes a random position and sends the
// vector that was there to the end, so adding one costs the same at any size.
class PackedTable {
 public:
  // By position, and padded. With y' a vector less the centre:
  struct Columns {
    std::vector<float> scale;   // of its codes
    std::vector<float> length;  // at least |y'|
    std::vector<float> error;   // at least |y' - scale * codes|
    std::vector<float> shift;   // y' . direction() for products, and |y'|^2 for nearness
  };

  PackedTable(const MicroKernel& kernel, int dim, Measure measure) : layout_(kernel, dim), measure_(measure) {}

  // Packs the rows of `vectors` from size() on; the earlier ones must be unchanged. If it throws, the table is empty.
  void extend(const Vectors& vectors, Workers& workers);

  int64_t size() const { return size_; }
  const Layout& layout() const { return layout_; }
  Measure measure() const { return measure_; }
  const std::vector<float>& centre() const { return centre_; }
  const std::vector<float>& direction() const { return direction_; }  // of the centre: unit length, or zero
  std::span<const int32_t> ids() const { return ids_; }
  std::span<const int32_t> ascending_ids() const { return ascending_ids_; }
  const Columns& columns() const { return columns_; }
  uint32_t* panel_at(int64_t position) const { return &panels_[position * layout_.words_per_vector(Role::kColumns)]; }

 private:
  void start_over(const Vectors& vectors);
  std::vector<int32_t> shuffle_in(int64_t first, int64_t last);
  void pack(const Vectors& vectors, std::span<const int32_t> positions);

  Layout layout_;
  Measure measure_;
  int64_t size_ = 0, capacity_ = 0;
  std::vector<float> centre_, direction_;
  std::vector<int32_t> ids_, ascending_ids_;
  Columns columns_;
  Buffer<uint32_t> panels_;
};

// Added to every measured error, in code units, since that of a tiny vector underflows.
inline constexpr float kLeastError = 1e-3f;

}  // namespace xlfast::cpu
