#include "decoder/phrase_table.h"

#include <numeric>

namespace xlfast::decoder {
namespace {

// Moves the best `limit` entries to the front, in their order.
void keep_best(std::span<uint32_t> entries, const float* scores, int columns, int64_t limit) {
  std::vector<std::pair<float, uint32_t>> costs;
  costs.reserve(entries.size());
  for (const uint32_t entry : entries) {
    float cost = 0;
    for (const float score : std::span(scores + int64_t{entry} * columns, columns)) cost -= floored_log(score);
    costs.emplace_back(cost, entry);
  }
  std::ranges::nth_element(costs, costs.begin() + limit);
  for (int64_t i = 0; i < limit; ++i) entries[i] = costs[i].second;
  std::ranges::sort(entries.first(limit));
}

}  // namespace

uint32_t PhraseTable::node_of(std::string_view phrase) const {
  uint32_t node = 0;
  for (std::string_view word; !(word = take_token(phrase)).empty();) {
    node = child(node, source_words.find(word));
    if (node == 0) break;
  }
  return node;
}

std::string PhraseTable::source_text(uint32_t node) const {
  std::vector<uint32_t> reversed;
  for (; node != 0; node = edges[node - 1] >> 32) reversed.push_back(uint32_t(edges[node - 1]));
  std::string text;
  for (auto word = reversed.rbegin(); word != reversed.rend(); ++word) append_token(text, source_words[*word]);
  return text;
}

std::string PhraseTable::target_text(int64_t entry) const {
  std::string text;
  for (const uint32_t word : target_of(entry)) append_token(text, target_words[word]);
  return text;
}

GroupedEntries group_entries(std::span<const uint32_t> nodes, uint32_t node_count, const float* scores, int columns,
                             int64_t limit, Workers& workers) {
  std::vector<int64_t> starts(node_count + 1);
  for (const uint32_t node : nodes) ++starts[node];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> entries(nodes.size());
  for (size_t entry = nodes.size(); entry-- > 0;) entries[--starts[nodes[entry]]] = entry;

  workers.for_ranges(node_count, 1024, [&](int64_t begin, int64_t end) {
    for (int64_t node = begin; node < end; ++node) {
      const std::span group(entries.data() + starts[node], entries.data() + starts[node + 1]);
      if (std::ssize(group) > limit) keep_best(group, scores, columns, limit);
    }
  });
  int64_t kept = 0;
  for (uint32_t node = 0; node < node_count; ++node) {
    const int64_t begin = starts[node], size = std::min(starts[node + 1] - begin, limit);
    starts[node] = kept;
    for (int64_t i = 0; i < size; ++i) entries[kept++] = entries[begin + i];
  }
  starts.back() = kept;
  entries.resize(kept);
  return {std::move(starts), std::move(entries)};
}

}  // namespace xlfast::decoder
