// A source sentence with its options and future costs, in time and memory linear in its length.
#pragma once

#include <span>
#include <vector>

#include "decoder/options.h"

namespace xlfast::decoder {

class Sentence {
 public:
  struct Span {
    const OptionList* list;
    int end;
  };

  // No uncovered run that ends before the sentence does will be longer than `longest_gap`.
  void load(std::string_view text, const PhraseTable& table, OptionCache& cache, int longest_gap);

  int size() const { return words_.size(); }
  std::string_view word(int position) const { return words_[position]; }

  // The spans with options that start at `begin`, shortest first. The first is always one word.
  std::span<const Span> spans_from(int begin) const {
    return {spans_.data() + span_starts_[begin], spans_.data() + span_starts_[begin + 1]};
  }

  // The best score without context for translating [begin, end).
  double future(int begin, int end) const {
    return end == size() ? to_end_[begin] : gaps_[size_t(begin) * gap_stride_ + (end - begin)];
  }

 private:
  void find_spans(const PhraseTable& table, OptionCache& cache);
  double best_split(int begin, int end) const;

  std::vector<std::string_view> words_;
  std::vector<uint32_t> numbers_;
  std::vector<Span> spans_;
  std::vector<size_t> span_starts_;
  int gap_stride_ = 0;
  std::vector<double> gaps_, to_end_;
};

}  // namespace xlfast::decoder
