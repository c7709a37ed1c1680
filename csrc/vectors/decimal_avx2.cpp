#include "vectors/decimal_avx2.h"

#ifndef __x86_64__

int64_t xlfast::vectors::parse_groups(const char*, const uint32_t*, int64_t, float*) { return 0; }
int64_t xlfast::vectors::print_groups(const float*, int64_t, char*&) { return 0; }

#else

#include <immintrin.h>

#include <algorithm>

#include "vectors/decimal.h"

#define XLFAST_AVX2 __attribute__((target("avx2")))

namespace xlfast::vectors {
namespace {

using namespace detail;

const bool kHasAvx2 = (__builtin_cpu_init(), __builtin_cpu_supports("avx2"));

XLFAST_AVX2 __m128i load16(const void* bytes) { return _mm_loadu_si128(static_cast<const __m128i*>(bytes)); }

XLFAST_AVX2 __m256i load32(const void* bytes) { return _mm256_loadu_si256(static_cast<const __m256i*>(bytes)); }

// Parses "d.ddd" with up to 14 decimals, in each half, into four numbers of up to four digits. Marks other text in
// `wrong`. A mask starts at kKeepFirst[16 - length].
XLFAST_AVX2 __m256i quads(const char* text, const uint32_t* starts, const uint32_t* masks, __m256i& wrong) {
  const __m256i pattern = _mm256_broadcastsi128_si256(load16("0.00000000000000"));
  const __m256i largest =
      _mm256_broadcastsi128_si256(_mm_setr_epi16(9, 0x909, 0x909, 0x909, 0x909, 0x909, 0x909, 0x909));
  const __m256i weights =
      _mm256_broadcastsi128_si256(_mm_setr_epi16(1, 0x10A, 0x10A, 0x10A, 0x10A, 0x10A, 0x10A, 0x10A));
  const __m256i fields = _mm256_setr_m128i(load16(text + starts[0]), load16(text + starts[4]));
  const __m256i keep = _mm256_setr_m128i(load16(&kKeepFirst[masks[0]]), load16(&kKeepFirst[masks[4]]));
  const __m256i digits = (fields ^ pattern) & keep;
  wrong |= _mm256_subs_epu8(digits, largest);
  return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, weights), _mm256_set1_epi32(100 | 1 << 16));
}

XLFAST_AVX2 __m256 octets(__m256i first, __m256i second) {
  return _mm256_castsi256_ps(_mm256_madd_epi16(_mm256_packs_epi32(first, second), _mm256_set1_epi32(10000 | 1 << 16)));
}

XLFAST_AVX2 __m128 nearest_floats(__m128i high, __m128i low, __m256i& wrong) {
  const __m256d close = (_mm256_cvtepi32_pd(high) * 1e8 + _mm256_cvtepi32_pd(low)) * 1e-14;
  const __m256i past_tie = (_mm256_castpd_si256(close) - 0x0FFFFFF8) & 0x1FFFFFFF;
  wrong |= past_tie <= 16;
  return _mm256_cvtpd_ps(close);
}

XLFAST_AVX2 int64_t parse_avx2(const char* text, const uint32_t* spaces, int64_t count, float* values) {
  constexpr int kBatch = 8 * kGroup;
  for (int64_t done = 0; done + kGroup <= count;) {
    // Lay out a batch first, so that these stores are long finished when they are read.
    const int batch = std::min<int64_t>(kBatch, (count - done) / kGroup * kGroup);
    alignas(32) uint32_t starts[kBatch], masks[kBatch];
    for (int i = 0; i < batch; ++i) starts[i] = spaces[done + i] + 1 + (text[spaces[done + i] + 1] == '-');
    for (int i = 0; i < batch; ++i) masks[i] = std::min(16 - (spaces[done + i + 1] - starts[i]), 16u);

    for (int i = 0; i < batch; i += kGroup, done += kGroup) {
      __m256i wrong = _mm256_cmpeq_epi32(load32(masks + i), _mm256_set1_epi32(16));  // empty, or too long
      const __m256 first =
          octets(quads(text, starts + i, masks + i, wrong), quads(text, starts + i + 1, masks + i + 1, wrong));
      const __m256 second =
          octets(quads(text, starts + i + 2, masks + i + 2, wrong), quads(text, starts + i + 3, masks + i + 3, wrong));
      const __m256i high = _mm256_castps_si256(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)));
      const __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
      const __m256 sizes =
          _mm256_setr_m128(nearest_floats(_mm256_castsi256_si128(high), _mm256_castsi256_si128(low), wrong),
                           nearest_floats(_mm256_extracti128_si256(high, 1), _mm256_extracti128_si256(low, 1), wrong));
      if (!_mm256_testz_si256(wrong, wrong)) return done;
      // A field starts one byte after its space, or two if it has a sign.
      const __m256i signs =
          _mm256_slli_epi32(_mm256_sub_epi32(load32(starts + i), load32(spaces + done)) & _mm256_set1_epi32(2), 30);
      _mm256_storeu_ps(values + done, _mm256_or_ps(sizes, _mm256_castsi256_ps(signs)));
    }
  }
  return count / kGroup * kGroup;
}

// How to spell a value from its digits: shuffle them by `places`, and add `text`.
struct alignas(32) Layout {
  uint8_t places[16];
  char text[15];
  uint8_t length;
};

constexpr int layout_number(int negative, int decade, int significant) {
  return (negative * 5 + decade) * 6 + significant - 1;
}

constexpr Layout layout(int negative, int decade, int significant) {
  Layout spelling{};
  const auto put = [&](char letter, uint8_t place = 0x80) {
    spelling.places[spelling.length] = place;
    spelling.text[spelling.length++] = letter;
  };
  if (negative) put('-');
  for (int zero = 0; zero < 4 - decade; ++zero) {
    put('0');
    if (zero == 0) put('.');
  }
  for (int digit = 0; digit < significant; ++digit) {
    if (decade == 4 && digit == 1) put('.');
    put('0', digit < 2 ? digit : digit + 2);
  }
  put(' ');
  return spelling;
}

constexpr auto kLayouts = [] {
  std::array<Layout, 60> layouts{};
  for (int n = 0; n < 60; ++n)
    layouts[layout_number(n / 30, n / 6 % 5, n % 6 + 1)] = layout(n / 30, n / 6 % 5, n % 6 + 1);
  return layouts;
}();

// The bits of the greatest float below each decade.
constexpr auto kBelowDecade = [] {
  std::array<int32_t, 6> bits{};
  for (int decade = 0; decade < 6; ++decade) {
    const auto nearest = static_cast<float>(kDecadeStart[decade]);
    bits[decade] = std::bit_cast<int32_t>(nearest) - (nearest >= kDecadeStart[decade]);
  }
  return bits;
}();

using Lanes = int32_t __attribute__((vector_size(32)));

XLFAST_AVX2 __m128i rounded_product(__m128 sizes, __m128 scales) {
  return _mm256_cvtpd_epi32(_mm256_cvtps_pd(sizes) * _mm256_cvtps_pd(scales));
}

// Turns each 16-bit number below 100 into its two digits.
XLFAST_AVX2 __m256i digit_pairs(__m256i numbers) {
  const __m256i tens = _mm256_mulhi_epu16(numbers, _mm256_set1_epi16(6554));
  return tens | _mm256_slli_epi16(_mm256_sub_epi16(numbers, _mm256_mullo_epi16(tens, _mm256_set1_epi16(10))), 8);
}

// Finds each value's digits (two, a gap of two bytes, then four) and its layout; false if one needs an exponent.
XLFAST_AVX2 bool split_group(const float* values, uint64_t* digits, int32_t* layouts) {
  const Lanes bits = Lanes(load32(values)), size_bits = bits & 0x7FFFFFFF;
  if (_mm256_movemask_epi8(__m256i((size_bits <= kBelowDecade[0]) | (size_bits > kBelowDecade[5])))) return false;
  Lanes decade{};
  for (int next = 1; next < 5; ++next) decade -= size_bits > kBelowDecade[next];
  const __m256 sizes = __m256(size_bits);
  const __m256 scales = _mm256_permutevar8x32_ps(_mm256_setr_ps(1e9, 1e8, 1e7, 1e6, 1e5, 0, 0, 0), __m256i(decade));
  const __m256i six =
      _mm256_setr_m128i(rounded_product(_mm256_castps256_ps128(sizes), _mm256_castps256_ps128(scales)),
                        rounded_product(_mm256_extractf128_ps(sizes, 1), _mm256_extractf128_ps(scales, 1)));
  const Lanes first_two = Lanes(_mm256_cvttps_epi32((_mm256_cvtepi32_ps(six) + 0.5f) * 1e-4f));
  const Lanes last_four = Lanes(six) - first_two * 10000;
  const Lanes middle_two = last_four * 5243 >> 19;
  const Lanes head = Lanes(digit_pairs(__m256i(first_two)));
  const Lanes tail = Lanes(digit_pairs(__m256i(middle_two | (last_four - middle_two * 100) << 16)));
  // A comparison that holds gives -1.
  const Lanes significant =
      1 - ((head > 0xFF) | (tail > 0)) - (tail > 0) - (tail > 0xFF) - (tail > 0xFFFF) - (tail > 0xFFFFFF);
  const Lanes number = ((bits >> 31 & 5) + decade) * 6 + significant - 1;
  const __m256i even = _mm256_unpacklo_epi32(__m256i(head), __m256i(tail)),
                odd = _mm256_unpackhi_epi32(__m256i(head), __m256i(tail));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(digits), _mm256_permute2x128_si256(even, odd, 0x20));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(digits + 4), _mm256_permute2x128_si256(even, odd, 0x31));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(layouts), __m256i(number));
  return true;
}

XLFAST_AVX2 int64_t print_avx2(const float* values, int64_t count, char*& end) {
  constexpr int kBatch = 8 * kGroup;
  char* out = end;
  int64_t done = 0;
  for (int batch = kBatch; batch == kBatch; done += batch) {
    uint64_t digits[kBatch];
    int32_t layouts[kBatch];
    for (batch = 0; batch < kBatch && done + batch + kGroup <= count; batch += kGroup) {
      if (!split_group(values + done + batch, digits + batch, layouts + batch)) break;
    }
#pragma GCC unroll 4
    for (int i = 0; i < batch; ++i) {
      const Layout& spelling = kLayouts[layouts[i]];
      const __m128i placed = _mm_shuffle_epi8(_mm_cvtsi64_si128(digits[i]), load16(spelling.places));
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out), placed | load16(reinterpret_cast<const char*>(&spelling) + 16));
      out += spelling.length;
    }
  }
  end = out;
  return done;
}

}  // namespace

int64_t parse_groups(const char* text, const uint32_t* spaces, int64_t count, float* values) {
  return kHasAvx2 ? parse_avx2(text, spaces, count, values) : 0;
}

int64_t print_groups(const float* values, int64_t count, char*& out) {
  return kHasAvx2 ? print_avx2(values, count, out) : 0;
}

}  // namespace xlfast::vectors

#endif
