// Stands in for the compiler's header, so that AVX-512 code runs on any CPU through SIMDe, and AMX code too.
#pragma once
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_NATIVE
#include <simde/x86/avx512.h>

#include "tiles.h"
