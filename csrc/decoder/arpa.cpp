#include "decoder/arpa.h"

#include <algorithm>
#include <charconv>

#include "vectors/decimal.h"

namespace xlfast::decoder {
namespace {

constexpr float kUnlistedUnknown = -100;  // As in KenLM.
constexpr float kLargestLogarithm = 1e6;  // Below its negative, a value is a spelling of log 0.
constexpr size_t kBatch = 64;

float read_logarithm(std::string_view field, const std::string& what) {
  float value;
  if (!vectors::parse_any_value(field.data(), field.data() + field.size(), value) || !(value < kLargestLogarithm)) {
    throw BadInput("expected " + what + ", found " + quoted(field));
  }
  return value < -kLargestLogarithm ? kLogZero : value;
}

std::string title_of(size_t length) { return "\\" + std::to_string(length) + "-grams:"; }

void append_number(std::string& text, float value) {
  char digits[vectors::kMaxPrinted];
  text.append(digits, vectors::print_shortest(digits, value));
}

}  // namespace

void ArpaReader::read(std::string_view lines) {
  lines_.read(lines, [&](std::string_view line) { read_line(line); });
}

void ArpaReader::read_line(std::string_view line) {
  const std::string_view first = take_token(line);
  if (first.empty()) return;
  if (part_ == Part::kPreamble) {
    if (first == "\\data\\") part_ = Part::kHeader;
  } else if (part_ == Part::kEnded) {
    if (first == "\\data\\") throw BadInput("a second model starts here; a file holds one");
  } else if (first[0] == '\\' && !sections_.empty()) {
    start_section(first);
  } else if (part_ == Part::kNgrams) {
    read_ngram(first, line);
  } else {
    read_count(first == "ngram" ? line : "");
  }
}

void ArpaReader::read_count(std::string_view rest) {
  std::string joined;
  for_each_token(rest, [&](std::string_view token) { joined += token; });
  const std::string prefix = std::to_string(sections_.size() + 1) + "=";
  const char* const end = joined.data() + joined.size();
  int64_t count = -1;
  if (!joined.starts_with(prefix) || std::from_chars(joined.data() + prefix.size(), end, count).ptr != end ||
      count < 0) {
    throw BadInput("expected 'ngram " + prefix + "COUNT'");
  }
  if (sections_.size() == kMaxOrder) throw BadInput("the order is past the limit of " + std::to_string(kMaxOrder));
  sections_.push_back({count, {}, {}, {}});
}

void ArpaReader::start_section(std::string_view title) {
  if (length_ > 0) {
    const Section& done = sections_[length_ - 1];
    if (std::ssize(done.probabilities) != done.declared) {
      throw BadInput("the header declares " + std::to_string(done.declared) + " " + std::to_string(length_) +
                     "-grams, but " + std::to_string(done.probabilities.size()) + " are listed");
    }
    if (!is_listed_[kSentenceStart] || !is_listed_[kSentenceEnd]) throw BadInput("the 1-grams lack <s> or </s>");
  }
  const bool is_last = length_ == sections_.size();
  const std::string expected = is_last ? "\\end\\" : title_of(length_ + 1);
  if (title != expected) throw BadInput("expected '" + expected + "', found " + quoted(title));
  part_ = is_last ? Part::kEnded : Part::kNgrams;
  ++length_;
}

void ArpaReader::read_ngram(std::string_view probability, std::string_view rest) {
  static const std::string kProbability = "a log10 probability", kBackoff = "a back-off weight or the line's end";
  Section& section = sections_[length_ - 1];
  section.probabilities.push_back(read_logarithm(probability, kProbability));
  if (section.probabilities.back() > 0) throw BadInput("the log10 probability " + quoted(probability) + " is above 0");
  for (size_t i = 0; i < length_; ++i) section.words.push_back(read_word(take_token(rest)));
  const std::string_view backoff = take_token(rest);
  const float weight = backoff.empty() ? 0 : read_logarithm(backoff, kBackoff);
  section.backoffs.push_back(length_ == sections_.size() ? 0 : weight);
  if (const auto extra = take_token(rest); !extra.empty()) {
    throw BadInput("expected the line's end, found " + quoted(extra));
  }
}

uint32_t ArpaReader::read_word(std::string_view word) {
  if (word.empty()) throw BadInput("too few words for a " + std::to_string(length_) + "-gram");
  if (length_ > 1) {
    const uint32_t number = words_.find(word);
    if (number == Vocabulary::kAbsent) throw BadInput(quoted(word) + " is not among the 1-grams");
    return number;
  }
  const uint32_t number = words_.add(word);
  is_listed_.resize(words_.size());
  if (is_listed_[number]) throw BadInput(quoted(word) + " is listed twice");
  is_listed_[number] = true;
  return number;
}

void ArpaReader::add_section(size_t length, ModelBuilder& builder, Workers& workers) const {
  const Section& section = sections_[length - 1];
  // A batch goes through the table word by word, so that its cache misses overlap.
  for (size_t first = 0; first < section.probabilities.size(); first += kBatch) {
    workers.checkpoint(0);
    const size_t size = std::min(kBatch, section.probabilities.size() - first);
    const auto word = [&](size_t i, size_t place) { return section.words[(first + i) * length + place]; };
    uint32_t slots[kBatch];
    for (size_t i = 0; i < size; ++i) slots[i] = word(i, 0);
    for (size_t place = 1; place < length; ++place) {
      for (size_t i = 0; i < size; ++i) builder.prefetch_extension(slots[i], word(i, place));
      for (size_t i = 0; i < size; ++i) {
        slots[i] = builder.extend(slots[i], word(i, place));
        if (place + 1 < length || builder.count(length) > int64_t(first + i)) continue;
        std::string text;
        for (size_t k = 0; k < length; ++k) append_token(text, words_[word(i, k)]);
        throw BadInput("among the " + std::to_string(length) + "-grams: " + quoted(text) + " is listed twice");
      }
    }
    for (size_t i = 0; i < size; ++i) {
      builder.probability(slots[i]) = section.probabilities[first + i];
      builder.set_backoff(slots[i], section.backoffs[first + i]);
    }
  }
}

BuiltModel ArpaReader::finish(Workers& workers) const {
  if (part_ == Part::kPreamble) lines_.fail("the file ends with no \\data\\ line, so it is not an ARPA model");
  if (part_ != Part::kEnded) lines_.fail("the file ends with no \\end\\ line; it may be truncated");
  int64_t longer = 0;
  for (size_t n = 1; n < sections_.size(); ++n) longer += sections_[n].declared;
  for (;; longer += longer / 2 + 1) {
    try {
      ModelBuilder builder(words_, sections_.size(), longer);
      builder.probability(kUnknown) = kUnlistedUnknown;
      for (size_t length = 1; length <= sections_.size(); ++length) add_section(length, builder, workers);
      return std::move(builder).finish();
    } catch (const ModelBuilder::Full&) {
      // The left-out prefixes and suffixes need more room.
    }
  }
}

std::vector<std::vector<uint32_t>> sorted_ngrams(const LanguageModel& model, int order) {
  const NgramTable& table = model.table();
  std::vector<std::vector<uint32_t>> slots(order);
  for (uint32_t slot = 0; slot < table.size(); ++slot) {
    const Ngram& ngram = table[slot];
    if (ngram.bits == 0) continue;
    const int length = ngram.length();
    const bool has_context = ngram.context() < table.size() && table[ngram.context()].length() == length - 1;
    if (length < 1 || length > order || ngram.word() >= model.words().size() || (length > 1 && !has_context)) {
      throw BadInput("damaged: an n-gram has no context or no word");
    }
    slots[length - 1].push_back(slot);
  }
  std::vector<uint32_t> ranks(table.size());
  for (int n = 0; n < order; ++n) {
    std::vector<std::pair<uint64_t, uint32_t>> keyed;
    keyed.reserve(slots[n].size());
    for (const uint32_t slot : slots[n]) {
      keyed.emplace_back(Ngram::key_of(n == 0 ? 0 : ranks[table[slot].context()], table[slot].word()), slot);
    }
    std::ranges::sort(keyed, {}, &std::pair<uint64_t, uint32_t>::first);
    for (uint32_t rank = 0; rank < keyed.size(); ++rank) ranks[slots[n][rank] = keyed[rank].second] = rank;
  }
  return slots;
}

std::string arpa_lines(const LanguageModel& model, std::span<const uint32_t> slots, bool with_backoff) {
  const NgramTable& table = model.table();
  std::string text;
  for (size_t first = 0; first < slots.size(); first += kBatch) {
    const auto batch = slots.subspan(first, std::min(kBatch, slots.size() - first));
    const int length = table[batch[0]].length();
    uint32_t prefixes[kBatch], words[kBatch][kMaxOrder];
    std::ranges::copy(batch, prefixes);
    for (int place = length - 1; place >= 0; --place) {
      for (size_t i = 0; i < batch.size(); ++i) {
        words[i][place] = table[prefixes[i]].word();
        prefixes[i] = table[prefixes[i]].context();
      }
    }
    for (size_t i = 0; i < batch.size(); ++i) {
      append_number(text, table[batch[i]].probability);
      for (int place = 0; place < length; ++place) (text += place == 0 ? '\t' : ' ') += model.words()[words[i][place]];
      if (with_backoff) append_number(text += '\t', table[batch[i]].backoff);
      text += '\n';
    }
  }
  return text;
}

}  // namespace xlfast::decoder
