// The part of a side that is searched at one time, and the two ways to search it.
#pragma once

#include "cuda/search.h"

namespace xlfast::cuda {

inline constexpr int32_t kMostBlockRows = 1 << 18;

// An id is a row number of the whole side, and indexes its scales, biases and lists.
struct Block {
  const float* data;  // starts at the row `first`
  int32_t first;
  int dim;
  const float *scale, *bias;
  Lists lists;
  int32_t count;
  const int32_t* ids;  // of the `count` vectors that take part; null if they are consecutive

  constexpr int32_t id(int32_t at) const { return ids ? ids[at] : first + at; }
  constexpr const float* row(int32_t id) const { return data + int64_t{id - first} * dim; }
  constexpr float scale_of(int32_t id) const { return scale ? scale[id] : 1.0f; }
  constexpr float bias_of(int32_t id) const { return bias ? bias[id] : 0.0f; }
  constexpr bool seeks() const { return lists.total > 0; }

  constexpr Block only(const int32_t* some_ids, int32_t how_many) const {
    Block part = *this;
    part.ids = some_ids;
    part.count = how_many;
    return part;
  }
};

constexpr Key scored(const Block& own, int32_t id, const Block& other, int32_t other_id, float dot) {
  return make_key(dot * (own.scale_of(id) * other.scale_of(other_id)) + other.bias_of(other_id), other_id);
}

// Whether a screen stretches each vector of x to unit length, which it can if that changes no ranking. A side with
// scales has unit length already.
constexpr bool stretches_rows(const Block& x, const Block& y) { return !x.scale && !y.seeks() && !y.bias; }

// The factors that do so, by position in the block.
Memory<float> unit_gains(Device& device, const Block& block);

// The parts of a block whose vectors have about one length, the longest first.
struct Bands {
  std::vector<Block> blocks;
  Memory<int32_t> ids;
};

Bands split_by_length(Device& device, const Block& block);

// The vectors of each side whose lists a screen could not prove.
struct Unproven {
  Memory<int32_t> ids[2];
  int32_t counts[2];
};

// Updates the lists of both blocks through one int8 sweep.
Unproven screen(Call& call, const Block& x, const Block& y);

// The scratch memory that `screen` takes for `count` vectors of one side.
int64_t screen_bytes(int64_t count, int dim, const Lists& lists);

// Updates the lists of x from every float32 score.
void brute_force(Call& call, const Block& x, const Block& y);

// A sum of exponentials, as sum * exp(peak).
struct ExponentialSum {
  double sum;
  float peak;
};

// Adds exp(factor * score) of all of y to sums[id], for each vector of x.
void add_exponentials(Call& call, const Block& x, const Block& y, float factor, ExponentialSum* sums);

// The most scratch memory that those two take, if one row of scores fits in it.
int64_t brute_force_bytes(const Call& call);

}  // namespace xlfast::cuda
