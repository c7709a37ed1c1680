// From float32 vectors to the panels of int8 codes that a micro-kernel reads.
#pragma once

#include <span>
#include <vector>

#include "cpu/scorer.h"

namespace xlfast::cpu {

// Covers the rounding of a slack.
inline constexpr float kSlackSafety = 1.001f;

// A score is usually one slack below its bound, give or take a share that shrinks with the width.
float usual_gap(int dim);

double product(const std::vector<float>& a, const std::vector<float>& b);

// The mean of a sample, if the vectors share enough of it that codes of the rest would be finer; else zeros.
std::vector<float> find_centre(const Vectors& vectors, std::span<const int32_t> ids);

enum class Role { kRows, kColumns };

// What both sides of a product must agree on.
struct Layout {
  Layout(const MicroKernel& kernel, int dim);

  Scorer::Shape shape() const { return {kernel.tile_rows, kernel.tile_columns, depth.steps * 4, false}; }
  int tile(Role role) const { return role == Role::kRows ? kernel.tile_rows : kernel.tile_columns; }
  int64_t words_per_vector(Role role) const {
    return depth.steps + (role == Role::kColumns ? divide_up(depth.steps, depth.run_steps) : 0);
  }

  const MicroKernel& kernel;
  const int dim;
  const Depth depth;
  const std::vector<float> signs;
};

// Packs one vector after another, on one thread.
class Packer {
 public:
  Packer(const Layout& layout, Role role, const std::vector<float>& centre);

  static void prefetch(const Vectors& vectors, int32_t id) {
    for (int at = 0; at < vectors.dim; at += 16) __builtin_prefetch(vectors.row(id) + at);
  }

  Quantised quantise(const Vectors& vectors, int32_t id);

  // These three concern the vector last quantised.
  void store(uint32_t* panels, int64_t position) const;
  float centred_times(const std::vector<float>& other) const;
  float centred_square() const { return centred_times(centred_); }

 private:
  void store_row(uint32_t* words) const;
  void store_column(uint32_t* words) const;

  const Layout& layout_;
  const Role role_;
  const Quantiser quantiser_;
  std::vector<float> centred_, scratch_;
  std::vector<int8_t> codes_;
};

}  // namespace xlfast::cpu
