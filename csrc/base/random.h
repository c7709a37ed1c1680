// Counter-based random draws: each depends only on its key, never on threads, devices or the order of work.
#pragma once

#include <cstdint>

namespace xlfast {

class RandomKey {
 public:
  explicit constexpr RandomKey(uint64_t seed) : state_(mix(seed)) {}

  // An independent key for each value of `counter`.
  constexpr RandomKey operator[](uint64_t counter) const { return RandomKey(state_ ^ mix(~counter)); }

  constexpr uint64_t bits() const { return state_; }

  // Uniform in (0, 1].
  constexpr double uniform() const { return static_cast<double>((state_ >> 11) + 1) * 0x1p-53; }

 private:
  // The SplitMix64 step (Steele, Lea and Flood, 2014).
  static constexpr uint64_t mix(uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  uint64_t state_;
};

}  // namespace xlfast
