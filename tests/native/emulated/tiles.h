// The AMX instructions, after the pseudocode in Intel's manual. What would fault on a CPU ends the process.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

struct EmulatedTile {
  int rows = 0, bytes = 0;
  int8_t data[16][64] = {};
};

inline thread_local EmulatedTile emulated_tiles[8];

inline void fault_unless(bool condition) {
  if (!condition) std::abort();
}

inline EmulatedTile& configured_tile(int number) {
  fault_unless(emulated_tiles[number].rows > 0 && emulated_tiles[number].bytes % 4 == 0);
  return emulated_tiles[number];
}

inline void _tile_release() { std::fill_n(emulated_tiles, 8, EmulatedTile{}); }

inline void _tile_loadconfig(const void* address) {
  const auto* config = static_cast<const uint8_t*>(address);
  const auto is_zero = [&](int begin, int end) { return std::count(config + begin, config + end, 0) == end - begin; };
  fault_unless(config[0] == 1 && is_zero(1, 16) && is_zero(32, 48) && is_zero(56, 64));
  for (int number = 0; number < 8; ++number) {
    const int bytes = config[16 + 2 * number] | config[17 + 2 * number] << 8, rows = config[48 + number];
    fault_unless(bytes <= 64 && rows <= 16 && (bytes == 0) == (rows == 0));
    emulated_tiles[number] = {rows, bytes};
  }
}

inline void _tile_zero(int number) { std::memset(configured_tile(number).data, 0, sizeof(EmulatedTile::data)); }

inline void _tile_loadd(int number, const void* base, int64_t stride) {
  EmulatedTile& tile = configured_tile(number);
  for (int row = 0; row < tile.rows; ++row) {
    std::memcpy(tile.data[row], static_cast<const char*>(base) + row * stride, tile.bytes);
  }
}

inline void _tile_stream_loadd(int number, const void* base, int64_t stride) { _tile_loadd(number, base, stride); }

inline void _tile_stored(int number, void* base, int64_t stride) {
  const EmulatedTile& tile = configured_tile(number);
  for (int row = 0; row < tile.rows; ++row) {
    std::memcpy(static_cast<char*>(base) + row * stride, tile.data[row], tile.bytes);
  }
}

inline void _tile_dpbssd(int destination, int first, int second) {
  EmulatedTile &c = configured_tile(destination), &a = configured_tile(first), &b = configured_tile(second);
  fault_unless(destination != first && destination != second && first != second);
  fault_unless(c.rows == a.rows && c.bytes == b.bytes && a.bytes / 4 == b.rows);
  for (int m = 0; m < c.rows; ++m) {
    int32_t sums[16];
    std::memcpy(sums, c.data[m], sizeof sums);
    for (int k = 0; k < a.bytes / 4; ++k) {
      for (int n = 0; n < c.bytes / 4; ++n) {
        for (int byte = 0; byte < 4; ++byte) sums[n] += a.data[m][4 * k + byte] * b.data[k][4 * n + byte];
      }
    }
    std::memcpy(c.data[m], sums, sizeof sums);
  }
}
