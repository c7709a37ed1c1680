// Eight-lane vectors in the compiler's own notation, which it lowers to whatever the including file may use.
#pragma once

#include <cstdint>

namespace xlfast::cpu {
namespace {

using Floats = float __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));
using Quad = float __attribute__((vector_size(16)));

template <class Vector = Floats>
inline Vector load(const void* source) {
  Vector vector;
  __builtin_memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Vector>
inline void store(void* destination, Vector vector) {
  __builtin_memcpy(destination, &vector, sizeof vector);
}

inline Floats splat(float value) { return Floats{value, value, value, value, value, value, value, value}; }

template <class T>
inline T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
inline T smaller(T a, T b) {
  return a < b ? a : b;
}

inline Floats magnitude(Floats v) { return Floats(Ints(v) & INT32_MAX); }

// Exchanges each lane with the one kDistance away.
template <int kDistance, class Vector>
inline Vector exchanged(Vector v) {
  constexpr int d = kDistance;
  return Vector{v[0 ^ d], v[1 ^ d], v[2 ^ d], v[3 ^ d], v[4 ^ d], v[5 ^ d], v[6 ^ d], v[7 ^ d]};
}

template <class Vector, class Combine>
inline auto across_lanes(Vector v, Combine combine) {
  v = combine(v, exchanged<1>(v));
  v = combine(v, exchanged<2>(v));
  return combine(v, exchanged<4>(v))[0];
}

template <class Vector>
inline auto lane_sum(Vector v) {
  return across_lanes(v, [](Vector a, Vector b) { return a + b; });
}

inline float lane_max(Floats v) {
  return across_lanes(v, [](Floats a, Floats b) { return larger(a, b); });
}

// Adding this leaves no bits for a fraction, so it rounds to the nearest integer, which the low bits then hold.
constexpr float kRoundingShift = 0x1.8p23f;

}  // namespace
}  // namespace xlfast::cpu
