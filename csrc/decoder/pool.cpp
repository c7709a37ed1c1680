#include "decoder/pool.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/random.h"

namespace xlfast::decoder {
namespace {

// A trie of a reference's n-grams. Node 0 is the root.
class ReferenceNgrams {
 public:
  explicit ReferenceNgrams(std::span<const uint32_t> words) : counts_(1) {
    for (size_t start = 0; start < words.size(); ++start) {
      uint64_t node = 0;
      for (size_t n = 0; n < BleuCounts::kOrder && start + n < words.size(); ++n) {
        node = children_.try_emplace(node << 32 | words[start + n], counts_.size()).first->second;
        counts_.resize(children_.size() + 1);
        ++counts_[node];
      }
    }
  }

  BleuCounts match(std::span<const uint32_t> words) const {
    BleuCounts result;
    std::vector<int32_t> unmatched = counts_;
    for (int n = 0; n < BleuCounts::kOrder; ++n) result.totals[n] = std::max<int64_t>(std::ssize(words) - n, 0);
    for (size_t start = 0; start < words.size(); ++start) {
      uint64_t node = 0;
      for (size_t n = 0; n < BleuCounts::kOrder && start + n < words.size(); ++n) {
        const auto child = children_.find(node << 32 | words[start + n]);
        if (child == children_.end()) break;
        node = child->second;
        result.matches[n] += unmatched[node]-- > 0;
      }
    }
    return result;
  }

 private:
  std::unordered_map<uint64_t, uint32_t> children_;
  std::vector<int32_t> counts_;
};

uint64_t hash_of(std::string_view text, std::span<const float> features) {
  RandomKey key(std::hash<std::string_view>()(text));
  for (const float value : features) key = key[std::bit_cast<uint32_t>(value)];
  return key.bits();
}

}  // namespace

double BleuCounts::bleu(int64_t reference_length) const {
  if (matches[0] == 0 || totals[kOrder - 1] == 0) return 0;
  double product = 1, stand_in = 1;
  for (int n = 0; n < kOrder; ++n) product *= (matches[n] > 0 ? matches[n] : stand_in /= 2) / totals[n];
  const double brevity = totals[0] < reference_length ? std::exp(1 - double(reference_length) / totals[0]) : 1;
  return 100 * brevity * std::sqrt(std::sqrt(product));
}

Pool::Pool(const std::vector<std::string>& references, int features) : features_(features) {
  for (const std::string& reference : references) {
    Candidates& sentence = sentences_.emplace_back();
    sentence.columns.resize(features);
    for_each_token(reference, [&](std::string_view word) { sentence.reference.push_back(words_.add(word)); });
    reference_length_ += sentence.reference.size();
  }
}

int64_t Pool::add(const std::vector<std::string>& texts, const int64_t* sentences, const float* features,
                  Workers& workers) {
  std::vector<std::vector<size_t>> rows_of(sentences_.size());
  for (size_t row = 0; row < texts.size(); ++row) rows_of.at(sentences[row]).push_back(row);
  std::atomic<int64_t> added = 0;
  workers.for_each(sentences_.size(), [&](int64_t index, int) {
    Candidates& sentence = sentences_[index];
    const ReferenceNgrams reference(sentence.reference);
    std::vector<uint32_t> words;
    for (const size_t row : rows_of[index]) {
      const std::span values(features + row * features_, features_);
      if (!sentence.hashes.insert(hash_of(texts[row], values)).second) continue;
      words.clear();
      for_each_token(texts[row], [&](std::string_view word) { words.push_back(words_.find(word)); });
      sentence.counts.push_back(reference.match(words));
      for (int feature = 0; feature < features_; ++feature) sentence.columns[feature].push_back(values[feature]);
      ++added;
    }
  });
  return added;
}

}  // namespace xlfast::decoder
