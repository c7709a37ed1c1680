// Four small GPUs. Work on a stream runs only when something waits for it, so a missing wait gives a wrong answer.
// EMULATED_FAULT, if set to "old driver" or "no device", makes them unreachable.
#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

struct CUstream_st {
  std::vector<std::function<void()>> queued;
};

struct CUmemPoolHandle_st {
  std::map<void*, size_t> sizes;
  size_t used = 0, peak = 0;
};

namespace {

constexpr size_t kMemory = 1 << 30, kDefaultShared = 48 << 10;
constexpr int kMultiprocessors = 3;

struct Gpu {
  const char* name;
  int capability, most_shared;
  CUstream_st stream = {};
  CUmemPoolHandle_st pool = {};
  std::map<const void*, size_t> allowed_shared = {};
};

// Never destroyed, as arrays may be freed late.
auto& gpus = *new std::vector<Gpu>{{"Emulated Hopper", 90, 227 << 10},
                                   {"Emulated Ampere", 86, 99 << 10},
                                   {"Emulated Turing", 75, 64 << 10},
                                   {"Emulated Volta", 70, 96 << 10}};
std::recursive_mutex mutex;
thread_local int current = 0;

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  const std::lock_guard lock(mutex);
  if (stream != &gpus[current].stream) return cudaErrorInvalidValue;
  stream->queued.push_back(std::move(work));
  return cudaSuccess;
}

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
  *out = value;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) { return answer(version, 12040); }

cudaError_t cudaGetDeviceCount(int* count) {
  const std::string_view fault = std::getenv("EMULATED_FAULT") ? std::getenv("EMULATED_FAULT") : "";
  if (fault == "old driver") return cudaErrorInsufficientDriver;
  return fault == "no device" ? cudaErrorNoDevice : answer(count, gpus.size());
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const Gpu& gpu = gpus.at(device);
  return answer(properties, cudaDeviceProp{gpu.name, gpu.capability / 10, gpu.capability % 10, kMemory});
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const int capability = gpus.at(device).capability, values[] = {capability / 10, capability % 10, kMultiprocessors, 1};
  return answer(value, values[attribute]);
}

cudaError_t cudaGetDevice(int* device) { return answer(device, current); }
cudaError_t cudaSetDevice(int device) { return answer(&current, device); }
cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(&gpus[current].stream); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int) { return answer(stream, &gpus[current].stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  for (const auto& work : std::exchange(stream->queued, {})) work();
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const std::lock_guard lock(mutex);
  *total = kMemory;
  return answer(free, kMemory - gpus[current].pool.used);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return answer(pool, &gpus[properties->location.id].pool);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  const std::lock_guard lock(mutex);
  return answer(static_cast<uint64_t*>(value), attribute == cudaMemPoolAttrUsedMemHigh ? pool->peak : pool->used);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void*) {
  const std::lock_guard lock(mutex);
  if (attribute == cudaMemPoolAttrUsedMemHigh) pool->peak = pool->used;
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  if (bytes > kMemory - pool->used || posix_memalign(data, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  pool->sizes[*data] = bytes;
  pool->peak = std::max(pool->peak, pool->used += bytes);
  return cudaMemsetAsync(*data, 0x7f, bytes, stream);  // as an index, a count or a score, this is far too large
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  CUmemPoolHandle_st& pool = gpus[current].pool;
  pool.used -= pool.sizes.at(data);
  pool.sizes.erase(data);
  return enqueue(stream, [=] { std::free(data); });
}

cudaError_t cudaMemsetAsync(void* data, int byte, size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(data, byte, bytes); });
}

cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  if (gpus[current].pool.sizes.contains(destination) != (kind == cudaMemcpyHostToDevice)) return cudaErrorInvalidValue;
  return enqueue(stream, [=] { std::memcpy(destination, source, bytes); });
}

cudaError_t emulated_allow_shared(const void* kernel, int bytes) {
  const std::lock_guard lock(mutex);
  return bytes > gpus[current].most_shared ? cudaErrorInvalidValue
                                           : answer(&gpus[current].allowed_shared[kernel], bytes);
}

cudaError_t emulated_launch(const void* kernel, unsigned blocks, unsigned threads, size_t shared_bytes,
                            cudaStream_t stream, std::function<void()> call) {
  const std::lock_guard lock(mutex);
  const size_t most_shared = std::max(kDefaultShared, gpus[current].allowed_shared[kernel]);
  if (blocks == 0 || threads > 1024 || shared_bytes > most_shared) return cudaErrorInvalidValue;
  return enqueue(stream, [=, capability = gpus[current].capability] {
    simt::capability = capability;
    simt::run_grid(blocks, threads, shared_bytes, call);
  });
}
