#include "decoder/kneser_ney.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace xlfast::decoder {
namespace {

struct Discounts {
  double left_of(uint32_t count) const { return count - amounts[std::min<uint32_t>(count, 3)]; }

  // The share of a context's total that discounting and pruning pass down to the shorter context.
  double passed_down(std::span<const CountedNgram> extensions, double total) const {
    double left = 0;
    for (const CountedNgram& ngram : extensions) left += left_of(ngram.count);
    return (total - left) / total;
  }

  std::array<double, 4> amounts{0, 0.5, 1, 1.5};
};

std::optional<Discounts> discounts_from(const std::array<int64_t, 5>& with_count) {
  if (with_count[1] == 0 || with_count[2] == 0 || with_count[3] == 0) return std::nullopt;
  const double y = with_count[1] / (with_count[1] + 2.0 * with_count[2]);
  Discounts discounts;
  for (int k = 1; k <= 3; ++k) {
    discounts.amounts[k] = k - (k + 1) * y * with_count[k + 1] / with_count[k];
    if (discounts.amounts[k] <= 0) return std::nullopt;
  }
  return discounts;
}

void add_unigrams(std::span<const CountedNgram> unigrams, const Discounts& discounts, ModelBuilder& builder) {
  double total = 0;
  for (const CountedNgram& unigram : unigrams) total += unigram.count;
  const double uniform = discounts.passed_down(unigrams, total) / (unigrams.size() - 1);
  for (const CountedNgram& unigram : unigrams) {
    builder.probability(unigram.word) = std::log10(discounts.left_of(unigram.count) / total + uniform);
  }
  builder.probability(kSentenceStart) = kLogZero;
}

// Adds one order, given the one below and its slots; returns the new slots.
std::vector<uint32_t> add_extensions(std::span<const CountedNgram> contexts, const std::vector<uint32_t>& context_slots,
                                     std::span<const CountedNgram> ngrams, const Discounts& discounts,
                                     ModelBuilder& builder, Workers& workers) {
  constexpr size_t kAhead = 12;
  std::vector<uint32_t> slots;  // First that of each n-gram's context, then its own.
  slots.reserve(ngrams.size());
  for (size_t i = 0; i < contexts.size(); ++i) slots.insert(slots.end(), contexts[i].extensions, context_slots[i]);

  size_t next = 0;
  for (const CountedNgram& context : contexts) {
    if (context.extensions == 0) continue;
    const auto extensions = ngrams.subspan(next, context.extensions);
    builder.set_backoff(slots[next], std::log10(discounts.passed_down(extensions, context.total)));
    for (const CountedNgram& ngram : extensions) {
      if (next % 65536 == 0) workers.checkpoint(0);
      if (next + 2 * kAhead < ngrams.size()) {
        builder.prefetch_context(slots[next + 2 * kAhead]);
        builder.prefetch_extension(slots[next + kAhead], ngrams[next + kAhead].word);
      }
      slots[next] = builder.extend(slots[next], ngram.word);
      float& probability = builder.probability(slots[next++]);
      const double backed_off = std::exp(probability * std::numbers::ln10);
      const double interpolated = discounts.left_of(ngram.count) / context.total + backed_off;
      probability = std::min(0.0, std::log(interpolated) * std::numbers::log10e);
    }
  }
  return slots;
}

}  // namespace

Estimate estimate_model(Corpus corpus, std::span<const uint32_t> prune, Workers& workers) {
  std::vector<NgramCounts> counts = count_ngrams(corpus, prune, workers);
  const Vocabulary words = corpus.words();
  corpus = {};

  Estimate estimate;
  const auto discounts_of = [&](size_t length) {
    const auto discounts = discounts_from(counts[length - 1].with_count);
    if (!discounts) estimate.orders_without_discounts.push_back(length);
    return discounts.value_or(Discounts());
  };
  int64_t longer = 0;
  for (size_t n = 1; n < counts.size(); ++n) longer += counts[n].kept.size();
  ModelBuilder builder(words, counts.size(), longer);
  add_unigrams(counts[0].kept, discounts_of(1), builder);
  std::vector<uint32_t> slots(words.size());
  std::iota(slots.begin(), slots.end(), 0);
  for (size_t n = 1; n < counts.size(); ++n) {
    slots = add_extensions(counts[n - 1].kept, slots, counts[n].kept, discounts_of(n + 1), builder, workers);
    counts[n - 1] = {};
  }
  estimate.model = std::move(builder).finish();
  return estimate;
}

}  // namespace xlfast::decoder
