#include "cuda/device.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace xlfast::cuda {
namespace {

constexpr int kOldestCapability = 75;

std::string version_name(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string megabytes(int64_t bytes) { return std::to_string(bytes / 1'000'000) + " MB"; }

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

int64_t pool_figure(cudaMemPool_t pool, cudaMemPoolAttr which) {
  uint64_t value = 0;
  check(cudaMemPoolGetAttribute(pool, which, &value));
  return value;
}

int64_t free_bytes() {
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

}  // namespace

void check(int status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a later launch would report it again
  throw Error(std::string("the GPU failed: ") + cudaGetErrorString(static_cast<cudaError_t>(status)));
}

std::vector<Description> describe_devices() {
  int count = 0, driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice) throw Error("the NVIDIA driver sees no GPU device");
  if (status != cudaSuccess) {
    cudaDriverGetVersion(&driver);
    if (driver == 0) throw Error("no NVIDIA driver is installed");
    if (status != cudaErrorInsufficientDriver) {
      throw Error(std::string("the NVIDIA driver does not start: ") + cudaGetErrorString(status));
    }
    throw Error("the NVIDIA driver supports CUDA " + version_name(driver) + ", and xlfast was compiled with CUDA " +
                version_name(CUDART_VERSION));
  }
  std::vector<Description> devices;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp found;
    check(cudaGetDeviceProperties(&found, index));
    devices.push_back({found.name, 10 * found.major + found.minor, static_cast<int64_t>(found.totalGlobalMem)});
  }
  return devices;
}

Device& Device::get(int index) {
  static std::mutex mutex;
  // Never destroyed: arrays may outlive static objects, and the runtime may not.
  static auto& devices = *new std::map<int, Device*>;
  const std::lock_guard lock(mutex);
  Device*& device = devices[index];
  if (!device) device = new Device(index);
  return *device;
}

Device::Device(int index) : index(index) {
  capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor, index) + attribute(cudaDevAttrComputeCapabilityMinor, index);
  multiprocessors = attribute(cudaDevAttrMultiProcessorCount, index);
  if (capability < kOldestCapability) {
    throw Error("the GPU device is sm_" + std::to_string(capability) + ", and xlfast needs sm_75 or later");
  }
  if (!attribute(cudaDevAttrMemoryPoolsSupported, index)) throw Error("the driver has no memory pools for this GPU");

  const Scope scope(*this);
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = index;
  check(cudaMemPoolCreate(&pool_, &properties));
  // Mapping a search's scratch anew would take about as long as the search.
  uint64_t kept_between_calls = 2 * kMostScratch;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept_between_calls));
}

Device::Scope::Scope(const Device& device) : inner_(device.index) {
  check(cudaGetDevice(&outer_));
  check(cudaSetDevice(inner_));
}

Device::Scope::~Scope() {
  if (outer_ != inner_) cudaSetDevice(outer_);
}

void* Device::allocate(int64_t bytes) {
  void* data = nullptr;
  const auto attempt = [&] { return cudaMallocFromPoolAsync(&data, std::max<int64_t>(bytes, 1), pool_, stream); };
  cudaError_t status = attempt();
  if (status == cudaErrorMemoryAllocation) {  // the pool's idle memory may be in pieces
    cudaGetLastError();
    wait();
    check(cudaMemPoolTrimTo(pool_, 0));
    status = attempt();
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error("the GPU has " + megabytes(free_bytes()) + " free, and this search needs " + megabytes(bytes) +
                " more; lower k or the number of rows, or use the CPU");
  }
  check(status);
  return data;
}

void Device::free(void* data, bool seen_by_others) noexcept {
  try {
    const Scope scope(*this);
    if (seen_by_others) check(cudaDeviceSynchronize());
    check(cudaFreeAsync(data, stream));
  } catch (const Error&) {
    // The process is ending, or the next call reports the same failure.
  }
}

int64_t Device::idle_bytes() const {
  return pool_figure(pool_, cudaMemPoolAttrReservedMemCurrent) - pool_figure(pool_, cudaMemPoolAttrUsedMemCurrent);
}

bool Device::has_room(int64_t bytes) const {
  const int64_t idle = idle_bytes();
  return bytes <= idle || bytes <= idle + free_bytes() / 10 * 9;  // asking the driver is slow
}

int64_t Device::take_peak_bytes() {
  wait();
  const int64_t peak = pool_figure(pool_, cudaMemPoolAttrUsedMemHigh);
  uint64_t zero = 0;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrUsedMemHigh, &zero));
  return peak;
}

void Device::fill(void* data, uint8_t byte, int64_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(data, byte, bytes, stream));
}

void Device::upload(void* destination, const void* source, int64_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyHostToDevice, stream));
  wait();
}

void Device::download(void* destination, const void* source, int64_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, stream));
  wait();
}

void Device::wait() { check(cudaStreamSynchronize(stream)); }

}  // namespace xlfast::cuda
