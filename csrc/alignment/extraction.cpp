#include "alignment/extraction.h"

#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "alignment/lexical_weights.h"

namespace xlfast {
namespace {

// Both ends are included.
struct Span {
  bool empty() const { return last < first; }
  int size() const { return last - first + 1; }
  bool holds(Span other) const { return other.empty() || (first <= other.first && other.last <= last); }
  void cover(Span other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }

  int first = std::numeric_limits<int>::max(), last = -1;
};

float product(const std::vector<float>& factors, Span span) {
  return std::accumulate(&factors[span.first], &factors[span.last] + 1, 1.0f, std::multiplies());
}

// One sentence of a pair: what each word links to, and the numbers of its spans.
class Side {
 public:
  Side(std::span<const int32_t> words, PhraseNumbers& numbers)
      : linked(words.size()), words_(words), numbers_(numbers), known_(words.size() * kLongestPhrase) {}

  int size() const { return words_.size(); }

  int32_t number(Span span) {
    if (span.empty()) return PhraseNumbers::kEmpty;
    int32_t& known = known_[span.first * kLongestPhrase + span.size() - 1];
    if (known == PhraseNumbers::kEmpty) known = numbers_.extend(number({span.first, span.last - 1}), words_[span.last]);
    return known;
  }

  std::vector<Span> linked;
  std::vector<float> factors;

 private:
  std::span<const int32_t> words_;
  PhraseNumbers& numbers_;
  std::vector<int32_t> known_;
};

class SentencePair {
 public:
  SentencePair(const AlignedText& text, int32_t sentence, const LexicalWeights& lexicon, Extraction& found)
      : sentence_(sentence),
        source_(text.source[sentence], found.source),
        target_(text.target[sentence], found.target),
        grid_((source_.size() + 2) * (target_.size() + 2)),
        occurrences_(found.occurrences) {
    lexicon.factors(sentence, source_.factors, target_.factors);
    for (const auto [i, j] : text.links[sentence]) {
      source_.linked[i].cover({j, j});
      target_.linked[j].cover({i, i});
      link(i, j) = true;
    }
    link(-1, -1) = link(source_.size(), target_.size()) = true;
  }

  void extract(int longest) {
    for (int first = 0; first < source_.size(); ++first) {
      Span core;
      for (int last = first; last < std::min(first + longest, source_.size()); ++last) {
        core.cover(source_.linked[last]);
        if (core.empty()) continue;
        if (core.size() > longest) break;
        const Span span{first, last};
        const auto stays_inside = [&](Span linked) { return span.holds(linked); };
        if (std::all_of(&target_.linked[core.first], &target_.linked[core.last] + 1, stays_inside)) {
          add_with_unlinked_edges(span, core, longest);
        }
      }
    }
  }

 private:
  char& link(int i, int j) { return grid_[(i + 1) * (target_.size() + 2) + j + 1]; }

  Orientation orientation(int in_order, int swapped, int j) {
    if (link(in_order, j) == link(swapped, j)) return kDiscontinuous;
    return link(in_order, j) ? kMonotone : kSwap;
  }

  void add_with_unlinked_edges(Span source, Span core, int longest) {
    const auto is_free = [&](int j) { return j >= 0 && j < target_.size() && target_.linked[j].empty(); };
    for (int first = core.first; core.last - first < longest && (first == core.first || is_free(first)); --first) {
      for (int last = core.last; last - first < longest && (last == core.last || is_free(last)); ++last) {
        occurrences_.push_back({source_.number(source), target_.number({first, last}), sentence_,
                                product(source_.factors, source), product(target_.factors, {first, last}),
                                orientation(source.first - 1, source.last + 1, first - 1),
                                orientation(source.last + 1, source.first - 1, last + 1)});
      }
    }
  }

  int32_t sentence_;
  Side source_, target_;
  std::vector<char> grid_;  // With a margin of one place all round.
  std::deque<Occurrence>& occurrences_;
};

}  // namespace

int32_t PhraseNumbers::extend(int32_t phrase, int32_t word) {
  if (size() == std::numeric_limits<int32_t>::max()) throw std::length_error("more than 2^31 different phrases");
  const int32_t number = numbers_.find_or_add(phrase, word, size());
  if (number == size()) nodes_.push_back({phrase, word});
  return number;
}

void PhraseNumbers::spell(int32_t phrase, std::vector<int32_t>& words) const {
  const size_t start = words.size();
  for (; phrase != kEmpty; phrase = nodes_[phrase].prefix) words.push_back(nodes_[phrase].word);
  std::reverse(words.begin() + start, words.end());
  words.resize(start + kLongestPhrase, kNoWord);
}

Extraction extract_phrases(const AlignedText& text, int longest, Workers& workers) {
  const LexicalWeights lexicon(text);
  Extraction found;
  for (int32_t sentence = 0; sentence < text.links.size; ++sentence) {
    workers.checkpoint(0);
    SentencePair(text, sentence, lexicon, found).extract(longest);
  }
  return found;
}

}  // namespace xlfast
