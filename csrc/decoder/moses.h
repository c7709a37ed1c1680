// Moses's phrase and reordering tables as text: `source ||| target ||| scores`, and any further fields.
// A | inside a token is written as &#124;.
#pragma once

#include <string>
#include <vector>

#include "decoder/phrase_table.h"

namespace xlfast::decoder {

// The distinct phrases of one side.
struct PhraseList {
  uint32_t add(std::string_view phrase);

  // Returns the words of each phrase as a row of `width` numbers, padded with -1.
  std::vector<int32_t> rows() const;

  Vocabulary words, phrases;
  int width = 1;
  std::vector<int32_t> tokens;  // With -1 after each phrase.
};

struct MosesEntries {
  int columns = 0;
  std::vector<uint32_t> sources, targets;
  std::vector<float> scores;
};

// Reads a phrase table and then, if there is one, its reordering table, numbering the phrases of both alike.
class MosesReader {
 public:
  void read(std::string_view lines);

  // Returns the entries read so far, and starts a new file whose lines must have `columns` scores.
  MosesEntries next_file(int columns);

  PhraseList source, target;

 private:
  void read_line(std::string_view line);
  std::string_view take_phrase(std::string_view& line);

  LineCounter lines_;
  MosesEntries entries_;
  std::string phrase_;
};

// Returns the nodes that have entries, in the order in which their lines sort bytewise.
std::vector<uint32_t> sorted_sources(const PhraseTable& table);

// Returns the sorted lines of `nodes`, for the phrase table or for the reordering table.
std::string moses_lines(const PhraseTable& table, std::span<const uint32_t> nodes, bool reordering);

}  // namespace xlfast::decoder
