// Models of the PTX instructions. An asynchronous one spoils its destination at once and acts as late as it may, so
// that a missing wait, or a buffer reused too soon, gives a wrong answer.
//
// Fragment layouts are written as CUTLASS states them (cute/atom/mma_traits_sm75.hpp, _sm80.hpp, _sm90_gmma.hpp): sizes
// and strides that take a thread and a value to a column-major index. The kernels do not use that notation, so the two
// cannot share a slip.
#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "cuda/ptx.cuh"

namespace xlfast::cuda::ptx {
namespace {

using simt::require;

struct Mode {
  int size, stride;
};

std::vector<int> indices_of(std::initializer_list<Mode> modes) {
  std::vector<int> indices = {0};
  for (const Mode mode : modes) {
    const int known = indices.size();
    for (int at = known; at < known * mode.size; ++at)
      indices.push_back(indices[at % known] + at / known * mode.stride);
  }
  return indices;
}

struct Layout {
  Layout(std::initializer_list<Mode> thread_modes, std::initializer_list<Mode> value_modes)
      : threads(indices_of(thread_modes)), values(indices_of(value_modes)) {}

  std::vector<int> threads, values;
};

const Layout k8x16({{4, 32}, {8, 1}}, {{4, 8}}), k8x8Sums({{4, 16}, {8, 1}}, {{2, 8}});
const Layout k16x32({{4, 64}, {8, 1}}, {{4, 16}, {2, 8}, {2, 256}}), k8x32({{4, 32}, {8, 1}}, {{4, 8}, {2, 128}});
const Layout k16x8Sums({{4, 32}, {8, 1}}, {{2, 16}, {2, 8}});
const Layout k64x128Sums({{4, 128}, {8, 1}, {4, 16}}, {{2, 64}, {2, 8}, {16, 512}});

struct Fragments {
  int32_t* sums;
  const void *a, *b;
};

template <int kDepth>
int32_t product(const int8_t* a, const int8_t* b) {
  int32_t sum = 0;
  for (int k = 0; k < kDepth; ++k) sum += a[k] * b[k];
  return sum;
}

template <int kVectors, int kDepth>
void scatter(const Layout& layout, int lane, const void* fragment, int8_t (&matrix)[kVectors][kDepth]) {
  for (int value = 0; value < kVectors * kDepth / 32; ++value) {
    const unsigned index = layout.threads[lane] + layout.values[value];
    matrix[index % kVectors][index / kVectors] = static_cast<const int8_t*>(fragment)[value];
  }
}

template <int kRows, int kDepth>
void multiply(const simt::Exchange& lanes, const Layout& of_a, const Layout& of_b, const Layout& of_sums) {
  const auto fragments = [&](int lane) { return reinterpret_cast<const Fragments*>(lanes.given[lane]); };
  int8_t a[kRows][kDepth], b[8][kDepth];
  for (int lane = 0; lane < 32; ++lane) {
    scatter(of_a, lane, fragments(lane)->a, a);
    scatter(of_b, lane, fragments(lane)->b, b);
  }
  for (int lane = 0; lane < 32; ++lane) {
    for (int value = 0; value < kRows / 4; ++value) {
      const unsigned index = of_sums.threads[lane] + of_sums.values[value];
      fragments(lane)->sums[value] += product<kDepth>(a[index % kRows], b[index / kRows]);
    }
  }
}

struct Copy {
  uint8_t* destination;
  const void* source;
  int bytes;
};

Copy start_copy(uint32_t destination, const void* global, int bytes) {
  require(reinterpret_cast<uintptr_t>(global) % 16 == 0 && bytes % 16 == 0, "an asynchronous copy is misaligned");
  const Copy copy = {simt::shared_bytes_at(destination, bytes, 16), global, bytes};
  std::memset(copy.destination, 0x55, bytes);
  return copy;
}

void complete(const Copy& copy) { std::memcpy(copy.destination, copy.source, copy.bytes); }

struct Product {
  int32_t* sums;
  uint64_t a, b;
  bool accumulate;
};

// Reads 32 dimensions of one vector of a K-major operand. In units of 16 bytes, a swizzle of width W lays vectors out
// as ((8, n), 2) : ((W, stride offset), 1), and then turns the low address bits by those from bit 7 on.
void read_vector(uint64_t descriptor, int vector, int8_t (&out)[32]) {
  constexpr uint64_t kReservedAndBaseOffset = 0x3fffc000c000c000;
  constexpr int kWidths[] = {0, 8, 4, 2};
  const uint32_t start = descriptor & 0x3fff, stride_offset = descriptor >> 32 & 0x3fff,
                 width = kWidths[descriptor >> 62];
  if (descriptor & kReservedAndBaseOffset || width == 0 || start % (8 * width) >= width) {
    require(false, "a matrix descriptor is invalid, or not of a kind that is modelled");
  }
  for (int half = 0; half < 2; ++half) {
    const uint32_t unit = start + vector % 8 * width + vector / 8 * stride_offset + half;
    std::memcpy(out + 16 * half, simt::shared_bytes_at(16 * (unit ^ (unit >> 3 & (width - 1))), 16, 16), 16);
  }
}

// Makes one warp's share of a wgmma, from each lane's Product.
void multiply_from_shared(simt::Exchange& lanes) {
  const Product& first = *reinterpret_cast<const Product*>(lanes.given[0]);
  int8_t a[64][32], b[128][32];
  for (int row = 0; row < 64; ++row) read_vector(first.a, row, a[row]);
  for (int column = 0; column < 128; ++column) read_vector(first.b, column, b[column]);
  for (int lane = 0; lane < 32; ++lane) {
    const Product& own = *reinterpret_cast<const Product*>(lanes.given[lane]);
    require(own.a == first.a && own.b == first.b, "the lanes of a wgmma name different operands");
    const int of_thread = k64x128Sums.threads[simt::thread_index.x % 128 / 32 * 32 + lane];
    for (int value = 0; value < 64; ++value) {
      const unsigned index = of_thread + k64x128Sums.values[value];
      own.sums[value] = (own.accumulate ? own.sums[value] : 0) + product<32>(a[index % 64], b[index / 64]);
    }
  }
}

void complete(const Product& pending) { simt::exchange(reinterpret_cast<uint64_t>(&pending), multiply_from_shared); }

// One thread's operations, in the groups that it has committed.
template <class Operation>
class Groups {
 public:
  void add(const Operation& operation) { waiting_.push_back({operation, committed_}); }
  void commit() { ++committed_; }
  bool idle() const { return waiting_.empty(); }

  void complete_all_but(int groups) {
    auto end = waiting_.begin();
    for (; end != waiting_.end() && end->second < committed_ - groups; ++end) complete(end->first);
    waiting_.erase(waiting_.begin(), end);
  }

 private:
  std::vector<std::pair<Operation, int64_t>> waiting_;
  int64_t committed_ = 0;
};

struct Thread {
  Groups<Copy> copies;
  Groups<Product> products;
  bool fenced = false;
} threads[1024];

Thread& own(int least_capability) {
  require(simt::capability >= least_capability, "this GPU lacks an instruction");
  return threads[simt::thread_index.x];
}

struct Barrier {
  int arrivals, missing;
  int bytes = 0, parity = 0;
  bool fenced = false;
  std::vector<Copy> copies = {};

  void update(int arrived, int expected_bytes) {
    missing -= arrived;
    bytes += expected_bytes;
    require(missing >= 0 && bytes < 1 << 20, "a barrier's count is out of range");
    if (missing > 0 || bytes != 0) return;
    missing = arrivals;
    parity ^= 1;
  }
};
std::map<uint32_t, Barrier> barriers;

Barrier& barrier_at(uint32_t address) {
  const auto found = barriers.find(address);
  require(found != barriers.end() && found->second.fenced, "a barrier is used before it is initialised and fenced");
  return found->second;
}

}  // namespace

// Lanes 8 i to 8 i + 7 give the rows of matrix i, and four neighbouring lanes receive each row.
void ldmatrix_x4(uint32_t (&out)[4], uint32_t row_address) {
  const simt::Exchange& rows = simt::exchange(row_address, [](simt::Exchange&) {});
  const int lane = simt::thread_index.x % 32;
  for (int matrix = 0; matrix < 4; ++matrix) {
    std::memcpy(out + matrix, simt::shared_bytes_at(rows.given[8 * matrix + lane / 4], 16, 16) + lane % 4 * 4, 4);
  }
}

void mma_m8n8k16(int32_t* sums, uint32_t a, uint32_t b) {
  const Fragments fragments = {sums, &a, &b};
  simt::exchange(reinterpret_cast<uint64_t>(&fragments),
                 [](simt::Exchange& lanes) { multiply<8, 16>(lanes, k8x16, k8x16, k8x8Sums); });
}

void mma_m16n8k32(int32_t* sums, const uint32_t* a, const uint32_t* b) {
  own(80);
  const Fragments fragments = {sums, a, b};
  simt::exchange(reinterpret_cast<uint64_t>(&fragments),
                 [](simt::Exchange& lanes) { multiply<16, 32>(lanes, k16x32, k8x32, k16x8Sums); });
}

int32_t redux_add(int32_t value) {
  own(80);
  const auto add = [](simt::Exchange& lanes) {
    lanes.result = 0;
    for (const uint64_t given : lanes.given) lanes.result += given;
  };
  return simt::exchange(value, add).result;
}

int32_t redux_max(int32_t value) {
  own(80);
  const auto greatest = [](simt::Exchange& lanes) {
    lanes.result = *std::max_element(lanes.given, lanes.given + 32, std::less<int64_t>());
  };
  return simt::exchange(value, greatest).result;
}

void cp_async_16(uint32_t destination, const void* global) { own(80).copies.add(start_copy(destination, global, 16)); }
void cp_async_commit() { own(80).copies.commit(); }
void complete_copies(int still_pending) { own(80).copies.complete_all_but(still_pending); }

void mbarrier_init(uint32_t barrier, int arrivals) {
  own(90);
  simt::shared_bytes_at(barrier, 8, 8);
  barriers.insert_or_assign(barrier, Barrier{arrivals, arrivals});
}

void fence_mbarrier_init() {
  for (auto& entry : barriers) entry.second.fenced = true;
}

void mbarrier_arrive(uint32_t barrier) { barrier_at(barrier).update(1, 0); }
void mbarrier_arrive_expect(uint32_t barrier, int bytes) { barrier_at(barrier).update(1, bytes); }

bool mbarrier_try_wait(uint32_t address, int parity) {
  Barrier& barrier = barrier_at(address);
  if (barrier.parity != parity) return true;
  if (barrier.copies.empty()) {
    simt::yield_to_block();
  } else {
    complete(barrier.copies.back());
    barrier.update(0, -barrier.copies.back().bytes);
    barrier.copies.pop_back();
  }
  return false;
}

void cp_async_bulk(uint32_t destination, const void* global, int bytes, uint32_t barrier) {
  barrier_at(barrier).copies.push_back(start_copy(destination, global, bytes));
}

void wgmma_fence() {
  own(90).fenced = true;
  simt::sync_warp();
}

void wgmma_commit() { own(90).products.commit(); }

void wgmma_m64n128k32(int32_t (&sums)[64], uint64_t a, uint64_t b, bool accumulate) {
  require(own(90).fenced, "wgmma without a fence since its registers were last free");
  own(90).products.add({sums, a, b, accumulate});
}

void complete_products(int still_pending) {
  own(90).products.complete_all_but(still_pending);
  if (still_pending == 0) own(90).fenced = false;
}

}  // namespace xlfast::cuda::ptx

void simt::require_nothing_in_flight() {
  using namespace xlfast::cuda::ptx;
  for (unsigned thread = 0; thread < block_size.x; ++thread) {
    require(threads[thread].copies.idle() && threads[thread].products.idle(), "a thread ended with work in flight");
  }
  for (const auto& entry : barriers) require(entry.second.copies.empty(), "a block ended with a copy in flight");
  barriers.clear();
}
