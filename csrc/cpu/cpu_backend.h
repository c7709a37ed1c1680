// Search on the CPU: screens when that pays, and redoes by brute force whatever the screen could not prove.
#pragma once

#include "base/parallel.h"
#include "cpu/sweep.h"

namespace xlfast::cpu {

// Every choice gives the same answer; the last two let tests reach either path at any size.
enum class Screening { kWhenFaster, kAlways, kNever };

// For a search that has this many vectors to pack, pairs to score and neighbours to find.
bool should_screen(Screening screening, const Side& x, int64_t vectors, int64_t pairs, int64_t neighbours);

class CpuBackend final : public Backend {
 public:
  CpuBackend(const MicroKernel& kernel, Workers& workers, Screening screening = Screening::kWhenFaster)
      : kernel_(kernel), workers_(workers), screening_(screening) {}

  void search(const Side& x, const Side& y) override;
  void improve(const Side& x, const Side& y, const Band& band) override;
  void log_sum_exp(const Vectors& x, const Vectors& y, float factor, bool exact, float* out) override;

  // How many lists a screen has left to brute force so far.
  int64_t redone() const { return redone_; }

 private:
  void screen(Lineup rows, Lineup columns, std::span<const Span> spans);
  void redo(const Side& x, const Side& y, Unproven unproven);
  void brute_force(const Side& x, std::vector<int32_t> rows, const Side& y);

  const MicroKernel& kernel_;
  Workers& workers_;
  const Screening screening_;
  int64_t redone_ = 0;
};

}  // namespace xlfast::cpu
