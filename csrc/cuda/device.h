// A GPU, its one stream and its memory. This header needs no CUDA toolkit.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

struct CUstream_st;
struct CUmemPoolHandle_st;

namespace xlfast::cuda {

// The most scratch memory that one search takes, whatever its size.
inline constexpr int64_t kMostScratch = 3'000'000'000;

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws unless `status`, a cudaError_t, is success.
void check(int status);

struct Description {
  std::string name;
  int capability;  // 90 for sm_90
  int64_t bytes;
};

// Throws an Error that says whether the driver or the device is missing.
std::vector<Description> describe_devices();

// All work on a GPU goes to one stream, so memory can be freed, and reused, while kernels still wait to read it.
class Device {
 public:
  // Lives as long as the process.
  static Device& get(int index);

  // Makes the device current for this thread, as every method below requires, and then restores the caller's.
  class Scope {
   public:
    explicit Scope(const Device& device);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    int inner_, outer_ = 0;
  };

  void* allocate(int64_t bytes);
  // Needs no Scope. Memory that another library has seen may still be in use on that library's streams.
  void free(void* data, bool seen_by_others) noexcept;
  bool has_room(int64_t bytes) const;
  // The most memory in use since the last call.
  int64_t take_peak_bytes();

  void fill(void* data, uint8_t byte, int64_t bytes);
  // These three return when the stream is idle.
  void upload(void* destination, const void* source, int64_t bytes);
  void download(void* destination, const void* source, int64_t bytes);
  void wait();

  const int index;
  int capability, multiprocessors;
  CUstream_st* stream;

 private:
  explicit Device(int index);
  int64_t idle_bytes() const;

  CUmemPoolHandle_st* pool_;
};

// Uninitialised device memory.
template <class T>
class Memory {
 public:
  Memory() = default;
  Memory(Device& device, int64_t count) : data_(static_cast<T*>(device.allocate(count * sizeof(T))), Free{&device}) {}

  static Memory zeros(Device& device, int64_t count) {
    Memory memory(device, count);
    device.fill(memory.data(), 0, count * sizeof(T));
    return memory;
  }

  T* data() const { return data_.get(); }

  // Waits for the stream, and returns the first element.
  T read() const {
    T value;
    data_.get_deleter().device->download(&value, data(), sizeof value);
    return value;
  }

 private:
  struct Free {
    Device* device;
    void operator()(T* data) const { device->free(data, false); }
  };
  std::unique_ptr<T, Free> data_;
};

// The settings of one call. None of them changes an answer.
struct Call {
  Device& device;
  bool use_wgmma;
  std::optional<bool> screened;  // unset: when that is faster
  int64_t scratch_bytes;
  std::function<void()> checkpoint;  // throws to cancel
  int64_t redone = 0;                // lists that a screen has left to brute force
};

}  // namespace xlfast::cuda
