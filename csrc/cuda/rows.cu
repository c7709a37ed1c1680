#include "cuda/rows.h"
#include "cuda/select.cuh"

namespace xlfast::cuda {
namespace {

constexpr int kSortThreads = 256;

// A thread block takes a row.
__global__ void __launch_bounds__(kSortThreads) sort_kernel(Matrix matrix, bool in_shared_memory) {
  const int width = matrix.columns;
  float* const row = matrix.data + blockIdx.x * matrix.columns;
  float* const values = in_shared_memory ? reinterpret_cast<float*>(ptx::shared_memory()) : row;
  for (int at = threadIdx.x; at < width && in_shared_memory; at += kSortThreads) values[at] = row[at];
  __syncthreads();
  sort_in_place<kSortThreads>(values, width, [](float a, float b) { return a < b; });
  for (int at = threadIdx.x; at < width && in_shared_memory; at += kSortThreads) row[at] = values[at];
}

}  // namespace

void sort_rows(Device& device, const Matrix& matrix) {
  const int row_bytes = matrix.columns * sizeof(float);
  const bool fits = row_bytes <= kUsualSharedBytes;
  launch(device, sort_kernel, {matrix.rows, kSortThreads, fits ? row_bytes : 0}, matrix, fits);
}

void normalise(Device& device, const Matrix& matrix, bool by_rows, bool centre) {
  const int64_t length = by_rows ? matrix.columns : matrix.rows, stride = by_rows ? 1 : matrix.columns;
  for_each_warp(device, by_rows ? matrix.rows : matrix.columns, [=] __device__(int64_t line) {
    float* values = matrix.data + line * (by_rows ? matrix.columns : 1);
    double total = 0;
    for (int64_t at = lane(); at < length; at += kWarp) {
      const double value = values[at * stride];
      total += centre ? value : value * value;
    }
    total = lane_sum(total);
    const float mean = total / length, norm = total > 0 ? sqrt(total) : 1.0;
    for (int64_t at = lane(); at < length; at += kWarp) {
      float& value = values[at * stride];
      value = centre ? value - mean : value / norm;
    }
  });
}

void row_means(Device& device, const Matrix& scores, float factor, float* out) {
  for_each(device, scores.rows, [=] __device__(int64_t row) {
    double total = 0;
    for (int64_t at = 0; at < scores.columns; ++at) total += scores.data[row * scores.columns + at];
    out[row] = factor * static_cast<float>(total / scores.columns);
  });
}

void finish_csls(Device& device, const Matrix& scores, const float* means) {
  for_each(device, scores.rows * scores.columns,
           [=] __device__(int64_t at) { scores.data[at] = 2 * scores.data[at] - means[at / scores.columns]; });
}

bool all_within(Device& device, const float* values, int64_t count, float limit) {
  const auto memory = Memory<int32_t>::zeros(device, 1);
  int32_t* beyond = memory.data();
  for_each(device, count, [=] __device__(int64_t at) {
    if (!(fabsf(values[at]) <= limit)) atomicMax(beyond, 1);
  });
  return !memory.read();
}

}  // namespace xlfast::cuda
