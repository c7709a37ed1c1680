#include "decoder/lattice.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/random.h"

namespace xlfast::decoder {
namespace {

template <class Visit>
void for_each_output(const Arc& arc, const Sentence& sentence, const Model& model, Visit&& visit) {
  if (arc.option->entry == Option::kCopy) return visit(sentence.word(arc.begin));
  for (const uint32_t word : model.table.target_of(arc.option->entry)) visit(model.table.target_words[word]);
}

// Lazy k-best lists (Huang and Chiang, 2005). Every node drops the texts it has already spelled, so the many
// segmentations of one text never multiply.
class PathRanker {
 public:
  PathRanker(const Lattice& lattice, const Sentence& sentence, const Model& model)
      : lattice_(lattice), sentence_(sentence), model_(model) {
    lists_[0].found.push_back({nullptr, 0, lattice.nodes[0].score, 0});
  }

  // Returns whether `node` has a path of this rank. The stack stands in for recursion as deep as the line is long.
  bool reach(uint32_t node, size_t rank) {
    std::vector<std::pair<uint32_t, size_t>> wanted{{node, rank}};
    while (!wanted.empty()) {
      const auto [current, current_rank] = wanted.back();
      List& list = list_of(current);
      if (list.is_settled(current_rank)) {
        wanted.pop_back();
      } else if (!list.pending.arc) {
        std::pop_heap(list.waiting.begin(), list.waiting.end());
        list.pending = list.waiting.back();
        list.waiting.pop_back();
      } else if (const List& before = list_of(list.pending.arc->from); before.is_settled(list.pending.rank)) {
        advance(current, list, before);
      } else {
        wanted.emplace_back(list.pending.arc->from, list.pending.rank);
      }
    }
    return rank < list_of(node).found.size();
  }

  Path path(uint32_t node, size_t rank) {
    const Step* step = &lists_[node].found[rank];
    Path path{{}, step->score};
    for (; step->arc; step = &lists_[step->arc->from].found[step->rank]) path.arcs.push_back(step->arc);
    std::ranges::reverse(path.arcs);
    return path;
  }

 private:
  // An arc after the path of some rank to its start.
  struct Step {
    bool operator<(const Step& other) const { return score < other.score; }

    const Arc* arc = nullptr;
    size_t rank = 0;
    double score = 0;
    uint64_t text_hash = 0;
  };

  struct List {
    bool is_settled(size_t rank) const { return rank < found.size() || (waiting.empty() && !pending.arc); }

    std::vector<Step> found, waiting;
    Step pending;  // It needs a path to its start: to be accepted if it has a score, or else to get one.
    bool pending_has_score = true;
  };

  List& list_of(uint32_t node) {
    const auto [place, is_new] = lists_.try_emplace(node);
    List& list = place->second;
    if (is_new) {
      const Arc& best = lattice_.nodes[node];
      list.pending = {&best, 0, best.score};
      for (uint32_t other = best.next; other != kNone; other = lattice_.alternatives[other].next) {
        list.waiting.push_back({&lattice_.alternatives[other], 0, lattice_.alternatives[other].score});
      }
      std::make_heap(list.waiting.begin(), list.waiting.end());
    }
    return list;
  }

  void advance(uint32_t node, List& list, const List& before) {
    Step& step = list.pending;
    if (list.pending_has_score) {
      step.text_hash = before.found[step.rank].text_hash;
      for_each_output(*step.arc, sentence_, model_, [&](std::string_view word) {
        step.text_hash = RandomKey(step.text_hash)[std::hash<std::string_view>()(word)].bits();
      });
      if (spelled_.insert(RandomKey(step.text_hash)[node].bits()).second) list.found.push_back(step);
      ++step.rank;
    } else {
      if (step.rank < before.found.size()) {
        step.score = step.arc->score - (before.found[0].score - before.found[step.rank].score);
        list.waiting.push_back(step);
        std::push_heap(list.waiting.begin(), list.waiting.end());
      }
      step.arc = nullptr;
    }
    list.pending_has_score = !list.pending_has_score;
  }

  const Lattice& lattice_;
  const Sentence& sentence_;
  const Model& model_;
  std::unordered_map<uint32_t, List> lists_;
  std::unordered_set<uint64_t> spelled_;
};

Path best_path(const Lattice& lattice) {
  Path path{{}, lattice.nodes.back().score};
  for (const Arc* arc = &lattice.nodes.back(); arc->option; arc = &lattice.nodes[arc->from]) path.arcs.push_back(arc);
  std::ranges::reverse(path.arcs);
  return path;
}

}  // namespace

std::vector<Path> best_paths(const Lattice& lattice, const Sentence& sentence, const Model& model, int count) {
  if (count == 1) return {best_path(lattice)};
  PathRanker ranker(lattice, sentence, model);
  const uint32_t goal = lattice.nodes.size() - 1;
  std::vector<Path> paths;
  for (int rank = 0; rank < count && ranker.reach(goal, rank); ++rank) paths.push_back(ranker.path(goal, rank));
  return paths;
}

std::string text_of(const Path& path, const Sentence& sentence, const Model& model) {
  std::string text;
  for (const Arc* arc : path.arcs) {
    for_each_output(*arc, sentence, model, [&](std::string_view word) { append_token(text, word); });
  }
  return text;
}

std::vector<double> features_of(const Path& path, std::string_view text, const Model& model) {
  const FeatureLayout& layout = model.layout;
  std::vector<double> values(layout.size);
  values[layout.language_model] = model.language_model.score_sentence(text);
  values[layout.phrases] = path.arcs.size();
  int last_begin = -1, last_end = 0;
  std::span<const float> last_reordering;
  for (const Arc* arc : path.arcs) {
    values[layout.words] -= arc->option->length;
    values[layout.distortion] -= std::abs(arc->begin - last_end);
    std::span<const float> reordering;
    if (arc->option->entry == Option::kCopy) {
      values[layout.unknown] += kCopyPenalty;
    } else {
      const auto scores = model.table.scores_of(arc->option->entry);
      for (size_t column = 0; column < scores.size(); ++column) values[column] += floored_log(scores[column]);
      reordering = model.table.reordering_of(arc->option->entry);
    }
    const int previous = orientation_of(last_begin, last_end, arc->begin, arc->end), next = kOrientations + previous;
    if (!reordering.empty()) values[layout.reordering + previous] += floored_log(reordering[previous]);
    if (!last_reordering.empty()) values[layout.reordering + next] += floored_log(last_reordering[next]);
    last_begin = arc->begin;
    last_end = arc->end;
    last_reordering = reordering;
  }
  return values;
}

}  // namespace xlfast::decoder
