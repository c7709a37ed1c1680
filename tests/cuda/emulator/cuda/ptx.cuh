// Stands in for csrc/cuda/ptx.cuh. instructions.cpp has the models.
#pragma once

#include "simt.h"

#define XLFAST_INLINE inline

namespace xlfast::cuda::ptx {

inline bool has_sm80() { return simt::capability >= 80; }
using simt::shared_address;
using simt::shared_memory;
inline void prefetch(const void* global) { static_cast<void>(*static_cast<const volatile char*>(global)); }

void ldmatrix_x4(uint32_t (&out)[4], uint32_t row_address);
void mma_m8n8k16(int32_t* sums, uint32_t a, uint32_t b);
void mma_m16n8k32(int32_t* sums, const uint32_t* a, const uint32_t* b);
int32_t redux_add(int32_t value);
int32_t redux_max(int32_t value);

void cp_async_16(uint32_t destination, const void* global);
void cp_async_commit();
void complete_copies(int still_pending);
template <int kStillPending>
void cp_async_wait() {
  complete_copies(kStillPending);
}

void mbarrier_init(uint32_t barrier, int arrivals);
void fence_mbarrier_init();
void mbarrier_arrive(uint32_t barrier);
void mbarrier_arrive_expect(uint32_t barrier, int bytes);
bool mbarrier_try_wait(uint32_t barrier, int parity);
void cp_async_bulk(uint32_t destination, const void* global, int bytes, uint32_t barrier);

void wgmma_fence();
void wgmma_commit();
void wgmma_m64n128k32(int32_t (&sums)[64], uint64_t a, uint64_t b, bool accumulate);
void complete_products(int still_pending);
template <int kStillPending>
void wgmma_wait() {
  complete_products(kStillPending);
}
inline void pin(int32_t (&)[64]) {}

}  // namespace xlfast::cuda::ptx
