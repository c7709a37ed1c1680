#pragma once

namespace xlfast::decoder {

inline void start_loading(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // GCC takes a function that only prefetches to have no effect, and drops calls to it.
}

}  // namespace xlfast::decoder
