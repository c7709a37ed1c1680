// The GPU's kernels for Python. Its Engine searches as that of _kernels does, but leaves the results on the GPU.
#include <pybind11/stl.h>

#include "bindings/checks.h"
#include "bindings/cuda_array.h"
#include "bindings/workers.h"
#include "cuda/csls.h"
#include "cuda/dense.h"
#include "cuda/rows.h"

namespace py = pybind11;
using namespace py::literals;

namespace xlfast::cuda {
namespace {

template <class T>
using HostArray = py::array_t<T, py::array::c_style>;
using Rows = py::object;  // an Array, or a HostArray<float> that is searched in blocks
using PerRow = std::optional<Array>;

// The arrays that the lists of one side are returned in.
struct Result {
  Result(Device& device, int64_t rows, int64_t k, int64_t candidates)
      : rows(rows),
        k(std::clamp<int64_t>(k, 0, candidates)),
        arrays(Array(device, kElementOf<float>, {rows, this->k}), Array(device, kElementOf<int64_t>, {rows, this->k})) {
  }

  ListMemory new_lists(Device& device) const { return {device, rows, k}; }

  void write(Device& device, const ListMemory& memory, const float* means = nullptr) const {
    write_lists(device, memory.lists(), arrays.first.data<float>(), arrays.second.data<int64_t>());
    if (means) finish_csls(device, {arrays.first.data<float>(), rows, k}, means);
  }

  const int64_t rows;
  const int32_t k;
  const std::pair<Array, Array> arrays;
};

class Engine {
 public:
  Engine(int index, std::optional<int64_t> memory, std::optional<bool> screened, bool allow_wgmma)
      : device_(Device::get(index)), memory_(memory.value_or(INT64_MAX)), screened_(screened) {
    const Device::Scope scope(device_);
    use_wgmma_ = allow_wgmma && has_wgmma(device_);
  }

  // Whether a table of this size may stay on the GPU, beside another and the scratch memory.
  bool has_room(int64_t bytes) const {
    const Device::Scope scope(device_);
    return bytes <= memory_ / 4 && device_.has_room(3 * bytes);
  }

  template <class T>
  Array upload(const HostArray<T>& values) {
    const Array array(device_, kElementOf<T>, {values.shape(), values.shape() + values.ndim()});
    run_on(device_, [&] { device_.upload(array.data<T>(), values.data(), array.size() * sizeof(T)); });
    return array;
  }

  Array take(const Array& values, const HostArray<int64_t>& rows) {
    const auto is_row = [&](int64_t row) { return row >= 0 && row < values.shape().at(0); };
    require(std::all_of(rows.data(), rows.data() + rows.size(), is_row), "expected rows of the array");
    return here(values).take(upload(rows));
  }

  auto measure(const Rows& x, float least_safe, float most_safe) {
    const Table rows = view(x);
    const Array inverse_norms = floats({rows.vectors.count});
    Lengths lengths;
    run([&](Call& call) { lengths = measure_rows(call, rows, least_safe, most_safe, inverse_norms.data<float>()); });
    return std::tuple(inverse_norms, lengths.largest_square, lengths.all_safe, lengths.any_zero);
  }

  auto topk(const Rows& x, const Rows& y, int64_t forward_k, int64_t backward_k, const PerRow& x_scale,
            const PerRow& y_scale, const PerRow& y_bias) {
    const Table rows = view(x, x_scale), columns = view(y, y_scale);
    require_comparable(rows.vectors, columns.vectors);
    const int64_t n = rows.vectors.count, m = columns.vectors.count;
    const float* bias = per_row(y_bias, m);
    const Result forward(device_, n, forward_k, m), backward(device_, m, backward_k, n);
    run([&](Call& call) {
      const ListMemory x_lists = forward.new_lists(device_), y_lists = backward.new_lists(device_);
      search(call, {rows, nullptr, x_lists.lists()}, {columns, bias, y_lists.lists()});
      forward.write(device_, x_lists);
      backward.write(device_, y_lists);
    });
    return std::pair(forward.arrays, backward.arrays);
  }

  auto csls(const Rows& x, const Rows& y, int64_t k, int neighbourhood, const PerRow& x_scale, const PerRow& y_scale) {
    const Table rows = view(x, x_scale), columns = view(y, y_scale);
    require_comparable(rows.vectors, columns.vectors);
    require_correction(neighbourhood);
    const int64_t n = rows.vectors.count, m = columns.vectors.count;
    const Result forward(device_, n, k, m), backward(device_, m, k, n);
    const Array x_means = floats({n}), y_means = floats({m});
    run([&](Call& call) {
      const ListMemory x_lists = forward.new_lists(device_), y_lists = backward.new_lists(device_);
      corrected_search(call, {rows, nullptr, x_lists.lists()}, {columns, nullptr, y_lists.lists()}, neighbourhood,
                       {x_means.data<float>(), nullptr}, {y_means.data<float>(), nullptr});
      forward.write(device_, x_lists, x_means.data<float>());
      backward.write(device_, y_lists, y_means.data<float>());
    });
    return std::tuple(forward.arrays, backward.arrays, x_means, y_means);
  }

  auto induce(const Rows& x, const Rows& y, bool forward, bool backward, int neighbourhood, double keep, uint64_t seed,
              uint64_t iteration, bool profiles) {
    const Table rows = view(x), columns = view(y);
    require_comparable(rows.vectors, columns.vectors);
    require_correction(neighbourhood, keep);
    const Array pairs(device_, kElementOf<int64_t>,
                      {forward * rows.vectors.count + backward * columns.vectors.count, 2});
    double objective;
    run([&](Call& call) {
      if (profiles && !screened_) call.screened = false;  // they lie closer together than int8 codes can tell
      objective =
          cuda::induce(call, rows, columns, {forward, backward, neighbourhood, keep, RandomKey(seed)[iteration]},
                       pairs.data<int64_t>());
    });
    return std::pair(pairs, objective);
  }

  Array log_sum_exp(const Rows& x, const Rows& y, float factor, bool /* exact: it always is */) {
    const Table rows = view(x), columns = view(y);
    require_comparable(rows.vectors, columns.vectors);
    const Array result = floats({rows.vectors.count});
    run([&](Call& call) { cuda::log_sum_exp(call, rows, columns, factor, result.data<float>()); });
    return result;
  }

  Array multiply(const Array& x, const Array& w) {
    const Vectors rows = matrix(x), map = matrix(w);
    require(rows.dim == map.count, "expected matrices of shapes (n, d) and (d, e)");
    const Array result = floats({rows.count, map.dim});
    run_on(device_, [&] { cuda::multiply(device_, rows, map, result.data<float>()); });
    return result;
  }

  Array pair_product(const Array& x, const Array& z, const Array& pairs) {
    const Vectors left = matrix(x), right = matrix(z);
    require(pairs.shape().size() == 2 && pairs.shape()[1] == 2 && pairs.size() < INT32_MAX, "expected pairs of rows");
    const Array result = floats({left.dim, right.dim});
    const int64_t* rows = here(pairs).data<int64_t>();
    run_on(device_, [&] {
      require(cuda::pair_product(device_, left, right, rows, pairs.shape()[0], result.data<float>()),
              "expected pairs of rows");
    });
    return result;
  }

  std::optional<Array> polar(const Array& m) {
    const Vectors given = matrix(m);
    require(given.count >= 1 && given.count <= kMaxDim, "expected a matrix within the size limits");
    std::optional<Array> result = floats(m.shape());
    bool found;
    run_on(device_, [&] { found = cuda::polar(device_, given, result->data<float>()); });
    return found ? result : std::nullopt;
  }

  void sort_rows(const Array& x) {
    const Vectors rows = matrix(x);
    run_on(device_, [&] { cuda::sort_rows(device_, {x.data<float>(), rows.count, rows.dim}); });
  }

  void normalise(const Array& x, bool by_rows, bool centre) {
    const Matrix rows = any_matrix(x);
    run_on(device_, [&] { cuda::normalise(device_, rows, by_rows, centre); });
  }

  Array row_means(const Array& scores, float factor) {
    const Matrix rows = any_matrix(scores);
    const Array result = floats({rows.rows});
    run_on(device_, [&] { cuda::row_means(device_, rows, factor, result.data<float>()); });
    return result;
  }

  void finish_csls(const Array& scores, const Array& means) {
    const Matrix rows = any_matrix(scores);
    const float* of_rows = per_row(means, rows.rows);
    run_on(device_, [&] { cuda::finish_csls(device_, rows, of_rows); });
  }

  bool all_within(const Array& values, float limit) {
    bool within;
    run_on(device_, [&] { within = cuda::all_within(device_, here(values).data<float>(), values.size(), limit); });
    return within;
  }

  int64_t fingerprint(const Array& values) {
    int64_t hash;
    run_on(device_, [&] { hash = cuda::fingerprint(device_, here(values).data<int64_t>(), values.size()); });
    return hash;
  }

  int64_t take_peak_bytes() { return device_.take_peak_bytes(); }
  const char* kernel() const { return use_wgmma_ ? "wgmma" : "mma"; }
  int64_t redone() const { return redone_; }

 private:
  Array floats(Array::Shape shape) { return {device_, kElementOf<float>, std::move(shape)}; }

  const Array& here(const Array& array) const {
    require(&array.device() == &device_, "expected an array on this engine's GPU");
    return array;
  }

  Vectors matrix(const Array& array) const {
    return checked_matrix(here(array).data<float>(), array.shape().data(), array.shape().size());
  }

  Matrix any_matrix(const Array& array) const {
    require(array.shape().size() == 2, "expected a matrix");
    return {here(array).data<float>(), array.shape()[0], array.shape()[1]};
  }

  const float* per_row(const PerRow& values, int64_t rows) const {
    require(!values || values->shape() == Array::Shape{rows}, "expected one value for each row");
    return values ? here(*values).data<float>() : nullptr;
  }

  Table view(const Rows& rows, const PerRow& scale = {}) const {
    Table table = {.vectors = {}, .on_host = HostArray<float>::check_(rows)};
    if (table.on_host) {
      const auto host = py::reinterpret_borrow<HostArray<float>>(rows);
      table.vectors = checked_matrix(host.data(), host.shape(), host.ndim());
    } else {
      table.vectors = matrix(rows.cast<const Array&>());
    }
    table.vectors.scale = per_row(scale, table.vectors.count);
    return table;
  }

  void run(const std::function<void(Call&)>& job) {
    Workers signals(1, check_signals);
    Call call = {device_, use_wgmma_, screened_, std::min(kMostScratch, memory_ / 2), [&] { signals.checkpoint(0); }};
    run_on(device_, [&] { job(call); });
    redone_ += call.redone;
  }

  Device& device_;
  const int64_t memory_;
  const std::optional<bool> screened_;
  bool use_wgmma_;
  int64_t redone_ = 0;
};

auto devices() {
  std::vector<std::tuple<std::string, int, int64_t>> found;
  for (const Description& device : describe_devices()) found.emplace_back(device.name, device.capability, device.bytes);
  return found;
}

void translate_error(std::exception_ptr failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Error& error) {
    set_device_error(error.what());
  }
}

}  // namespace
}  // namespace xlfast::cuda

PYBIND11_MODULE(_cuda, module) {
  using namespace xlfast::cuda;
  py::register_local_exception_translator(translate_error);
  module.def("devices", &devices);
  module.def("borrow", &Array::borrow, "producer"_a, "index"_a);
  py::class_<Array>(module, "Array", py::module_local())
      .def_property_readonly("shape", [](const Array& array) { return py::tuple(py::cast(array.shape())); })
      .def_property_readonly("holds_real_numbers", &Array::holds_real_numbers)
      .def("as_float32", &Array::as_float32)
      .def("__len__", [](const Array& array) { return array.shape().at(0); })
      .def("__array__", [](const Array& array, const py::args&, const py::kwargs&) { return array.to_numpy(); })
      .def("__dlpack__", [](const Array& array, const py::kwargs&) { return array.to_dlpack(); })
      .def("__dlpack_device__", [](const Array& array) { return std::pair(2, array.device().index); });
  py::class_<Engine>(module, "Engine", py::module_local())
      .def(py::init<int, std::optional<int64_t>, std::optional<bool>, bool>(), "index"_a, "memory"_a = py::none(),
           "screened"_a = py::none(), "allow_wgmma"_a = true)
      .def("has_room", &Engine::has_room, "size"_a)
      .def("upload", &Engine::upload<float>, "values"_a.noconvert())
      .def("upload", &Engine::upload<int64_t>, "values"_a.noconvert())
      .def("take", &Engine::take, "values"_a, "rows"_a)
      .def("measure", &Engine::measure, "x"_a, "least_safe"_a, "most_safe"_a)
      .def("topk", &Engine::topk, "x"_a, "y"_a, "forward_k"_a, "backward_k"_a, "x_scale"_a = py::none(),
           "y_scale"_a = py::none(), "y_bias"_a = py::none())
      .def("csls", &Engine::csls, "x"_a, "y"_a, "k"_a, "neighbourhood"_a, "x_scale"_a, "y_scale"_a)
      .def("induce", &Engine::induce, "x"_a, "y"_a, "forward"_a, "backward"_a, "neighbourhood"_a, "keep"_a = 1.0,
           "seed"_a = 0, "iteration"_a = 0, "profiles"_a = false)
      .def("log_sum_exp", &Engine::log_sum_exp, "x"_a, "y"_a, "factor"_a, "exact"_a)
      .def("multiply", &Engine::multiply, "x"_a, "w"_a)
      .def("pair_product", &Engine::pair_product, "x"_a, "z"_a, "pairs"_a)
      .def("polar", &Engine::polar, "m"_a)
      .def("sort_rows", &Engine::sort_rows, "x"_a)
      .def("normalise", &Engine::normalise, "x"_a, "by_rows"_a, "centre"_a)
      .def("row_means", &Engine::row_means, "scores"_a, "factor"_a)
      .def("finish_csls", &Engine::finish_csls, "scores"_a, "means"_a)
      .def("all_within", &Engine::all_within, "values"_a, "limit"_a)
      .def("fingerprint", &Engine::fingerprint, "values"_a)
      .def("take_peak_bytes", &Engine::take_peak_bytes)
      .def_property_readonly("kernel", &Engine::kernel)
      .def_property_readonly("redone", &Engine::redone);
}
