#include <cmath>

#include "base/random.h"
#include "cuda/dense.h"
#include "cuda/launch.cuh"

namespace xlfast::cuda {
namespace {

// One side of a product: `count` vectors, which are the rows or the columns of a row-major matrix.
struct Factor {
  const float* data;
  int64_t count;
  int pitch;
  bool by_rows;
  const int64_t* picks = nullptr;  // for columns: step s of the sum reads the matrix's row picks[2 s]

  static Factor rows_of(const Vectors& matrix) { return {matrix.data, matrix.count, matrix.dim, true}; }
  static Factor columns_of(const Vectors& matrix, const int64_t* picks = nullptr) {
    return {matrix.data, matrix.dim, matrix.dim, false, picks};
  }
};

// out[part][i][j] = scale * (left i . right j) + diagonal * (i == j), with each part over its share of the depth.
struct Product {
  Factor left, right;
  int64_t depth;
  float* out;
  float scale = 1, diagonal = 0;
  int parts = 1;
};

// A thread block makes a square of 16 kEach values a side, in rounds of kSteps.
constexpr int kProductThreads = 256, kSteps = 32;

template <int kEach>
struct Square {
  static constexpr int kSide = 16 * kEach, kFetches = kSide * kSteps / kProductThreads;
  static constexpr int kPitch = kSide + kEach;  // against bank conflicts

  struct alignas(4 * kEach) Run {
    float values[kEach];
  };

  // Neighbouring threads read neighbouring addresses: along the steps for rows, and along the vectors for columns.
  static XLFAST_INLINE void fetch(const Factor& factor, int64_t first_vector, int64_t first_step, int64_t end_step,
                                  float (&fetched)[kFetches]) {
    const int vectors = std::min<int64_t>(factor.count - first_vector, +kSide);
    const int steps = std::min<int64_t>(end_step - first_step, +kSteps);
    if (factor.by_rows) {
      const float* first = factor.data + first_vector * factor.pitch + first_step;
#pragma unroll
      for (int i = 0; i < kFetches; ++i) {
        const int vector = threadIdx.x / kSteps + i * (kProductThreads / kSteps), step = threadIdx.x % kSteps;
        fetched[i] = vector < vectors && step < steps ? __ldg(first + (vector * factor.pitch + step)) : 0.0f;
      }
    } else {
#pragma unroll
      for (int i = 0; i < kFetches; ++i) {
        const int step = threadIdx.x / kSide + i * (kProductThreads / kSide), vector = threadIdx.x % kSide;
        const int32_t row =
            factor.picks && step < steps ? __ldg(factor.picks + 2 * (first_step + step)) : first_step + step;
        const float* first = factor.data + int64_t{row} * factor.pitch + first_vector;
        fetched[i] = vector < vectors && step < steps ? __ldg(first + vector) : 0.0f;
      }
    }
  }

  XLFAST_INLINE void store(const Factor& factor, const float (&fetched)[kFetches]) {
    const int vector = factor.by_rows ? threadIdx.x / kSteps : threadIdx.x % kSide;
    const int step = factor.by_rows ? threadIdx.x % kSteps : threadIdx.x / kSide;
    const int stride = factor.by_rows ? kProductThreads / kSteps : kProductThreads / kSide * kPitch;
#pragma unroll
    for (int i = 0; i < kFetches; ++i) values[step * kPitch + vector + i * stride] = fetched[i];
  }

  XLFAST_INLINE Run run(int step, int number) const {
    return reinterpret_cast<const Run*>(values + step * kPitch)[number];
  }

  alignas(Run) float values[kSteps * kPitch];
};

template <int kEach>
__global__ void __launch_bounds__(kProductThreads, 2) product_kernel(Product product) {
  using Staged = Square<kEach>;
  Staged* const staged = reinterpret_cast<Staged*>(ptx::shared_memory());
  const Factor &left = product.left, &right = product.right;
  const unsigned across = divide_up(right.count, Staged::kSide), squares = gridDim.x / product.parts;
  const int64_t part = blockIdx.x / squares;
  const int64_t first_row = int64_t{blockIdx.x % squares / across} * Staged::kSide;
  const int64_t first_column = blockIdx.x % across * Staged::kSide;
  const int64_t begin = product.depth * part / product.parts, end = product.depth * (part + 1) / product.parts;
  const int own_row = threadIdx.x / 16, own_column = threadIdx.x % 16;

  float sums[kEach][kEach] = {}, fetched[2][Staged::kFetches] = {};
  // Each round multiplies what the one before has fetched.
#pragma unroll 1
  for (int64_t first = begin; first < end + kSteps; first += kSteps) {
    __syncthreads();
    staged[0].store(left, fetched[0]);
    staged[1].store(right, fetched[1]);
    __syncthreads();
    Staged::fetch(left, first_row, first, end, fetched[0]);
    Staged::fetch(right, first_column, first, end, fetched[1]);
    if (first == begin) continue;
#pragma unroll 8
    for (int step = 0; step < kSteps; ++step) {
      const typename Staged::Run a = staged[0].run(step, own_row), b = staged[1].run(step, own_column);
#pragma unroll
      for (int at = 0; at < kEach * kEach; ++at) {
        sums[at / kEach][at % kEach] = fmaf(a.values[at / kEach], b.values[at % kEach], sums[at / kEach][at % kEach]);
      }
    }
  }
#pragma unroll
  for (int at = 0; at < kEach * kEach; ++at) {
    const int64_t row = first_row + own_row * kEach + at / kEach,
                  column = first_column + own_column * kEach + at % kEach;
    if (row >= left.count || column >= right.count) continue;
    product.out[(part * left.count + row) * right.count + column] =
        product.scale * sums[at / kEach][at % kEach] + (row == column ? product.diagonal : 0.0f);
  }
}

int64_t squares_of(const Product& product, int side) {
  return divide_up(product.left.count, side) * divide_up(product.right.count, side) * product.parts;
}

// Large squares are the more efficient, if there are enough of them to fill the GPU.
void run(Device& device, const Product& product) {
  if (const int64_t squares = squares_of(product, Square<4>::kSide); squares >= device.multiprocessors) {
    launch(device, product_kernel<4>, {squares, kProductThreads, 2 * sizeof(Square<4>)}, product);
  } else {
    launch(device, product_kernel<2>, {squares_of(product, Square<2>::kSide), kProductThreads, 2 * sizeof(Square<2>)},
           product);
  }
}

XLFAST_INLINE double sum_of_squares(const float* values, int64_t count) {
  double sum = 0;
  for (int64_t at = threadIdx.x; at < count; at += blockDim.x) sum += double{values[at]} * values[at];
  return block_sum(sum);
}

__global__ void __launch_bounds__(kOneBlock.threads) unit_norm_kernel(const float* values, int64_t count, float* out) {
  const double inverse = 1 / sqrt(sum_of_squares(values, count));
  for (int64_t at = threadIdx.x; at < count; at += blockDim.x) out[at] = values[at] * inverse;
}

__global__ void __launch_bounds__(kOneBlock.threads) norm_kernel(const float* values, int64_t count, double* out) {
  const double norm = sqrt(sum_of_squares(values, count));
  if (threadIdx.x == 0) *out = norm;
}

// The stretch before each Newton-Schulz step that takes all singular values in [1e-6, 1] to 1 soonest (Chen and Chow,
// 2014). It is capped, or the largest values would first come so near zero that float32 lost their directions.
std::vector<float> stretches() {
  std::vector<float> found;
  for (double least = 1e-6; least < 1 - 1e-9;) {
    const double stretch = std::min(1.6, std::sqrt(3 / (1 + least + least * least)));
    found.push_back(stretch);
    least = stretch * least * (3 - stretch * stretch * least * least) / 2;
  }
  return found;
}

}  // namespace

void multiply(Device& device, const Vectors& x, const Vectors& w, float* out) {
  run(device, {Factor::rows_of(x), Factor::columns_of(w), x.dim, out});
}

bool pair_product(Device& device, const Vectors& x, const Vectors& z, const int64_t* pairs, int64_t count, float* out) {
  const auto stray_memory = Memory<int32_t>::zeros(device, 1);
  int32_t* strays = stray_memory.data();
  for_each(device, 2 * count, [=] __device__(int64_t at) {
    if (pairs[at] < 0 || pairs[at] >= (at % 2 ? z.count : x.count)) atomicMax(strays, 1);
  });
  if (stray_memory.read()) return false;

  // As on the CPU, about a thousand pairs are summed in float32, and those sums in float64.
  constexpr int64_t kPairsPerPart = 1024, kMostPartValues = 64 << 20;
  const int64_t size = int64_t{x.dim} * z.dim;
  const int parts = std::max<int64_t>(1, std::min(divide_up(count, kPairsPerPart), kMostPartValues / size));
  const Memory<float> part_memory(device, parts * size);
  float* sums = part_memory.data();
  run(device, {Factor::columns_of(x, pairs), Factor::columns_of(z, pairs + 1), count, sums, 1, 0, parts});
  for_each(device, size, [=] __device__(int64_t at) {
    double total = 0;
    for (int part = 0; part < parts; ++part) total += sums[part * size + at];
    out[at] = total;
  });
  return true;
}

bool polar(Device& device, const Vectors& matrix, float* out) {
  const bool tall = matrix.count >= matrix.dim;
  const int narrow = tall ? matrix.dim : matrix.count;
  const int64_t size = matrix.count * matrix.dim, depth = size / narrow;
  const std::vector<float> steps = stretches();
  const Memory<float> spare(device, size), gram_memory(device, int64_t{narrow} * narrow);
  const Vectors gram = {gram_memory.data(), narrow, narrow};
  const auto set_gram = [&](const Vectors& of, float scale, float diagonal) {
    const Factor factor = tall ? Factor::columns_of(of) : Factor::rows_of(of);
    run(device, {factor, factor, depth, gram_memory.data(), scale, diagonal});
  };

  float *current = out, *next = spare.data();
  if (steps.size() % 2) std::swap(current, next);  // so that the last step writes to `out`
  launch(device, unit_norm_kernel, kOneBlock, matrix.data, size, current);
  for (const float stretch : steps) {
    const Vectors x = {current, matrix.count, matrix.dim};
    set_gram(x, -0.5f * stretch * stretch * stretch, 1.5f * stretch);
    tall ? multiply(device, x, gram, next) : multiply(device, gram, x, next);
    std::swap(current, next);
  }

  const Memory<double> residual(device, 1);
  set_gram({out, matrix.count, matrix.dim}, 1, -1);
  launch(device, norm_kernel, kOneBlock, gram.data, gram.count * gram.dim, residual.data());
  return residual.read() < 1e-5 * std::sqrt(narrow);
}

int64_t fingerprint(Device& device, const int64_t* values, int64_t count) {
  const auto memory = Memory<int64_t>::zeros(device, 1);
  int64_t* total = memory.data();
  for_each(device, count, [=] __device__(int64_t at) { atomic_add(total, RandomKey(at)[values[at]].bits()); });
  return memory.read();
}

}  // namespace xlfast::cuda
