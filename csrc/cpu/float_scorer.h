// Float32 products: of the vectors themselves, which is brute force, or of their sketches, which is a screen.
#pragma once

#include "cpu/scorer.h"

namespace xlfast::cpu {

class FloatScorer final : public Scorer {
 public:
  enum class Of { kVectors, kSketches };

  // With sketches, sets the bounds of both lineups.
  FloatScorer(const FloatRoutines& floats, Lineup& rows, Lineup& columns, Of source = Of::kVectors);

  Shape shape() const override { return {kBlockRows, 8, dim_ * int64_t{sizeof(float)}, exact_}; }
  const float* row_scales() const override { return ones_.data(); }
  void score(int64_t row, int64_t column, const Strip& strip) const override;

 private:
  struct Operand {
    Operand(const Vectors& vectors, const Lineup& lineup);
    std::vector<const float*> starts;
    std::vector<float> scales;
  };

  const FloatRoutines& floats_;
  const bool exact_, scaled_;
  const int dim_;
  const Operand rows_, columns_;
  const std::vector<float> ones_;
};

}  // namespace xlfast::cpu
