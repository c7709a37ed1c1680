// A screen gives all of a side one scale, so its error is a share of the longest vector. These keep lengths alike.
#include <utility>

#include "cuda/block.h"
#include "cuda/dots.cuh"

namespace xlfast::cuda {
namespace {

constexpr int kMostBands = 8;

// A class is a factor of 2 in the squared length. Zero vectors are in class 0.
constexpr int kLengthClasses = 256;
constexpr int length_class(float square) { return std::bit_cast<uint32_t>(square) >> 23 & (kLengthClasses - 1); }

struct Census {
  int32_t of_class[kLengthClasses];
};

// By position in the block.
Memory<float> squared_lengths(Device& device, const Block& block) {
  Memory<float> memory(device, block.count);
  float* squares = memory.data();
  for_each_warp(device, divide_up(block.count, kDotsPerWarp), [=] __device__(int64_t warp) {
    const int32_t p = warp * kDotsPerWarp + lane() / kDotLanes;
    const float* row = block.row(block.id(std::min(p, block.count - 1)));
    const float square = dot(row, row, block.dim);
    if (p < block.count && lane() % kDotLanes == 0) squares[p] = square;
  });
  return memory;
}

}  // namespace

Memory<float> unit_gains(Device& device, const Block& block) {
  Memory<float> memory = squared_lengths(device, block);
  float* values = memory.data();
  // With a greater gain, the margin for rounding would not cover a score that underflows.
  for_each(device, block.count, [=] __device__(int64_t p) { values[p] = 1 / sqrtf(fmaxf(values[p], 1e-20f)); });
  return memory;
}

Bands split_by_length(Device& device, const Block& block) {
  if (block.scale) return {{block}, {}};
  const Memory<float> square_memory = squared_lengths(device, block);
  const auto census_memory = Memory<Census>::zeros(device, 1);
  const float* squares = square_memory.data();
  int32_t* of_class = census_memory.data()->of_class;
  for_each(device, block.count, [=] __device__(int64_t p) { atomicAdd(of_class + length_class(squares[p]), 1); });

  // Without a bias, the best candidates are mostly the longer ones, so a band of mere candidates can be wider.
  const int classes_in_band = block.seeks() || block.bias ? 2 : 4;
  Census census = census_memory.read();
  std::vector<int32_t> starts;
  int32_t placed = 0;
  for (int current = kLengthClasses - 1, highest = 0; current >= 0; --current) {
    const bool too_short = current > 0 && highest - current >= classes_in_band && starts.size() < kMostBands;
    if (census.of_class[current] > 0 && (starts.empty() || too_short)) {
      starts.push_back(placed);
      highest = current;
    }
    placed += std::exchange(census.of_class[current], placed);
  }
  if (starts.size() == 1) return {{block}, {}};

  Bands bands = {{}, {device, block.count}};
  int32_t* ids = bands.ids.data();
  device.upload(of_class, &census, sizeof census);  // now where each class starts
  for_each(device, block.count,
           [=] __device__(int64_t p) { ids[atomicAdd(of_class + length_class(squares[p]), 1)] = block.id(p); });
  starts.push_back(placed);
  for (size_t band = 0; band + 1 < starts.size(); ++band) {
    bands.blocks.push_back(block.only(ids + starts[band], starts[band + 1] - starts[band]));
  }
  return bands;
}

}  // namespace xlfast::cuda
