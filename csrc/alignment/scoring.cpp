#include "alignment/scoring.h"

#include <array>

namespace xlfast {
namespace {

constexpr double kOrientationPrior = 0.5;
constexpr int kBuckets = 256;

// The sums over the occurrences of one pair.
struct Tally {
  void add(const Occurrence& occurrence, PairWeight weight) {
    ++occurrences;
    direct += weight.direct;
    inverse += weight.inverse;
    direct_lexical = std::max(direct_lexical, occurrence.direct_lexical);
    inverse_lexical = std::max(inverse_lexical, occurrence.inverse_lexical);
    orientations[occurrence.previous] += weight.direct;
    orientations[kOrientations + occurrence.next] += weight.direct;
  }

  int64_t occurrences = 0;
  double direct = 0, inverse = 0;
  float direct_lexical = 0, inverse_lexical = 0;
  std::array<double, 2 * kOrientations> orientations = {};
};

// One language's phrases: their total counts, and the rows of those that reach the table.
struct PhraseList {
  PhraseList(const PhraseNumbers& numbers, std::vector<int32_t>& words)
      : numbers(numbers), words(words), totals(numbers.size()), rows(numbers.size(), -1) {}

  int32_t row(int32_t phrase) {
    if (rows[phrase] < 0) {
      rows[phrase] = words.size() / kLongestPhrase;
      numbers.spell(phrase, words);
    }
    return rows[phrase];
  }

  const PhraseNumbers& numbers;
  std::vector<int32_t>& words;
  std::vector<double> totals;
  std::vector<int32_t> rows;
};

int64_t pair_of(const Occurrence& occurrence) { return int64_t{occurrence.source} << 32 | occurrence.target; }

}  // namespace

ScoredPairs score_phrases(Extraction found, const PairWeight* weights, const Scoring& scoring, Workers& workers) {
  ScoredPairs table;
  PhraseList sources(found.source, table.source_phrases), targets(found.target, table.target_phrases);

  // Buckets are sorted side by side, each within the cache, and freed as they are used.
  std::vector<std::vector<Occurrence>> buckets(kBuckets);
  for (; !found.occurrences.empty(); found.occurrences.pop_front()) {
    const Occurrence& occurrence = found.occurrences.front();
    sources.totals[occurrence.source] += weights[occurrence.sentence].direct;
    targets.totals[occurrence.target] += weights[occurrence.sentence].inverse;
    buckets[int64_t{occurrence.source} * kBuckets / found.source.size()].push_back(occurrence);
  }
  workers.for_each(kBuckets, [&](int64_t bucket, int) { std::ranges::sort(buckets[bucket], {}, pair_of); });

  const auto add = [&](int32_t source, int32_t target, const Tally& tally) {
    if (tally.occurrences == 1 && found.source.length(source) > scoring.longest_seen_once) return;
    if (tally.direct < scoring.least_probability * sources.totals[source]) return;
    const double kept = 1 - scoring.discount / tally.occurrences;
    table.sources.push_back(sources.row(source));
    table.targets.push_back(targets.row(target));
    table.scores.insert(table.scores.end(),
                        {float(kept * tally.inverse / targets.totals[target]), tally.inverse_lexical,
                         float(kept * tally.direct / sources.totals[source]), tally.direct_lexical});
    for (const double count : tally.orientations) {
      table.reordering.push_back((count + kOrientationPrior) / (tally.direct + int{kOrientations} * kOrientationPrior));
    }
  };
  for (std::vector<Occurrence>& stored : buckets) {
    workers.checkpoint(0);
    const std::vector<Occurrence> bucket = std::move(stored);
    for (auto next = bucket.begin(); next != bucket.end();) {
      const Occurrence& first = *next;
      Tally tally;
      for (; next != bucket.end() && pair_of(*next) == pair_of(first); ++next)
        tally.add(*next, weights[next->sentence]);
      add(first.source, first.target, tally);
    }
  }
  return table;
}

}  // namespace xlfast
