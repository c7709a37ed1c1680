// What a search leaves behind, and the best distinct translations in it.
#pragma once

#include <string>
#include <vector>

#include "decoder/sentence.h"

namespace xlfast::decoder {

inline constexpr uint32_t kNone = UINT32_MAX;

// One way to reach a node: by translating [begin, end) after the node `from`.
struct Arc {
  const Option* option;
  double score;  // Of the best path that ends with this arc.
  uint32_t from;
  uint32_t next;  // The node's next alternative, or kNone.
  int begin, end;
};

// Node 0 is the empty translation, and the last node is the complete one.
struct Lattice {
  std::vector<Arc> nodes;  // Each node's best arc.
  std::vector<Arc> alternatives;
};

struct Path {
  std::vector<const Arc*> arcs;
  double score;
};

// Returns up to `count` paths that spell different texts, best first. Each is the best path for its text.
std::vector<Path> best_paths(const Lattice& lattice, const Sentence& sentence, const Model& model, int count);

std::string text_of(const Path& path, const Sentence& sentence, const Model& model);

// Returns the unweighted features of a path, given its text.
std::vector<double> features_of(const Path& path, std::string_view text, const Model& model);

}  // namespace xlfast::decoder
