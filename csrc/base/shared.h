#pragma once

// Marks a function that both the CPU and the GPU run. Constexpr functions need no mark.
#ifdef __CUDACC__
#define XLFAST_SHARED __host__ __device__
#else
#define XLFAST_SHARED
#endif
