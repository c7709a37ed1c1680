#pragma once

#include "base/parallel.h"
#include "cpu/microkernel.h"

namespace xlfast::cpu {

// Measures the int8 operations a second that all workers reach with the micro-kernel's inner loop alone, on data in
// the first-level cache: the limit against which benchmarks state their share.
double peak_operations(const MicroKernel& kernel, Workers& workers);

}  // namespace xlfast::cpu
