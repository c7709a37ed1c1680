// The search kernels for Python.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cmath>
#include <optional>

#include "bindings/checks.h"
#include "bindings/workers.h"
#include "cpu/cpu_backend.h"
#include "cpu/dispatch.h"
#include "cpu/peak.h"
#include "cpu/table/scan.h"
#include "ops/csls.h"
#include "ops/induce.h"
#include "ops/profiles.h"

namespace py = pybind11;
using namespace py::literals;

namespace xlfast {
namespace {

using FloatArray = py::array_t<float, py::array::c_style>;
using IndexArray = py::array_t<int64_t, py::array::c_style>;
using PerRow = std::optional<FloatArray>;
using NeighbourArrays = std::pair<FloatArray, IndexArray>;

const float* per_row(const PerRow& values, int64_t rows) {
  require(!values || (values->ndim() == 1 && values->size() == rows), "expected one value for each row");
  return values ? values->data() : nullptr;
}

Vectors view(const FloatArray& matrix, const PerRow& scale = {}) {
  Vectors vectors = checked_matrix(matrix.data(), matrix.shape(), matrix.ndim());
  vectors.scale = per_row(scale, vectors.count);
  return vectors;
}

// The lists of one side, and the arrays that they are returned in.
struct Result {
  Result(int64_t rows, int64_t k, int64_t candidates)
      : k(std::clamp<int64_t>(k, 0, candidates)),
        arrays(FloatArray({rows, this->k}), IndexArray({rows, this->k})),
        scores(arrays.first.mutable_data()),
        indices(arrays.second.mutable_data()),
        lists(std::vector<int32_t>(rows, this->k)) {}

  NeighbourLists* wanted() { return k > 0 ? &lists : nullptr; }

  template <class Report>
  void write(Workers& workers, Report report) const {
    workers.for_ranges(lists.count(), 1 + 65536 / (k + 1), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        for (int64_t rank = 0; rank < k; ++rank) {
          scores[i * k + rank] = report(i, score_of(lists[i][rank]));
          indices[i * k + rank] = index_of(lists[i][rank]);
        }
      }
    });
  }

  void reverse_ties() const {
    for (int64_t first = 0, last = 1; first < lists.total_length(); first = last++) {
      while (last < lists.total_length() && scores[last] == scores[first] && last % k != 0) ++last;
      std::reverse(indices + first, indices + last);
    }
  }

  const int64_t k;
  NeighbourArrays arrays;
  float* const scores;
  int64_t* const indices;
  NeighbourLists lists;
};

class Engine {
 public:
  Engine(const std::string& kernel, int threads, cpu::Screening screening) : threads_(threads), screening_(screening) {
    for (const cpu::MicroKernel* usable : cpu::usable_kernels()) {
      if (kernel == usable->name) kernel_ = usable;
    }
    require(kernel_, "no such micro-kernel on this CPU");
    if (!cpu::obtain_permission(*kernel_)) {
      set_device_error(("the system does not let this process use the micro-kernel " + kernel).c_str());
      throw py::error_already_set();
    }
  }

  FloatArray squared_norms(const FloatArray& matrix) {
    const Vectors vectors = view(matrix);
    FloatArray result(vectors.count);
    float* out = result.mutable_data();
    run([&](Backend&, Workers& workers) {
      workers.for_ranges(vectors.count, 1 + (1 << 20) / vectors.dim, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          out[i] = kernel_->floats->dot(vectors.row(i), vectors.row(i), vectors.dim);
      });
    });
    return result;
  }

  auto topk(const FloatArray& x, const FloatArray& y, int64_t forward_k, int64_t backward_k, const PerRow& x_scale,
            const PerRow& y_scale, const PerRow& y_bias) {
    const Vectors rows = view(x, x_scale), columns = view(y, y_scale);
    require_comparable(rows, columns);
    const float* bias = per_row(y_bias, columns.count);
    Result forward(rows.count, forward_k, columns.count), backward(columns.count, backward_k, rows.count);
    run([&](Backend& backend, Workers& workers) {
      backend.search({rows, nullptr, forward.wanted()}, {columns, bias, backward.wanted()});
      for (const Result* result : {&forward, &backward}) result->write(workers, [](int64_t, float s) { return s; });
    });
    return std::pair(forward.arrays, backward.arrays);
  }

  auto csls(const FloatArray& x, const FloatArray& y, int64_t k, int neighbourhood, const PerRow& x_scale,
            const PerRow& y_scale) {
    const Vectors rows = view(x, x_scale), columns = view(y, y_scale);
    require_comparable(rows, columns);
    require_correction(neighbourhood);
    Result forward(rows.count, k, columns.count), backward(columns.count, k, rows.count);
    BothNeighbourhoods plain;
    run([&](Backend& backend, Workers& workers) {
      plain = corrected_search(backend, workers, {rows, nullptr, &forward.lists}, {columns, nullptr, &backward.lists},
                               neighbourhood);
      forward.write(workers, [&](int64_t i, float corrected) { return 2 * corrected - plain.x.mean[i]; });
      backward.write(workers, [&](int64_t j, float corrected) { return 2 * corrected - plain.y.mean[j]; });
    });
    return std::tuple(forward.arrays, backward.arrays, FloatArray(rows.count, plain.x.mean.data()),
                      FloatArray(columns.count, plain.y.mean.data()));
  }

  auto induce(const FloatArray& x, const FloatArray& y, bool forward, bool backward, int neighbourhood, double keep,
              uint64_t seed, uint64_t iteration, bool profiles) {
    const Vectors rows = view(x), columns = view(y);
    require_comparable(rows, columns);
    require_correction(neighbourhood, keep);
    Induction induction;
    run([&](Backend& backend, Workers& workers) {
      const Sketch row_sketch = profiles ? sketch_profiles(rows, workers) : Sketch{};
      const Sketch column_sketch = profiles ? sketch_profiles(columns, workers) : Sketch{};
      induction = xlfast::induce(backend, workers, {.vectors = rows, .sketch = row_sketch.vectors},
                                 {.vectors = columns, .sketch = column_sketch.vectors},
                                 {forward, backward, neighbourhood, keep, RandomKey(seed)[iteration]});
    });
    return std::pair(IndexArray({std::ssize(induction.pairs) / 2, py::ssize_t{2}}, induction.pairs.data()),
                     induction.objective);
  }

  FloatArray log_sum_exp(const FloatArray& x, const FloatArray& y, float factor, bool exact) {
    const Vectors rows = view(x), columns = view(y);
    require_comparable(rows, columns);
    FloatArray result(rows.count);
    float* out = result.mutable_data();
    run([&](Backend& backend, Workers&) { backend.log_sum_exp(rows, columns, factor, exact, out); });
    return result;
  }

  cpu::PackedTable new_table(int dim, bool by_distance) const {
    require(dim >= 1 && dim <= kMaxDim, "expected a width within the limits");
    return {*kernel_, dim, by_distance ? cpu::Measure::kNearness : cpu::Measure::kProduct};
  }

  void extend(cpu::PackedTable& table, const FloatArray& y, const PerRow& y_scale) {
    const Vectors columns = view(y, y_scale);
    require(columns.dim == table.layout().dim && columns.count >= table.size(), "expected the table's rows, and more");
    run([&](Backend&, Workers& workers) { table.extend(columns, workers); });
  }

  NeighbourArrays search_table(const cpu::PackedTable& table, const FloatArray& x, const FloatArray& y, int64_t k,
                               const PerRow& x_scale, const PerRow& y_scale, const PerRow& y_bias, bool reverse_ties) {
    const Vectors rows = view(x, x_scale), columns = view(y, y_scale);
    require_comparable(rows, columns);
    require(columns.dim == table.layout().dim && columns.count == table.size() && k > 0,
            "expected the table's rows, and k above 0");
    const Side candidates = {columns, per_row(y_bias, columns.count)};
    const bool by_distance = table.measure() == cpu::Measure::kNearness;
    Result found(rows.count, k, columns.count);
    redone_ += run_without_gil(threads_, [&](Workers& workers) {
      const int64_t redone = cpu::search_table(table, {rows, nullptr, &found.lists}, candidates, screening_, workers);
      found.write(workers, [&](int64_t, float score) { return by_distance ? 0 - 2 * score : score; });
      if (reverse_ties) found.reverse_ties();
      return redone;
    });
    return found.arrays;
  }

  double peak_operations() const {
    return run_without_gil(threads_, [&](Workers& workers) { return cpu::peak_operations(*kernel_, workers); });
  }

  int64_t redone() const { return redone_; }

 private:
  void run(const std::function<void(Backend&, Workers&)>& job) {
    redone_ += run_without_gil(threads_, [&](Workers& workers) {
      cpu::CpuBackend backend(*kernel_, workers, screening_);
      job(backend, workers);
      return backend.redone();
    });
  }

  const cpu::MicroKernel* kernel_ = nullptr;
  const int threads_;
  const cpu::Screening screening_;
  int64_t redone_ = 0;
};

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const cpu::MicroKernel* kernel : cpu::usable_kernels()) names.emplace_back(kernel->name);
  return names;
}

}  // namespace
}  // namespace xlfast

PYBIND11_MODULE(_kernels, module) {
  using xlfast::Engine;
  using xlfast::cpu::PackedTable;
  using xlfast::cpu::Screening;
  module.attr("MAX_DIM") = xlfast::kMaxDim;
  module.def("kernel_names", &xlfast::kernel_names);
  py::enum_<Screening>(module, "Screening")
      .value("WHEN_FASTER", Screening::kWhenFaster)
      .value("ALWAYS", Screening::kAlways)
      .value("NEVER", Screening::kNever);
  py::class_<PackedTable>(module, "PackedTable").def("__len__", &PackedTable::size);
  py::class_<Engine>(module, "Engine")
      .def(py::init<const std::string&, int, Screening>(), "kernel"_a, "threads"_a,
           "screening"_a = Screening::kWhenFaster)
      .def("squared_norms", &Engine::squared_norms, "x"_a)
      .def("topk", &Engine::topk, "x"_a, "y"_a, "forward_k"_a, "backward_k"_a, "x_scale"_a = py::none(),
           "y_scale"_a = py::none(), "y_bias"_a = py::none())
      .def("csls", &Engine::csls, "x"_a, "y"_a, "k"_a, "neighbourhood"_a, "x_scale"_a, "y_scale"_a)
      .def("induce", &Engine::induce, "x"_a, "y"_a, "forward"_a, "backward"_a, "neighbourhood"_a, "keep"_a = 1.0,
           "seed"_a = 0, "iteration"_a = 0, "profiles"_a = false)
      .def("log_sum_exp", &Engine::log_sum_exp, "x"_a, "y"_a, "factor"_a, "exact"_a)
      .def("new_table", &Engine::new_table, "dim"_a, "by_distance"_a)
      .def("extend", &Engine::extend, "table"_a, "y"_a, "y_scale"_a)
      .def("search_table", &Engine::search_table, "table"_a, "x"_a, "y"_a, "k"_a, "x_scale"_a, "y_scale"_a, "y_bias"_a,
           "reverse_ties"_a)
      .def("peak_operations", &Engine::peak_operations)
      .def_property_readonly("redone", &Engine::redone);
}
