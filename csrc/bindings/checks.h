// What memory safety needs of a search's arguments, on any device. xlfast.search checks the values.
#pragma once

#include <pybind11/pybind11.h>

#include "search/vectors.h"

namespace xlfast {

inline void require(bool condition, const char* message) {
  if (!condition) throw pybind11::value_error(message);
}

inline void set_device_error(const char* message) {
  pybind11::set_error(pybind11::module_::import("xlfast.errors").attr("DeviceError"), message);
}

template <class Size>
Vectors checked_matrix(const float* data, const Size* shape, int64_t dimensions) {
  require(dimensions == 2 && shape[0] < INT32_MAX - 1024 && shape[1] >= 1 && shape[1] <= kMaxDim,
          "expected a matrix within the size limits");
  return {data, shape[0], static_cast<int>(shape[1])};
}

inline void require_comparable(const Vectors& x, const Vectors& y) {
  require(x.dim == y.dim && x.count > 0 && y.count > 0, "expected two matrices with rows, of one width");
}

inline void require_correction(int neighbourhood, double keep = 1) {
  require(neighbourhood >= 0 && keep > 0 && keep <= 1, "expected a neighbourhood of 0 or more, and keep in (0, 1]");
}

}  // namespace xlfast
