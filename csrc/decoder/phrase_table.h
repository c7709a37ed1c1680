// A phrase table over the arrays of its file, which Python has checked.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "decoder/text.h"

namespace xlfast::decoder {

inline constexpr int kMaxPhraseWords = 20;
inline constexpr int kOrientations = 3;
inline constexpr int kReorderingScores = 2 * kOrientations;  // Towards the previous phrase, then towards the next.

inline float floored_log(float probability) { return std::max(std::log(probability), -100.0f); }

// Source phrases are the nodes of a trie. Node 0 is the empty phrase, and node i + 1 is reached by edges[i].
struct PhraseTable {
  // Returns the node of a phrase followed by `word`, or 0 if no phrase starts so.
  uint32_t child(uint32_t node, uint32_t word) const {
    const uint64_t edge = uint64_t{node} << 32 | word;
    const auto found = std::ranges::lower_bound(edges, edge);
    return found != edges.end() && *found == edge ? found - edges.begin() + 1 : 0;
  }

  uint32_t node_of(std::string_view phrase) const;
  std::string source_text(uint32_t node) const;

  std::span<const uint32_t> target_of(int64_t entry) const {
    return {target_tokens + target_starts[targets[entry]], target_tokens + target_starts[targets[entry] + 1]};
  }
  std::string target_text(int64_t entry) const;
  std::span<const float> scores_of(int64_t entry) const { return {scores + entry * columns, size_t(columns)}; }
  std::span<const float> reordering_of(int64_t entry) const {
    if (!reordering) return {};
    return {reordering + entry * kReorderingScores, kReorderingScores};
  }

  Vocabulary source_words, target_words;
  std::span<const uint64_t> edges;  // parent << 32 | word, rising.
  const int64_t* entry_starts;      // By node.
  const uint32_t* targets;          // By entry.
  const int64_t* target_starts;     // By target phrase.
  const uint32_t* target_tokens;
  int columns;
  const float* scores;
  const float* reordering;  // Null if the table has none.
};

struct GroupedEntries {
  std::vector<int64_t> starts;  // By node.
  std::vector<uint32_t> entries;
};

// Groups entries by their node, in their given order. A node with more than `limit` keeps those with the largest
// product of scores.
GroupedEntries group_entries(std::span<const uint32_t> nodes, uint32_t node_count, const float* scores, int columns,
                             int64_t limit, Workers& workers);

}  // namespace xlfast::decoder
