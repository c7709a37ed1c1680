// The int8 screen: packs both sides, and bounds each score from above with one integer product.
#pragma once

#include "base/parallel.h"
#include "cpu/packing.h"
#include "cpu/scorer.h"

namespace xlfast::cpu {

class Int8Scorer final : public Scorer {
 public:
  // With kEstimate, the slack and the margins are left out, so that the bound becomes an unbiased estimate.
  enum class Yields { kUpperBound, kEstimate };

  // Sets the bounds of both lineups.
  Int8Scorer(const MicroKernel& kernel, Lineup& rows, Lineup& columns, Workers& workers,
             Yields yields = Yields::kUpperBound);

  Shape shape() const override { return layout_.shape(); }
  const float* row_scales() const override { return rows_.scale.data(); }
  void score(int64_t row, int64_t column, const Strip& strip) const override;

  // False if the norms are so extreme that the bounds could overflow or underflow.
  bool usable() const { return usable_; }

 private:
  struct Packed {
    Buffer<uint32_t> panels;
    std::vector<float> scale, error, norm;  // as in Quantised
    std::vector<float> shift;               // the centred vector times the other side's centre
  };

  Packed pack(const Lineup& lineup, Role role, const std::vector<float>& centre, const std::vector<float>& other_centre,
              Workers& workers) const;

  const Layout layout_;
  Packed rows_, columns_;
  std::vector<float> column_slack_;
  bool usable_;
};

}  // namespace xlfast::cpu
