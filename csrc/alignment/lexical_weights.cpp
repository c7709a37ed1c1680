#include "alignment/lexical_weights.h"

namespace xlfast {
namespace {

void add_at(std::vector<double>& totals, size_t word, double weight) {
  if (word >= totals.size()) totals.resize(word + 1);
  totals[word] += weight;
}

// Adds `value` to the mean of `count` values.
void add_to_mean(float& mean, int& count, double value) { mean += (value - mean) / ++count; }

}  // namespace

template <class Visit>
void LexicalWeights::for_each_link(int64_t sentence, Visit visit) const {
  const auto source = text_.source[sentence], target = text_.target[sentence];
  std::vector<char> source_linked(source.size()), target_linked(target.size());
  for (const auto [i, j] : text_.links[sentence]) {
    source_linked[i] = target_linked[j] = true;
    visit(i, j, source[i] + 1, target[j] + 1);
  }
  for (int i = 0; i < std::ssize(source); ++i) {
    if (!source_linked[i]) visit(i, -1, source[i] + 1, 0);
  }
  for (int j = 0; j < std::ssize(target); ++j) {
    if (!target_linked[j]) visit(-1, j, 0, target[j] + 1);
  }
}

LexicalWeights::LexicalWeights(const AlignedText& text) : text_(text) {
  for (int64_t sentence = 0; sentence < text.links.size; ++sentence) {
    const PairWeight weight = text.weights[sentence];
    for_each_link(sentence, [&](int, int, int32_t source, int32_t target) {
      const size_t pair = pairs_.find_or_add(source, target, counts_.size());
      if (pair == counts_.size()) counts_.emplace_back();
      counts_[pair].direct += weight.direct;
      counts_[pair].inverse += weight.inverse;
      add_at(source_totals_, source, weight.direct);
      add_at(target_totals_, target, weight.inverse);
    });
  }
}

void LexicalWeights::factors(int64_t sentence, std::vector<float>& source, std::vector<float>& target) const {
  source.assign(text_.source[sentence].size(), 0);
  target.assign(text_.target[sentence].size(), 0);
  std::vector<int> source_links(source.size()), target_links(target.size());
  for_each_link(sentence, [&](int i, int j, int32_t source_word, int32_t target_word) {
    const Count& count = counts_[pairs_.find(source_word, target_word)];
    if (i >= 0) add_to_mean(source[i], source_links[i], count.inverse / target_totals_[target_word]);
    if (j >= 0) add_to_mean(target[j], target_links[j], count.direct / source_totals_[source_word]);
  });
}

}  // namespace xlfast
