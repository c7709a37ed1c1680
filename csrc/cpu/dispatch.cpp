#include "cpu/dispatch.h"

#if defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#ifdef XLFAST_HAS_AMX
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace xlfast::cpu {

#ifdef XLFAST_HAS_AMX
namespace {

// From Linux's asm/prctl.h, which has them only from 5.16 on.
constexpr int kGetSupportedStates = 0x1021, kRequestState = 0x1023, kTileData = 18;

bool has_amx() {
  constexpr unsigned kTileAndInt8 = 3 << 24;
  unsigned eax, ebx, ecx, edx;
  uint64_t states = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & kTileAndInt8) == kTileAndInt8 &&
         syscall(SYS_arch_prctl, kGetSupportedStates, &states) == 0 && (states >> kTileData & 1);
}

}  // namespace
#endif

bool obtain_permission([[maybe_unused]] const MicroKernel& kernel) {
#ifdef XLFAST_HAS_AMX
  if (&kernel == &kAmxKernel) return syscall(SYS_arch_prctl, kRequestState, kTileData) == 0;
#endif
  return true;
}

std::vector<const MicroKernel*> usable_kernels() {
  std::vector<const MicroKernel*> kernels;
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni")) {
#ifdef XLFAST_HAS_AMX
    static const bool amx = has_amx();  // cpuid is slow in a virtual machine
    if (amx) kernels.push_back(&kAmxKernel);
#endif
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
