// Every instruction that plain CUDA C++ cannot say, with no logic around it. The tests' emulator replaces this file.
// An instruction that the target lacks traps.
#pragma once

#include <cstdint>

#define XLFAST_INLINE __device__ __forceinline__

namespace xlfast::cuda::ptx {

#if __CUDA_ARCH__ >= 800
#define XLFAST_SM80(...) asm volatile(__VA_ARGS__)
XLFAST_INLINE bool has_sm80() { return true; }
#else
#define XLFAST_SM80(...) __trap()
XLFAST_INLINE bool has_sm80() { return false; }
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define XLFAST_SM90A(...) asm volatile(__VA_ARGS__)
#else
#define XLFAST_SM90A(...) __trap()
#endif

// The block's dynamic shared memory, aligned to 16 bytes.
XLFAST_INLINE uint8_t* shared_memory() {
  extern __shared__ __align__(16) uint8_t dynamic_shared[];
  return dynamic_shared;
}

XLFAST_INLINE uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

XLFAST_INLINE void prefetch(const void* global) { asm volatile("prefetch.L1 [%0];" ::"l"(global)); }

XLFAST_INLINE void ldmatrix_x4(uint32_t (&out)[4], uint32_t row_address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(row_address)
               : "memory");
}

XLFAST_INLINE void mma_m8n8k16(int32_t* sums, uint32_t a, uint32_t b) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+r"(sums[0]), "+r"(sums[1])
               : "r"(a), "r"(b));
}

// From sm_80 on.

XLFAST_INLINE void mma_m16n8k32(int32_t* sums, const uint32_t* a, const uint32_t* b) {
  XLFAST_SM80(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};" : "+r"(sums[0]),
      "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

XLFAST_INLINE int32_t redux_add(int32_t value) {
  XLFAST_SM80("redux.sync.add.s32 %0, %0, 0xffffffff;" : "+r"(value));
  return value;
}

XLFAST_INLINE int32_t redux_max(int32_t value) {
  XLFAST_SM80("redux.sync.max.s32 %0, %0, 0xffffffff;" : "+r"(value));
  return value;
}

XLFAST_INLINE void cp_async_16(uint32_t destination, const void* global) {
  XLFAST_SM80("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(destination),
              "l"(__cvta_generic_to_global(global)) : "memory");
}

XLFAST_INLINE void cp_async_commit() { XLFAST_SM80("cp.async.commit_group;" :: : "memory"); }

template <int kStillPending>
XLFAST_INLINE void cp_async_wait() {
  XLFAST_SM80("cp.async.wait_group %0;" ::"n"(kStillPending) : "memory");
}

// On sm_90a only.

XLFAST_INLINE void mbarrier_init(uint32_t barrier, int arrivals) {
  XLFAST_SM90A("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

// Lets the copy engine see initialised barriers.
XLFAST_INLINE void fence_mbarrier_init() {
  XLFAST_SM90A("fence.mbarrier_init.release.cluster;\nfence.proxy.async.shared::cta;" :: : "memory");
}

XLFAST_INLINE void mbarrier_arrive(uint32_t barrier) {
  XLFAST_SM90A("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

XLFAST_INLINE void mbarrier_arrive_expect(uint32_t barrier, int bytes) {
  XLFAST_SM90A("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// Whether the phase of this parity has completed. A new barrier says so of parity 1.
XLFAST_INLINE bool mbarrier_try_wait(uint32_t barrier, int parity) {
  uint32_t completed = 0;
  XLFAST_SM90A("{\n.reg .pred done;\nmbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;\nselp.b32 %0, 1, 0, done;\n}"
               : "=r"(completed) : "r"(barrier), "r"(parity) : "memory");
  return completed;
}

XLFAST_INLINE void cp_async_bulk(uint32_t destination, const void* global, int bytes, uint32_t barrier) {
  XLFAST_SM90A(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(destination),
      "l"(__cvta_generic_to_global(global)), "r"(bytes), "r"(barrier) : "memory");
}

XLFAST_INLINE void wgmma_fence() { XLFAST_SM90A("wgmma.fence.sync.aligned;" :: : "memory"); }
XLFAST_INLINE void wgmma_commit() { XLFAST_SM90A("wgmma.commit_group.sync.aligned;" :: : "memory"); }

template <int kStillPending>
XLFAST_INLINE void wgmma_wait() {
  XLFAST_SM90A("wgmma.wait_group.sync.aligned %0;" ::"n"(kStillPending) : "memory");
}

// Keeps the compiler from moving a use of the sums across a fence or a wait.
XLFAST_INLINE void pin(int32_t (&sums)[64]) {
#pragma unroll
  for (int32_t& sum : sums) asm volatile("" : "+r"(sum)::"memory");
}

#define XLFAST_SUMS_4(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define XLFAST_SUMS_16(i) XLFAST_SUMS_4(i), XLFAST_SUMS_4(i + 4), XLFAST_SUMS_4(i + 8), XLFAST_SUMS_4(i + 12)

// `a` and `b` are matrix descriptors.
XLFAST_INLINE void wgmma_m64n128k32(int32_t (&sums)[64], uint64_t a, uint64_t b, bool accumulate) {
  XLFAST_SM90A(
      "{\n.reg .pred accumulate;\nsetp.ne.b32 accumulate, %66, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k32.s32.s8.s8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, accumulate;\n}" : XLFAST_SUMS_16(0),
      XLFAST_SUMS_16(16), XLFAST_SUMS_16(32), XLFAST_SUMS_16(48) : "l"(a), "l"(b),
      "r"(static_cast<int32_t>(accumulate)));
}

}  // namespace xlfast::cuda::ptx
