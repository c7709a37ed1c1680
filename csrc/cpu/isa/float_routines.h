// The float32 loops, gathered for one instruction set.
#pragma once

#include "cpu/isa/dot_loops.h"
#include "cpu/isa/list_loops.h"
#include "cpu/isa/quantise_loops.h"

namespace xlfast::cpu {
namespace {

template <class Isa>
constexpr FloatRoutines float_routines() {
  return {dot<Isa>, dots<Isa>, dot_block<Isa>, mark_block<Isa>, quantise, cutoff, sort_small, add_exponentials};
}

}  // namespace
}  // namespace xlfast::cpu
