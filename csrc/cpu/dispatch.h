#pragma once

#include <vector>

#include "cpu/microkernel.h"

namespace xlfast::cpu {

// The micro-kernels that this CPU can run, fastest first.
std::vector<const MicroKernel*> usable_kernels();

}  // namespace xlfast::cpu
