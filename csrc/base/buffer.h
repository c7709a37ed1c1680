// Large scratch arrays: aligned, uninitialised, and on huge pages where the system offers them.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace xlfast {

template <class T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(size_t count) {
    constexpr size_t kCacheLine = 64, kHugePage = size_t{2} << 20;
    const size_t alignment = count * sizeof(T) >= 2 * kHugePage ? kHugePage : kCacheLine;
    const size_t bytes = (count * sizeof(T) / alignment + 1) * alignment;
    data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
    if (!data_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (alignment == kHugePage) madvise(data_.get(), bytes, MADV_HUGEPAGE);
#endif
  }

  T* data() const { return data_.get(); }
  T& operator[](size_t index) const { return data_.get()[index]; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, Free> data_;
};

}  // namespace xlfast
