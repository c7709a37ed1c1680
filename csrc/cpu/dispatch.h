#pragma once

#include <vector>

#include "cpu/microkernel.h"

namespace xlfast::cpu {

// The micro-kernels that this CPU can run, fastest first.
std::vector<const MicroKernel*> usable_kernels();

// Call this before running a kernel; false if the system refuses. Linux grants AMX's registers to a process only on
// request, as they enlarge every signal frame, so merely listing the kernels does not ask.
bool obtain_permission(const MicroKernel& kernel);

}  // namespace xlfast::cpu
