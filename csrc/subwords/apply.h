// Segmenting text with byte-pair merges, as fastBPE does.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "subwords/pair_table.h"
#include "subwords/symbols.h"

namespace xlfast {

// Ranked merges and an optional vocabulary. It never changes, so threads may share it.
class Codes {
 public:
  // An empty vocabulary restricts nothing. Of two equal merges, the first counts.
  Codes(const std::vector<std::pair<std::string, std::string>>& merges, const std::vector<std::string>& vocabulary);

  // Appends the pieces of a non-empty word to `out`, with "@@ " between them. Takes n log n steps for n characters.
  void segment(std::string_view word, std::string& out) const;

 private:
  struct Rule {
    int32_t left, right, merged;
  };
  struct Piece {
    int32_t symbol, previous, next;
    size_t offset;
  };

  std::vector<Piece> merged_pieces(std::string_view word) const;
  void append_listed(std::string_view text, int32_t symbol, bool is_final, std::string& out) const;

  Symbols symbols_, vocabulary_;
  std::vector<Rule> rules_;
  PairTable rank_of_pair_;
  std::unordered_map<int32_t, int32_t> rank_of_merged_;
};

// One thread's segmenter: it remembers the words it has met, up to a fixed number.
class TextSegmenter {
 public:
  explicit TextSegmenter(std::shared_ptr<const Codes> codes) : codes_(std::move(codes)) {}

  // Segments whole lines, keeping every space. The result lasts until the next call.
  std::string_view segment(std::string_view text);

 private:
  struct Span {
    uint32_t offset, size;
  };

  Span remember(std::string_view word);

  std::shared_ptr<const Codes> codes_;
  WordTable<Span> known_;  // Spans of `segmented_`; an empty one means that the word stays whole.
  std::string segmented_, output_;
};

}  // namespace xlfast
