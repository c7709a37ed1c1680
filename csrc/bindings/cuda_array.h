// An array in GPU memory, ours or another library's, and its exchange through DLPack.
//
// Every call from Python returns with our stream idle. So an array that we hand out is ready for any stream, and one
// that we borrowed can be handed back at any time.
#pragma once

#include <pybind11/numpy.h>

#include <atomic>

#include "cuda/convert.h"

namespace xlfast::cuda {

template <class T>
inline constexpr Element kElementOf = {std::is_integral_v<T> ? Kind::kInt : Kind::kFloat, 8 * sizeof(T)};

// Runs job() on the device without the GIL, and waits for the stream even if it throws.
template <class Job>
void run_on(Device& device, Job job) {
  const pybind11::gil_scoped_release released;
  const Device::Scope scope(device);
  try {
    job();
  } catch (...) {
    device.wait();
    throw;
  }
  device.wait();
}

class Array {
 public:
  using Shape = std::vector<int64_t>;

  // Contiguous and uninitialised.
  Array(Device& device, Element element, Shape shape);

  // Views what `producer.__dlpack__` gives. The producer makes our stream wait for the work that it has queued.
  static Array borrow(const pybind11::object& producer, int device_index);

  pybind11::capsule to_dlpack() const;
  pybind11::array to_numpy() const;

  // These need one or two dimensions. The first makes no copy if the array is contiguous float32.
  Array as_float32() const;
  Array take(const Array& rows) const;

  Device& device() const { return *device_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const;
  bool holds_real_numbers() const { return element_.is_readable(); }

  // Requires a contiguous array of T.
  template <class T>
  T* data() const {
    if (!holds(kElementOf<T>)) throw pybind11::value_error("expected a contiguous GPU array of another type");
    return static_cast<T*>(data_);
  }

 private:
  struct Owner {
    ~Owner() { release(seen_by_others); }
    std::function<void(bool seen_by_others)> release;
    std::atomic<bool> seen_by_others = false;
  };

  Array() = default;
  bool holds(Element element) const;
  Strided strided() const;
  template <class T>
  Array converted(const int64_t* picks, int64_t rows) const;
  template <class T>
  pybind11::array downloaded() const;

  Device* device_;
  std::shared_ptr<Owner> owner_;
  void* data_;
  Element element_;
  Shape shape_, strides_;
};

}  // namespace xlfast::cuda
