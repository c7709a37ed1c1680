// Exact search on the GPU. Every pointer is to device memory, unless it says otherwise.
#pragma once

#include <span>

#include "cuda/device.h"
#include "search/keys.h"
#include "search/vectors.h"

namespace xlfast::cuda {

// Fills the places of a list that no candidate has taken yet. It is below every real key.
inline constexpr uint8_t kNoKeyByte = 0x80;
inline constexpr Key kNoKey = static_cast<Key>(0x8080808080808080);

// One list of neighbours for each vector, best first.
struct Lists {
  Key* keys = nullptr;
  int32_t longest = 0;
  int64_t total = 0;
  const int64_t* starts = nullptr;  // these two are null if all lists have one length
  const int32_t* lengths = nullptr;

  constexpr std::span<Key> operator[](int64_t i) const {
    return {keys + (starts ? starts[i] : i * longest), static_cast<size_t>(starts ? lengths[i] : longest)};
  }
};

// Owns lists, which start empty.
class ListMemory {
 public:
  ListMemory(Device& device, int64_t count, int32_t length);
  ListMemory(Device& device, int64_t count, Memory<int32_t> lengths);

  const Lists& lists() const { return lists_; }

 private:
  void allocate_keys(Device& device);

  Memory<Key> keys_;
  Memory<int64_t> starts_;
  Memory<int32_t> lengths_;
  Lists lists_;
};

// A table that is too large for the GPU stays on the host, and is sent over in blocks. Its scales are on the GPU.
struct Table {
  Vectors vectors;
  bool on_host = false;
};

// Scores are those that search/backend.h defines, to the bit.
struct Side {
  Table table;
  const float* bias = nullptr;
  Lists lists = {};
  const uint8_t* chosen = nullptr;  // if given, only the vectors that it flags take part
};

// Merges each vector's best candidates into its list, which may already hold some of them.
void search(Call& call, const Side& x, const Side& y);

// out[i] = ln sum_j exp(factor * score(i, j)), with every term in float32.
void log_sum_exp(Call& call, const Table& x, const Table& y, float factor, float* out);

struct Lengths {
  float largest_square;  // infinite if any row is not finite
  bool all_safe;         // each row is zero, or has a squared norm within the range given
  bool any_zero;
};

// Writes each row's inverse norm, or 1 for a zero row.
Lengths measure_rows(Call& call, const Table& table, float least_safe, float most_safe, float* inverse_norms);

// Writes lists of one length as two arrays.
void write_lists(Device& device, const Lists& lists, float* scores, int64_t* indices);

// Whether this build has the wgmma sweep for the device.
bool has_wgmma(const Device& device);

}  // namespace xlfast::cuda
