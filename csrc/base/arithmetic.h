#pragma once

#include <cstdint>
#include <limits>

namespace xlfast {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

constexpr int64_t divide_up(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return divide_up(value, multiple) * multiple; }

}  // namespace xlfast
