// The build compiles this first, to learn whether nvcc is new enough and takes the host compiler and its C++20.
#include <bit>
#include <span>

#include "cuda/launch.cuh"

__global__ void probe(std::span<int> out) { out[0] = std::bit_cast<int>(1.0f); }
