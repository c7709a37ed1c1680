// From float32 vectors to int8 codes with measured errors: centre, rotate, round. A warp takes a vector.
#include "base/random.h"
#include "cuda/launch.cuh"
#include "cuda/packed.h"
#include "search/bounds.h"

namespace xlfast::cuda {
namespace {

constexpr int kQuantiseWarps = 8;
constexpr int kSegment = 1024;  // dimensions that are rotated together
constexpr int kCentreSample = 64, kPeakSample = 1024;
constexpr float kSafety = 1.001f;
constexpr double kFixedPoint = 1 << 20;  // integer sums do not depend on their order

// Of one side's centred vectors. A peak is the largest rotated coordinate, as a share of the norm.
struct Survey {
  int32_t longest_bits;
  int64_t sampled, peaks, squared_peaks;
};

// Random signs, then the orthonormal Hadamard transform; `size` is a power of two, from 64 to 1,024.
__device__ void mix(float* values, int size, int seed) {
  const uint32_t signs = RandomKey(seed * kWarp + lane()).bits();
  const float norm = 1 / sqrtf(size);
  for (int at = lane(); at < size; at += kWarp) values[at] *= signs >> at / kWarp & 1 ? norm : -norm;
  __syncwarp();
  for (int half = 1; half < size; half *= 2) {
    for (int pair = lane(); pair < size / 2; pair += kWarp) {
      float* low = values + pair + (pair & -half);
      const float a = low[0], b = low[half];
      low[0] = a + b;
      low[half] = a - b;
    }
    __syncwarp();
  }
}

// An orthogonal map that spreads large coordinates; `size` is a multiple of 64.
__device__ void rotate(float* values, int size, int seed) {
  const int power = 1 << (31 - __clz(size));
  mix(values, power, 2 * seed);
  if (power == size) return;
  mix(values + size - power, power, 2 * seed + 1);
  for (int at = lane(); at < size / 2; at += kWarp) {  // the two transforms may barely overlap
    const float a = values[at] * 0.70710678f, b = values[at + size / 2] * 0.70710678f;
    values[at] = a + b;
    values[at + size / 2] = a - b;
  }
  __syncwarp();
}

// One vector less its side's centre, padded with zeros to whole slices.
class Centred {
 public:
  __device__ Centred(const Packed& side, int32_t p, const float* centre)
      : row_(side.block.row(side.block.id(p))),
        centre_(centre),
        scale_(side.scale(p)),
        dim_(side.block.dim),
        depth_(side.slices * kSlice) {}

  __device__ float operator[](int at) const { return at < dim_ ? row_[at] * scale_ - centre_[at] : 0.0f; }

  // Sums term(value, dimension) over the warp, in segments to keep the rounding within the margin.
  template <class Term>
  __device__ float sum(Term term) const {
    float total = 0;
    for (int first = 0; first < dim_; first += kSegment) {
      float part = 0;
      for (int at = first + lane(); at < std::min(dim_, first + kSegment); at += kWarp) part += term((*this)[at], at);
      total += part;
    }
    return lane_sum(total);
  }

  // Calls visit(first dimension, four values) for all of the rotated vector, spread over the lanes.
  template <class Visit>
  __device__ void for_rotated(Visit visit) const {
    float* values = reinterpret_cast<float*>(ptx::shared_memory()) + warp_in_block() * std::min(depth_, +kSegment);
    for (int first = 0; first < depth_; first += kSegment) {
      const int size = std::min(depth_ - first, +kSegment);
      for (int at = lane(); at < size; at += kWarp) values[at] = (*this)[first + at];
      rotate(values, size, first / kSegment);
      for (int at = 4 * lane(); at < size; at += 4 * kWarp) visit(first + at, *reinterpret_cast<float4*>(values + at));
      __syncwarp();
    }
  }

 private:
  const float *row_, *centre_;
  float scale_;
  int dim_, depth_;
};

Grid warp_grid(const Packed& side, int64_t warps) {
  const int segment = std::min(side.slices * kSlice, kSegment);
  return {divide_up(warps, kQuantiseWarps), kQuantiseWarps * kWarp,
          static_cast<int>(kQuantiseWarps * segment * sizeof(float))};
}

void find_centre(Device& device, const Packed& side, float* centre) {
  const int sampled = std::min(side.block.count, kCentreSample);
  for_each_warp(device, side.block.dim, [=] __device__(int64_t at) {
    float total = 0;
    for (int p = lane(); p < sampled; p += kWarp) total += side.block.row(side.block.id(p))[at] * side.scale(p);
    total = lane_sum(total);
    if (lane() == 0) centre[at] = total / sampled;
  });
}

__global__ void survey_kernel(Packed side, const float* centre, Survey* survey) {
  float longest = 0;
  for (int32_t p = thread_in_grid() / kWarp; p < side.block.count; p += gridDim.x * kQuantiseWarps) {
    const Centred vector(side, p, centre);
    const float norm = sqrtf(vector.sum([](float value, int) { return value * value; }));
    longest = fmaxf(longest, norm);
    if (p >= kPeakSample || !(norm > 1e-15f && norm < 1e15f)) continue;
    float peak = 0;
    vector.for_rotated([&](int, float4 four) {
      peak = fmaxf(peak, fmaxf(fmaxf(fabsf(four.x), fabsf(four.y)), fmaxf(fabsf(four.z), fabsf(four.w))));
    });
    const double share = lane_max(peak) / norm;
    if (lane() == 0) {
      atomic_add(&survey->sampled, 1);
      atomic_add(&survey->peaks, share * kFixedPoint);
      atomic_add(&survey->squared_peaks, share * share * kFixedPoint * kFixedPoint);
    }
  }
  if (lane() == 0) atomicMax(&survey->longest_bits, std::bit_cast<int32_t>(longest));
}

// A peak that few vectors exceed. Those are clipped, and their errors say so.
__device__ float ample_peak(const Survey& survey) {
  if (survey.sampled == 0) return 1;
  const double mean = survey.peaks / kFixedPoint / survey.sampled;
  const double variance = survey.squared_peaks / (kFixedPoint * kFixedPoint) / survey.sampled - mean * mean;
  return mean + 2.5 * sqrt(fmax(variance, 0.0));
}

__global__ void frame_kernel(const float* centres, const Survey* surveys, int dim, int depth, Frame* out) {
  const auto product = [&](int a, int b) {
    double total = 0;
    for (int at = lane(); at < dim; at += kWarp) total += double{centres[a * dim + at]} * centres[b * dim + at];
    return lane_sum(total);
  };
  Frame frame = {.unit = 1,
                 .centres = product(0, 1),
                 .margin = rounding_margin(dim),
                 .inverse_scale = {},
                 .reach = {},
                 .usable = 1};
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    const float centre_norm = sqrt(product(side, side));
    // Still finer codes would make the centre's share of a score overflow the offsets.
    const float longest = kSafety * fmaxf(std::bit_cast<float>(surveys[side].longest_bits), centre_norm / 64);
    if (longest > 1e-10f && longest < 1e15f) {
      frame.inverse_scale[side] = 127 / (longest * ample_peak(surveys[side]));
      frame.reach[side] = longest * frame.inverse_scale[side] + 0.5f * sqrtf(depth);
      frame.unit /= frame.inverse_scale[side];
      frame.margin *= longest + centre_norm;
    } else {
      frame.usable = 0;
    }
  }
  if (lane() == 0) *out = frame;
}

__global__ void quantise_kernel(Packed side, int which, const float* centres, Frame* frame) {
  const int32_t p = thread_in_grid() / kWarp;
  const int dim = side.block.dim, depth = side.slices * kSlice;
  const auto word_at = [&](int at) -> uint32_t& {
    return *reinterpret_cast<uint32_t*>(side.brick(p / kTile, at / kSlice) + brick_offset(p % kTile, at % kSlice));
  };
  if (p >= side.block.count) {
    for (int at = 4 * lane(); at < depth; at += 4 * kWarp) word_at(at) = 0;
    if (lane() == 0) side.marks[p] = {kClosedBar, -kMostOffset};
    return;
  }

  const int32_t id = side.block.id(p);
  const Centred vector(side, p, centres + which * dim);
  const float* other_centre = centres + (1 - which) * dim;
  const float shift = vector.sum([=](float value, int at) { return value * other_centre[at]; });
  const float inverse_scale = frame->inverse_scale[which];
  float squared_error = 0;
  vector.for_rotated([&](int at, float4 four) {
    const float values[4] = {four.x, four.y, four.z, four.w};
    uint32_t word = 0;
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) {
      const float exact = values[byte] * inverse_scale, code = rintf(fminf(fmaxf(exact, -127.0f), 127.0f));
      squared_error += (exact - code) * (exact - code);
      word |= (static_cast<int32_t>(code) & 0xffu) << 8 * byte;
    }
    word_at(at) = word;
  });
  const float error = sqrtf(lane_sum(squared_error));
  if (lane() != 0) return;

  // By Cauchy-Schwarz, in code units: |x.y - X.Y| <= error(x) |y| + |X| error(y) for codes X and Y.
  const double unit = frame->unit, slack = kSafety * error * frame->reach[1 - which];
  const double offset = ceil((double{nudged_up(side.block.bias_of(id))} + shift) / unit + slack);
  if (!(offset <= kMostOffset)) atomicAnd(&frame->usable, 0);
  side.marks[p] = {kClosedBar, static_cast<int32_t>(fmin(fmax(offset, -1.0 * kMostOffset), 1.0 * kMostOffset))};
  side.lifts[p] = shift + frame->centres + unit * slack + frame->margin;
  // A score is usually both slacks below its bound, give or take a share that shrinks with the width.
  const double usual_slack = slack + 1.1f * sqrtf(depth / 12.0f) * frame->reach[which];
  side.spreads[p] = fmin(usual_slack * (1 + 2 / sqrtf(depth)) + 2 * frame->margin / unit + 4, 1.0 * kMostOffset);
}

}  // namespace

void quantise(Device& device, const Packed& x, const Packed& y, Frame* frame) {
  const int dim = x.block.dim;
  const Memory<float> centres(device, 2 * dim);
  const auto surveys = Memory<Survey>::zeros(device, 2);
  const Packed* sides[2] = {&x, &y};
  for (int which = 0; which < 2; ++which) {
    const Packed& side = *sides[which];
    float* centre = centres.data() + which * dim;
    find_centre(device, side, centre);
    const int resident_warps = 48 * device.multiprocessors;
    launch(device, survey_kernel, warp_grid(side, std::min(side.block.count, resident_warps)), side, centre,
           surveys.data() + which);
  }
  launch(device, frame_kernel, {1, kWarp}, centres.data(), surveys.data(), dim, x.slices * kSlice, frame);
  for (int which = 0; which < 2; ++which) {
    const Packed& side = *sides[which];
    launch(device, quantise_kernel, warp_grid(side, side.padded()), side, which, centres.data(), frame);
  }
}

}  // namespace xlfast::cuda
