#include "decoder/sentence.h"

namespace xlfast::decoder {

void Sentence::load(std::string_view text, const PhraseTable& table, OptionCache& cache, int longest_gap) {
  words_.clear();
  numbers_.clear();
  for_each_token(text, [&](std::string_view word) {
    words_.push_back(word);
    numbers_.push_back(table.source_words.find(word));
  });
  find_spans(table, cache);

  gap_stride_ = longest_gap + 1;
  gaps_.assign(size_t(size()) * gap_stride_, 0);
  to_end_.assign(size() + 1, 0);
  for (int begin = size() - 1; begin >= 0; --begin) {
    to_end_[begin] = best_split(begin, size());
    for (int length = 1; length <= longest_gap && begin + length < size(); ++length) {
      gaps_[size_t(begin) * gap_stride_ + length] = best_split(begin, begin + length);
    }
  }
}

void Sentence::find_spans(const PhraseTable& table, OptionCache& cache) {
  spans_.clear();
  span_starts_.assign(1, 0);
  for (int begin = 0; begin < size(); ++begin) {
    uint32_t node = table.child(0, numbers_[begin]);
    const OptionList* single = node == 0 ? nullptr : cache.options_of(node);
    spans_.push_back({single ? single : cache.copy_of(words_[begin]), begin + 1});
    for (int end = begin + 2; node != 0 && end <= std::min(size(), begin + kMaxPhraseWords); ++end) {
      node = table.child(node, numbers_[end - 1]);
      if (const OptionList* list = node == 0 ? nullptr : cache.options_of(node)) spans_.push_back({list, end});
    }
    span_starts_.push_back(spans_.size());
  }
}

double Sentence::best_split(int begin, int end) const {
  double best = -kInfinity;
  for (const Span& span : spans_from(begin)) {
    if (span.end <= end) best = std::max(best, span.list->estimates[0] + future(span.end, end));
  }
  return best;
}

}  // namespace xlfast::decoder
