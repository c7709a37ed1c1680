// Floats to and from decimal text. Both directions take a short cut for values under 10 in plain notation, which
// is nearly all of any embedding table, and give exactly what <charconv> gives.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace xlfast::vectors {

static_assert(std::endian::native == std::endian::little);

// parse_value may read this far past the end of its field.
constexpr int kReadSlack = 24;
// The most that print_value or print_shortest writes ("-1.23456789e-38"), and the most that print_fixed does.
constexpr int kMaxPrinted = 15;
constexpr int kMaxPrintedFixed = 46;

namespace detail {

constexpr uint64_t kEachByte = 0x0101010101010101;
constexpr uint64_t kZeros = kEachByte * '0';

inline uint64_t load8(const void* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The number that eight digit values spell, the first in the lowest byte.
inline uint64_t spelled(uint64_t digits) {
  digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
  return (digits * (uint64_t{10000} << 32 | 1)) >> 32;
}

// The 16 bytes from offset 16 - n keep the first n bytes of a text.
inline constexpr auto kKeepFirst = [] {
  std::array<uint8_t, 32> mask{};
  for (int i = 0; i < 16; ++i) mask[i] = 0xFF;
  return mask;
}();

inline constexpr auto kTriples = [] {
  std::array<uint32_t, 1000> digits{};
  for (uint32_t n = 0; n < 1000; ++n) digits[n] = n / 100 | n / 10 % 10 << 8 | n % 10 << 16;
  return digits;
}();

// From kDecadeStart[i] on, a value rounds at six digits to 10^(i - 4) or more.
inline constexpr double kDecadeStart[] = {0.9999995e-4, 0.9999995e-3, 0.9999995e-2, 0.9999995e-1, 0.9999995, 9.999995};
inline constexpr double kDecadeScale[] = {1e9, 1e8, 1e7, 1e6, 1e5};

// The six digit values of `scaled` rounded to even, the first in the lowest byte. Adding 2^52 does the rounding.
inline uint64_t six_digits(double scaled) {
  const auto rounded = static_cast<uint32_t>(std::bit_cast<uint64_t>(scaled + 0x1p52));
  return kTriples[rounded / 1000] | uint64_t{kTriples[rounded % 1000]} << 24;
}

// The decade of the least value with each binary exponent; the others lie in it or in the next.
inline constexpr auto kLowerDecade = [] {
  std::array<uint8_t, 256> decades{};
  for (uint32_t exponent = 0; exponent < 255; ++exponent) {
    for (int decade = 1; decade < 5; ++decade) {
      if (std::bit_cast<float>(exponent << 23) >= kDecadeStart[decade]) decades[exponent] = decade;
    }
  }
  return decades;
}();

}  // namespace detail

// Reads a whole field as the nearest float, which may be NaN or infinite; false if it is no number.
inline bool parse_any_value(const char* begin, const char* end, float& value) {
  if (end - begin > 1 && *begin == '+' && begin[1] != '-') ++begin;
  const auto narrow = std::from_chars(begin, end, value);
  if (narrow.ec != std::errc::result_out_of_range) return narrow.ec == std::errc{} && narrow.ptr == end;
  long double wide;
  if (std::from_chars(begin, end, wide).ec != std::errc{}) return false;
  value = std::copysign(std::abs(wide) < 1 ? 0.0f : INFINITY, *begin == '-' ? -1.0f : 1.0f);
  return narrow.ptr == end;
}

// Reads a whole field as the nearest float; false unless it is a finite number.
inline bool parse_value(const char* begin, const char* end, float& value) {
  using namespace detail;
  const bool negative = *begin == '-';
  const char* const units = begin + negative;
  const uint64_t decimals = end - units - 2;
  const uint64_t whole = static_cast<uint8_t>(*units - '0');
  if (decimals <= 16 && whole <= 9 && units[1] == '.') [[likely]] {
    const uint8_t* const keep = &kKeepFirst[16 - decimals];
    const uint64_t high = (load8(units + 2) ^ kZeros) & load8(keep);
    const uint64_t low = (load8(units + 10) ^ kZeros) & load8(keep + 8);
    const uint64_t above_nine = (high | low | (high + kEachByte * 0x76) | (low + kEachByte * 0x76)) & kEachByte * 0x80;
    const int64_t scaled = (whole * 100'000'000 + spelled(high)) * 100'000'000 + spelled(low);
    // This is within three units in the last place, so it rounds to the right float unless it nearly ties.
    const double close = static_cast<double>(scaled) * 1e-16;
    const bool near_tie = ((std::bit_cast<uint64_t>(close) - 0x0FFFFFF8) & 0x1FFFFFFF) <= 16;
    if (above_nine == 0 && !near_tie) [[likely]] {
      value = std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(close)) | uint32_t{negative} << 31);
      return true;
    }
  }
  return parse_any_value(begin, end, value) && std::isfinite(value);
}

// Writes `value` as printf's "%.6g" does, and returns the end of the text.
inline char* print_value(char* out, float value) {
  using namespace detail;
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  const double size = std::abs(value);
  if (!(size >= kDecadeStart[0] && size < kDecadeStart[5])) [[unlikely]] {
    if (bits != 0) return std::to_chars(out, out + kMaxPrinted, value, std::chars_format::general, 6).ptr;
    *out = '0';
    return out + 1;
  }
  int decade = kLowerDecade[bits >> 23 & 0xFF];
  decade += size >= kDecadeStart[decade + 1];
  const uint64_t digits = six_digits(size * kDecadeScale[decade]);  // The product is exact in a double.
  const uint64_t text = digits | kZeros;

  *out = '-';
  out += bits >> 31;
  std::memcpy(out, &kZeros, 8);
  const int first_digit = 5 - decade;
  std::memcpy(out + first_digit, &text, 8);
  // From 1 up, the leading digit fell on the point's place, and moves left.
  out[0] = static_cast<char>('0' + (digits & -uint64_t{decade == 4}));
  out[1] = '.';
  const int length = first_digit + 8 - std::countl_zero(digits | 1) / 8;
  return out + length - (length == 2);
}

// Writes `value` as printf's "%.5f" does.
inline char* print_fixed(char* out, float value) {
  using namespace detail;
  const double size = std::abs(value);
  if (!(size < kDecadeStart[5]))
    return std::to_chars(out, out + kMaxPrintedFixed, value, std::chars_format::fixed, 5).ptr;
  const uint64_t digits = six_digits(size * 1e5) | kZeros;
  const uint64_t text = (digits & 0xFF) | '.' << 8 | digits >> 8 << 16;
  *out = '-';
  out += std::signbit(value);
  std::memcpy(out, &text, 8);
  return out + 7;
}

// Writes the shortest text that reads back as `value`.
inline char* print_shortest(char* out, float value) { return std::to_chars(out, out + kMaxPrinted, value).ptr; }

}  // namespace xlfast::vectors
