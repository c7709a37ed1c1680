// The candidate translations that tuning chooses among, each with its features and BLEU counts.
#pragma once

#include <array>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/parallel.h"
#include "decoder/text.h"

namespace xlfast::decoder {

struct BleuCounts {
  static constexpr int kOrder = 4;

  void add(const BleuCounts& other, int sign = 1) {
    for (int n = 0; n < kOrder; ++n) {
      matches[n] += sign * other.matches[n];
      totals[n] += sign * other.totals[n];
    }
  }

  // Corpus BLEU from 0 to 100, with sacreBLEU's default smoothing, so that a poor start still has a way up.
  double bleu(int64_t reference_length) const;

  std::array<int32_t, kOrder> matches{}, totals{};
};

struct Candidates {
  std::vector<uint32_t> reference;
  std::vector<BleuCounts> counts;
  std::vector<std::vector<float>> columns;  // By feature, then by candidate.
  std::unordered_set<uint64_t> hashes;
};

class Pool {
 public:
  Pool(const std::vector<std::string>& references, int features);

  // Candidate i is texts[i], with row i of `features`, for sentences[i]. Returns how many were new.
  int64_t add(const std::vector<std::string>& texts, const int64_t* sentences, const float* features, Workers& workers);

  int features() const { return features_; }
  int64_t reference_length() const { return reference_length_; }
  const std::vector<Candidates>& sentences() const { return sentences_; }

 private:
  int features_;
  int64_t reference_length_ = 0;
  Vocabulary words_;
  std::vector<Candidates> sentences_;
};

}  // namespace xlfast::decoder
