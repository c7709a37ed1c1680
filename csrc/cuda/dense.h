// The dense steps of self-learning, in float32. Each sums in a fixed order, so a run repeats to the bit.
#pragma once

#include "cuda/device.h"
#include "search/vectors.h"

namespace xlfast::cuda {

// out (x.count, w.dim) = x @ w.
void multiply(Device& device, const Vectors& x, const Vectors& w, float* out);

// out (x.dim, z.dim) = x[pairs[:, 0]].T @ z[pairs[:, 1]]. Returns false if a pair lies outside the tables.
bool pair_product(Device& device, const Vectors& x, const Vectors& z, const int64_t* pairs, int64_t count, float* out);

// Writes the (semi-)orthogonal matrix nearest to `matrix`, or returns false if that is too near singular.
bool polar(Device& device, const Vectors& matrix, float* out);

// A hash of integers and their places.
int64_t fingerprint(Device& device, const int64_t* values, int64_t count);

}  // namespace xlfast::cuda
