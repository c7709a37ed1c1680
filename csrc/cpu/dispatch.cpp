#include "cpu/dispatch.h"

#if defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace xlfast::cpu {

std::vector<const MicroKernel*> usable_kernels() {
  std::vector<const MicroKernel*> kernels;
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni")) {
    kernels.push_back(&kAvx512VnniKernel);
  }
  if (avx2) kernels.push_back(&kAvx2Kernel);
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) kernels.push_back(&kNeonKernel);
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
  kernels.push_back(&kNeonKernel);
#endif
  kernels.push_back(&kPortableKernel);
  return kernels;
}

}  // namespace xlfast::cpu
