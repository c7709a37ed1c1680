#include "decoder/ngram_counts.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "base/buffer.h"

namespace xlfast::decoder {
namespace {

constexpr size_t kMaxTokens = UINT32_MAX - kMaxOrder;
constexpr uint32_t kTaskPositions = 1 << 17;

// One occurrence of a first word: entry 0 is the word before it, and entry i the i-th word after it.
using Window = std::array<uint32_t, kMaxOrder>;

class Counter {
 public:
  Counter(const Corpus& corpus, std::span<const uint32_t> prune)
      : tokens_(corpus.tokens()), prune_(prune), seen_in_(corpus.words().size()), places_(corpus.words().size()) {}

  void count(uint32_t word, std::span<const uint32_t> positions, std::vector<NgramCounts>& counts) {
    counts_ = counts.data();
    if (positions.empty()) return counts[0].kept.push_back({word, 0, 0, 0});
    windows_.resize(std::max(windows_.size(), 2 * positions.size()));
    for (size_t i = 0; i < positions.size(); ++i) {
      if (i + 16 < positions.size()) start_loading(&tokens_[positions[i + 16]]);
      const size_t position = positions[i];
      windows_[i][0] = position == 0 ? kSentenceEnd : tokens_[position - 1];
      for (int k = 1; k < kMaxOrder; ++k) windows_[i][k] = tokens_[std::min(position + k, tokens_.size() - 1)];
    }
    starts_sentence_ = word == kSentenceStart;
    visit(1, word, windows_.data(), windows_.data() + positions.size(), positions.size());
  }

 private:
  struct Group {
    uint32_t word, size;
  };

  // Counts the n-gram that `windows` share and all that extend it; returns its adjusted count.
  uint32_t visit(size_t length, uint32_t word, Window* windows, Window* spare, uint32_t size) {
    if (size == 1) return visit_single(length, word, *windows);
    const bool is_longest = length == prune_.size();
    CountedNgram ngram{word, is_longest || starts_sentence_ ? size : left_neighbours(windows, size), 0, 0};
    if (!is_longest && word != kSentenceEnd) {
      const size_t kept_before = counts_[length].kept.size();
      Window* group_start = spare;
      for (const Group& group : split(length, windows, spare, size)) {
        ngram.total += visit(length + 1, group.word, group_start, windows, group.size);
        group_start += group.size;
      }
      ngram.extensions = counts_[length].kept.size() - kept_before;
    }
    record(length, ngram, size);
    return ngram.count;
  }

  uint32_t visit_single(size_t length, uint32_t word, const Window& window) {
    for (; length < prune_.size() && word != kSentenceEnd; word = window[length++]) {
      record(length, {word, 1, prune_[length] == 0, 1}, 1);
    }
    record(length, {word, 1, 0, 0}, 1);
    return 1;
  }

  void record(size_t length, CountedNgram ngram, uint32_t occurrences) {
    NgramCounts& counts = counts_[length - 1];
    if (length == 1 && starts_sentence_) ngram.count = 0;  // <s> is never predicted.
    ++counts.with_count[ngram.count < counts.with_count.size() ? ngram.count : 0];
    if (occurrences > prune_[length - 1]) counts.kept.push_back(ngram);
  }

  uint32_t left_neighbours(const Window* windows, uint32_t size) {
    if (++round_ == 0) {
      std::ranges::fill(seen_in_, 0);
      round_ = 1;
    }
    uint32_t distinct = 0;
    for (const Window& window : std::span(windows, size)) {
      distinct += seen_in_[window[0]] != round_;
      seen_in_[window[0]] = round_;
    }
    return distinct;
  }

  // Copies the windows to `grouped`, with those together that agree in entry `column`.
  std::span<const Group> split(size_t column, const Window* windows, Window* grouped, uint32_t size) {
    std::vector<Group>& room = groups_[column];
    room.resize(std::max(room.size(), std::min<size_t>(size, places_.size()) + 1));
    size_t distinct = 0;
    for (const Window& window : std::span(windows, size)) {
      room[distinct].word = window[column];
      distinct += places_[window[column]]++ == 0;
    }
    const std::span groups(room.data(), distinct);
    uint32_t place = 0;
    for (Group& group : groups) {
      group.size = std::exchange(places_[group.word], place);
      place += group.size;
    }
    for (const Window& window : std::span(windows, size)) grouped[places_[window[column]]++] = window;
    for (const Group& group : groups) places_[group.word] = 0;
    return groups;
  }

  const std::vector<uint32_t>& tokens_;
  std::span<const uint32_t> prune_;
  NgramCounts* counts_ = nullptr;
  bool starts_sentence_ = false;
  uint32_t round_ = 0;
  std::vector<uint32_t> seen_in_;  // By word: the last round that saw it.
  std::vector<uint32_t> places_;   // By word; all zero between calls of split().
  std::vector<Window> windows_;
  std::array<std::vector<Group>, kMaxOrder> groups_;
};

std::vector<NgramCounts> joined(std::vector<std::vector<NgramCounts>> parts) {
  std::vector<NgramCounts> whole(parts.front().size());
  for (size_t n = 0; n < whole.size(); ++n) {
    size_t size = 0;
    for (const auto& part : parts) size += part[n].kept.size();
    whole[n].kept.reserve(size);
    for (auto& part : parts) {
      const NgramCounts piece = std::move(part[n]);
      whole[n].kept.insert(whole[n].kept.end(), piece.kept.begin(), piece.kept.end());
      for (size_t k = 0; k < piece.with_count.size(); ++k) whole[n].with_count[k] += piece.with_count[k];
    }
  }
  return whole;
}

}  // namespace

void Corpus::add(std::string_view lines) {
  const char* const end = lines.data() + lines.size();
  for_each_line(lines, [&](std::string_view line) {
    tokens_.push_back(kSentenceStart);
    for_each_token(line, [&](std::string_view word) {
      const uint32_t number = words_.add(word, end - word.data());
      tokens_.push_back(number <= kSentenceEnd ? kUnknown : number);
    });
    tokens_.push_back(kSentenceEnd);
  });
  if (tokens_.size() > kMaxTokens) throw BadInput("the text is past the limit of 4.29 billion tokens");
}

std::vector<NgramCounts> count_ngrams(const Corpus& corpus, std::span<const uint32_t> prune, Workers& workers) {
  const std::vector<uint32_t>& tokens = corpus.tokens();
  const uint32_t words = corpus.words().size();
  std::vector<uint32_t> starts(words + 1);
  for (const uint32_t word : tokens) ++starts[word];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<uint32_t> positions(tokens.size());
  for (size_t position = tokens.size(); position-- > 0;) positions[--starts[tokens[position]]] = position;

  std::vector<uint32_t> first_words{0};
  for (uint32_t word = 1; word <= words; ++word) {
    if (word == words || starts[word] - starts[first_words.back()] >= kTaskPositions) first_words.push_back(word);
  }
  std::vector parts(first_words.size() - 1, std::vector<NgramCounts>(prune.size()));
  std::vector<std::unique_ptr<Counter>> counters(workers.threads());
  workers.for_each(parts.size(), [&](int64_t task, int worker) {
    if (!counters[worker]) counters[worker] = std::make_unique<Counter>(corpus, prune);
    for (uint32_t word = first_words[task]; word < first_words[task + 1]; ++word) {
      counters[worker]->count(word, {positions.data() + starts[word], starts[word + 1] - starts[word]}, parts[task]);
    }
  });
  counters.clear();
  positions = {};
  return joined(std::move(parts));
}

}  // namespace xlfast::decoder
