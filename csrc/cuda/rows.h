// Small steps on the rows of a float32 matrix, so that the arrays around a search can stay on the GPU.
#pragma once

#include "cuda/device.h"

namespace xlfast::cuda {

// Row-major, and changed in place.
struct Matrix {
  float* data;
  int64_t rows, columns;
};

// Least first.
void sort_rows(Device& device, const Matrix& matrix);

// Subtracts from each row or column its mean, or else divides it by its length unless that is 0. Sums are in float64.
void normalise(Device& device, const Matrix& matrix, bool by_rows, bool centre);

// out[i] = factor * the mean of row i, which is rounded to float32 first.
void row_means(Device& device, const Matrix& scores, float factor, float* out);

// A score s of row i becomes 2 s - means[i].
void finish_csls(Device& device, const Matrix& scores, const float* means);

// Whether no value is NaN or beyond the limit, of either sign.
bool all_within(Device& device, const float* values, int64_t count, float limit);

}  // namespace xlfast::cuda
