#include "cpu/peak.h"

#include <chrono>

#include "cpu/blocking.h"

namespace xlfast::cpu {

double peak_operations(const MicroKernel& kernel, Workers& workers) {
  constexpr int kRepeats = 20000, kRounds = 5, kCacheWords = 6 << 10;
  const int steps = kCacheWords / (kernel.tile_rows + kernel.tile_columns);
  double fastest = kInfinity;
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    workers.for_each(workers.threads(), [&](int64_t, int) {
      const Buffer<uint32_t> codes(kCacheWords);
      std::fill_n(codes.data(), kCacheWords, 0x01020304);
      const std::vector<float> ones(kStripColumns, 1.0f);
      const float* any = ones.data();
      StripOutput output;
      for (int repeat = 0; repeat < kRepeats; ++repeat) {
        kernel.screen({{steps, steps}, &codes[kCacheWords - steps * kernel.tile_rows], codes.data(), any, any},
                      {kernel.tile_columns, any, any, any, any, any, false, output.values,
                       reinterpret_cast<uint8_t*>(output.hits)});
      }
    });
    fastest = std::min(fastest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return 8.0 * steps * kernel.tile_rows * kernel.tile_columns * kRepeats * workers.threads() / fastest;
}

}  // namespace xlfast::cpu
