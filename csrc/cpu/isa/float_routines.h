// The float32 loops, gathered for one instruction set.
#pragma once

#include "cpu/isa/dot_loops.h"
#include "cpu/isa/list_loops.h"
#include "cpu/isa/quantise_loops.h"

namespace xlfast::cpu {
namespace {

template <class Isa, Measure kMeasure>
constexpr PairRoutines pair_routines() {
  return {dots<Isa, kMeasure>, dot_block<Isa, kMeasure>};
}

template <class Isa>
constexpr FloatRoutines float_routines() {
  return {dot<Isa>,
          pair_routines<Isa, Measure::kProduct>(),
          pair_routines<Isa, Measure::kNearness>(),
          mark_block<Isa>,
          quantise,
          cutoff,
          sort_small,
          add_exponentials};
}

}  // namespace
}  // namespace xlfast::cpu
