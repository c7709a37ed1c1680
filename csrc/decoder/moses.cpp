#include "decoder/moses.h"

#include <utility>

#include "base/arithmetic.h"
#include "vectors/decimal.h"

namespace xlfast::decoder {
namespace {

constexpr std::string_view kSeparator = "|||", kBar = "|", kEscapedBar = "&#124;";

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  for (size_t at = 0; (at = text.find(old, at)) != text.npos; at += replacement.size()) {
    text.replace(at, old.size(), replacement);
  }
}

std::string field_of(std::string phrase) {
  replace_all(phrase, kBar, kEscapedBar);
  return std::move(phrase) + " ||| ";
}

// Removes the first field and its separator from `line`, and returns the field.
std::string_view take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find(kSeparator));
  line.remove_prefix(std::min(line.size(), field.size() + kSeparator.size()));
  return field;
}

float read_probability(std::string_view field) {
  float value;
  if (!vectors::parse_any_value(field.data(), field.data() + field.size(), value) ||
      !(value >= 0 && value < kInfinity)) {
    throw BadInput("expected a probability (not its logarithm), found " + quoted(field));
  }
  return value;
}

}  // namespace

uint32_t PhraseList::add(std::string_view phrase) {
  const uint32_t known = phrases.size(), number = phrases.add(phrase);
  if (number < known) return number;
  const size_t start = tokens.size();
  for_each_token(phrase, [&](std::string_view word) { tokens.push_back(words.add(word)); });
  if (tokens.size() - start > kMaxPhraseWords) {
    throw BadInput(quoted(phrase) + " is past the limit of " + std::to_string(kMaxPhraseWords) + " words");
  }
  width = std::max<int>(width, tokens.size() - start);
  tokens.push_back(-1);
  return number;
}

std::vector<int32_t> PhraseList::rows() const {
  std::vector<int32_t> rows;
  rows.reserve(size_t{phrases.size()} * width);
  for (const int32_t token : tokens) {
    if (token >= 0) {
      rows.push_back(token);
    } else {
      rows.resize(round_up(rows.size(), width), -1);
    }
  }
  return rows;
}

void MosesReader::read(std::string_view lines) {
  lines_.read(lines, [&](std::string_view line) { read_line(line); });
}

MosesEntries MosesReader::next_file(int columns) {
  lines_ = {};
  return std::exchange(entries_, {columns, {}, {}, {}});
}

std::string_view MosesReader::take_phrase(std::string_view& line) {
  phrase_.clear();
  for_each_token(take_field(line), [&](std::string_view word) { append_token(phrase_, word); });
  if (phrase_.empty() || line.empty()) throw BadInput("expected 'source ||| target ||| scores'");
  replace_all(phrase_, kEscapedBar, kBar);
  return phrase_;
}

void MosesReader::read_line(std::string_view line) {
  if (std::ranges::all_of(line, is_blank)) return;
  entries_.sources.push_back(source.add(take_phrase(line)));
  entries_.targets.push_back(target.add(take_phrase(line)));
  int found = 0;
  for_each_token(take_field(line), [&](std::string_view field) {
    entries_.scores.push_back(read_probability(field));
    ++found;
  });
  if (found == 0) throw BadInput("the third field has no scores");
  if (entries_.columns == 0) entries_.columns = found;
  if (found != entries_.columns) {
    throw BadInput("expected " + std::to_string(entries_.columns) + " scores, found " + std::to_string(found));
  }
}

std::vector<uint32_t> sorted_sources(const PhraseTable& table) {
  std::vector<std::pair<std::string, uint32_t>> fields;
  for (uint32_t node = 1; node <= table.edges.size(); ++node) {
    if (table.entry_starts[node] == table.entry_starts[node + 1]) continue;
    fields.emplace_back(field_of(table.source_text(node)), node);
  }
  std::ranges::sort(fields);
  std::vector<uint32_t> nodes;
  for (const auto& [field, node] : fields) nodes.push_back(node);
  return nodes;
}

std::string moses_lines(const PhraseTable& table, std::span<const uint32_t> nodes, bool reordering) {
  std::string text;
  std::vector<std::pair<std::string, int64_t>> targets;
  for (const uint32_t node : nodes) {
    targets.clear();
    for (int64_t entry = table.entry_starts[node]; entry < table.entry_starts[node + 1]; ++entry) {
      targets.emplace_back(field_of(table.target_text(entry)), entry);
    }
    std::ranges::sort(targets);
    const std::string source = field_of(table.source_text(node));
    for (const auto& [target, entry] : targets) {
      text.append(source).append(target);
      for (const float score : reordering ? table.reordering_of(entry) : table.scores_of(entry)) {
        char digits[vectors::kMaxPrinted];
        text.append(digits, vectors::print_shortest(digits, score)).push_back(' ');
      }
      text.back() = '\n';
    }
  }
  return text;
}

}  // namespace xlfast::decoder
