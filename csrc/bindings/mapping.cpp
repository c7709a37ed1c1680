#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <stdexcept>

#include "bindings/workers.h"
#include "mapping/products.h"

namespace py = pybind11;

namespace xlfast::mapping {
namespace {

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Integers = py::array_t<int64_t, py::array::c_style | py::array::forcecast>;

constexpr int64_t kRowsPerTask = 192;

// Returns a new (count, columns) array, filled on all threads by fill(first row, rows, their place in it).
template <class Fill>
Floats fill_rows(int64_t count, int64_t columns, int threads, const Fill& fill) {
  Floats result({count, columns});
  float* const out = result.mutable_data();
  run_without_gil(threads, [&](Workers& workers) {
    workers.for_ranges(count, kRowsPerTask,
                       [&](int64_t begin, int64_t end) { fill(begin, end - begin, out + begin * columns); });
  });
  return result;
}

Floats multiply_arrays(const Floats& rows, const Floats& matrix, int threads) {
  if (rows.ndim() != 2 || matrix.ndim() != 2 || rows.shape(1) != matrix.shape(0)) {
    throw std::invalid_argument("rows and matrix must have shapes (n, d) and (d, e)");
  }
  const int64_t depth = matrix.shape(0), columns = matrix.shape(1);
  return fill_rows(rows.shape(0), columns, threads, [&](int64_t first, int64_t count, float* out) {
    multiply(rows.data() + first * depth, count, depth, matrix.data(), columns, out);
  });
}

Floats weighted_sums_of_arrays(const Floats& table, const Integers& indices, const Floats& weights, int threads) {
  if (table.ndim() != 2 || indices.ndim() != 2 || weights.ndim() != 2 ||
      !std::equal(indices.shape(), indices.shape() + 2, weights.shape())) {
    throw std::invalid_argument("the table must be a matrix, and indices and weights must share a shape (n, k)");
  }
  const int64_t size = table.shape(0), width = table.shape(1), terms = indices.shape(1);
  if (std::any_of(indices.data(), indices.data() + indices.size(), [=](int64_t i) { return i < 0 || i >= size; })) {
    throw std::out_of_range("an index lies outside the table");
  }
  return fill_rows(indices.shape(0), width, threads, [&](int64_t first, int64_t count, float* out) {
    weighted_sums(table.data(), width, indices.data() + first * terms, weights.data() + first * terms, count, terms,
                  out);
  });
}

}  // namespace
}  // namespace xlfast::mapping

PYBIND11_MODULE(_mapping, module) {
  module.def("multiply", &xlfast::mapping::multiply_arrays);
  module.def("weighted_sums", &xlfast::mapping::weighted_sums_of_arrays);
}
