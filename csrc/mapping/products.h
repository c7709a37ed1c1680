// Products in which each output row is summed in one fixed order, so that it depends on its own input row alone.
// BLAS does not promise that: it rounds a row differently according to its place in a block.
#pragma once

#include <cstdint>

namespace xlfast::mapping {

// out (count, columns) = rows (count, depth) @ matrix (depth, columns). All are row-major and contiguous.
void multiply(const float* rows, int64_t count, int64_t depth, const float* matrix, int64_t columns, float* out);

// out[i] = the sum over j < terms of weights[i, j] * table[indices[i, j]], for rows of `width` values.
void weighted_sums(const float* table, int64_t width, const int64_t* indices, const float* weights, int64_t count,
                   int64_t terms, float* out);

}  // namespace xlfast::mapping
