#include "bindings/cuda_array.h"

#include <numeric>

namespace py = pybind11;

namespace xlfast::cuda {
namespace {

// The layout of DLPack's unversioned DLManagedTensor, which every producer and consumer takes.
struct ManagedTensor {
  void* data;
  int32_t device_type, device_index;
  int32_t dimensions;
  Element element;
  uint16_t lanes;
  int64_t *shape, *strides;  // null strides mean row-major
  uint64_t byte_offset;
  void* context;
  void (*deleter)(ManagedTensor*);
};
static_assert(sizeof(ManagedTensor) == 64);

constexpr int32_t kCudaMemory = 2, kManagedCudaMemory = 13;
constexpr char kFreshCapsule[] = "dltensor", kUsedCapsule[] = "used_dltensor";

Array::Shape row_major_strides(const Array::Shape& shape) {
  Array::Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

}  // namespace

Array::Array(Device& device, Element element, Shape shape)
    : device_(&device), element_(element), shape_(std::move(shape)), strides_(row_major_strides(shape_)) {
  const Device::Scope scope(device);
  data_ = device.allocate(size() * (element.bits / 8));
  owner_.reset(new Owner{[&device, data = data_](bool seen_by_others) { device.free(data, seen_by_others); }});
}

Array Array::borrow(const py::object& producer, int device_index) {
  Array array;
  array.device_ = &Device::get(device_index);
  const Device::Scope scope(*array.device_);  // torch exports only from the current device
  const py::object capsule =
      producer.attr("__dlpack__")(py::arg("stream") = reinterpret_cast<intptr_t>(array.device_->stream));
  auto* tensor = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), kFreshCapsule));
  if (!tensor || PyCapsule_SetName(capsule.ptr(), kUsedCapsule) != 0) throw py::error_already_set();
  array.owner_.reset(new Owner{[tensor](bool) {
    if (tensor->deleter) tensor->deleter(tensor);
  }});

  const bool on_gpu = tensor->device_type == kCudaMemory || tensor->device_type == kManagedCudaMemory;
  if (!on_gpu || tensor->device_index != device_index || tensor->lanes != 1) {
    throw py::buffer_error("it is not an array of numbers on the GPU that it names");
  }
  array.data_ = static_cast<char*>(tensor->data) + tensor->byte_offset;
  array.element_ = tensor->element;
  array.shape_.assign(tensor->shape, tensor->shape + tensor->dimensions);
  array.strides_ = row_major_strides(array.shape_);
  for (int axis = 0; axis < tensor->dimensions && tensor->strides; ++axis) {
    if (array.shape_[axis] > 1) array.strides_[axis] = tensor->strides[axis];
  }
  if (array.holds_real_numbers() && reinterpret_cast<uintptr_t>(array.data_) % (array.element_.bits / 8) != 0) {
    throw py::buffer_error("its elements are not aligned");
  }
  return array;
}

py::capsule Array::to_dlpack() const {
  owner_->seen_by_others = true;
  auto* kept = new Array(*this);
  auto* tensor = new ManagedTensor{data_,
                                   kCudaMemory,
                                   device_->index,
                                   static_cast<int32_t>(shape_.size()),
                                   element_,
                                   1,
                                   kept->shape_.data(),
                                   kept->strides_.data(),
                                   0,
                                   kept,
                                   [](ManagedTensor* self) {
                                     delete static_cast<Array*>(self->context);
                                     delete self;
                                   }};
  return py::capsule(tensor, kFreshCapsule, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, kFreshCapsule)) return;  // a consumer has taken over
    auto* unused = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule, kFreshCapsule));
    unused->deleter(unused);
  });
}

int64_t Array::size() const { return std::accumulate(shape_.begin(), shape_.end(), int64_t{1}, std::multiplies()); }

bool Array::holds(Element element) const { return element_ == element && strides_ == row_major_strides(shape_); }

Strided Array::strided() const {
  if (shape_.empty() || shape_.size() > 2 || !holds_real_numbers()) {
    throw py::value_error("expected a vector or a matrix of real numbers");
  }
  return {data_, element_, shape_[0], shape_.size() == 2 ? shape_[1] : 1, strides_[0], strides_.back()};
}

template <class T>
Array Array::converted(const int64_t* picks, int64_t rows) const {
  const Strided source = strided();
  Shape shape = shape_;
  shape[0] = rows;
  const Array result(*device_, kElementOf<T>, shape);
  run_on(*device_, [&] { convert(*device_, source, picks, rows, result.data<T>()); });
  return result;
}

Array Array::as_float32() const { return holds(kElementOf<float>) ? *this : converted<float>(nullptr, strided().rows); }

Array Array::take(const Array& rows) const { return converted<float>(rows.data<int64_t>(), rows.size()); }

template <class T>
py::array Array::downloaded() const {
  const Array source = holds(kElementOf<T>) ? *this : converted<T>(nullptr, strided().rows);
  py::array_t<T> result(shape_);
  T* destination = result.mutable_data();
  run_on(*device_, [&] { device_->download(destination, source.data_, size() * sizeof(T)); });
  return result;
}

py::array Array::to_numpy() const {
  if (element_.kind != Kind::kFloat && element_.kind != Kind::kBrainFloat) return downloaded<int64_t>();
  return element_.bits == 64 ? downloaded<double>() : downloaded<float>();
}

}  // namespace xlfast::cuda
