// Feeds damaged files to the parsers of language models, phrase tables and subwords, and uses whatever they accept.
// Built under ASan and UBSan by test_fuzzing.py. Usage: fuzz_parsers ROUNDS
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>

#include "decoder/arpa.h"
#include "decoder/kneser_ney.h"
#include "decoder/moses.h"
#include "subwords/apply.h"
#include "subwords/learn.h"
#include "vectors/ngrams.h"
#include "vectors/seen_words.h"

using namespace xlfast;
using namespace xlfast::decoder;

namespace {

constexpr std::string_view kText = "le chat dort\nle chien , le chat\n\nété слово aaaaaaaaaaaaaaaaaaaaaaaaaaa été\n";
constexpr std::string_view kArpa =
    "\\data\\\nngram 1=4\nngram 2=2\nngram 3=2\n\n\\1-grams:\n-99\t<s>\t-0.5\n-1\t</s>\n-0.7\tle\t-0.3\n-0.9\tchat\n\n"
    "\\2-grams:\n-0.2\t<s> le\t-0.1\n-0.3\tle chat\n\n\\3-grams:\n-0.1\t<s> le chat\n-1e-3\tle le le\n\n\\end\\\n";
constexpr std::string_view kTable = "le ||| the ||| 0.5 0.4 ||| 0-0\nle chat &#124; ||| the cat ||| 0.2 1e-3\n";

std::mt19937 random_bits(0);
Workers workers(1);

// Returns whole lines in a buffer of exactly their size, so that ASan sees any step past them.
std::vector<char> damaged(std::string_view sound) {
  static const std::string kPieces[] = {" ",  "\t",  "\n",   "-",    "9", "99999999999999999999", "e", "nan", "|||",
                                        "\\", "<s>", "</w>", "\x80", "é", std::string(1, '\0'),   "le"};
  std::string text(sound);
  for (int edits = random_bits() % 4; edits > 0; --edits) {
    const size_t place = random_bits() % (text.size() + 1), removed = random_bits() % 3;
    const std::string copied = text.substr(random_bits() % (text.size() + 1), random_bits() % 30);
    text.replace(place, removed, random_bits() % 3 ? kPieces[random_bits() % std::size(kPieces)] : copied);
  }
  text += '\n';
  return {text.begin(), text.end()};
}

std::string_view view(const std::vector<char>& bytes) { return {bytes.data(), bytes.size()}; }

void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("failed: %s\n", what);
  std::exit(1);
}

int64_t listed_ngrams(const std::vector<Ngram>& slots, const BuiltModel& built) {
  const LanguageModel model(slots, built.words);
  model.score_sentence(view(damaged(kText)));
  int64_t lines = 0;
  for (const auto& order : sorted_ngrams(model, built.counts.size())) {
    lines += std::ranges::count(arpa_lines(model, order, true), '\n');
  }
  return lines;
}

void use_model(const BuiltModel& built) {
  std::vector<Ngram> slots(built.slots.data(), built.slots.data() + built.size);
  int64_t counted = 0;
  for (const int64_t count : built.counts) counted += count;
  require(listed_ngrams(slots, built) == counted, "a model lists the n-grams that it counts");

  // The stored form, damaged.
  for (int edits = 1 + random_bits() % 4; edits > 0; --edits) {
    uint64_t& bits = slots[random_bits() % slots.size()].bits;
    bits = slots[random_bits() % slots.size()].bits ^ uint64_t{1} << random_bits() % 64;
  }
  listed_ngrams(slots, built);
}

void fuzz_arpa() {
  ArpaReader reader;
  reader.read(view(damaged(kArpa)));
  use_model(reader.finish(workers));
}

void fuzz_estimation() {
  Corpus corpus;
  corpus.add(view(damaged(kText)));
  use_model(estimate_model(std::move(corpus), std::vector<uint32_t>(1 + random_bits() % kMaxOrder), workers).model);
}

void fuzz_moses() {
  MosesReader reader;
  reader.read(view(damaged(kTable)));
  const MosesEntries entries = reader.next_file(0);
  require(entries.scores.size() == entries.sources.size() * entries.columns, "each entry has all its scores");
  for (const PhraseList* side : {&reader.source, &reader.target}) {
    require(side->rows().size() == size_t{side->phrases.size()} * side->width, "each phrase has a row");
  }
}

void fuzz_subwords() {
  const std::vector<char> text = damaged(kText);
  std::map<std::string_view, int64_t> counts;
  for_each_word(view(text), [&](const Word& word, char) { ++counts[word.text]; });
  counts.erase("");
  MergeLearner learner;
  for (const auto& [word, count] : counts) learner.add_word(word, count);
  std::string lines;
  for (const Merge& merge : learner.merge(random_bits() % 40)) lines += merge.left + " " + merge.right + "\n";

  std::vector<std::pair<std::string, std::string>> merges;
  std::vector<std::string> vocabulary;
  const std::vector<char> codes = damaged(lines);
  for_each_line(view(codes), [&](std::string_view line) {
    const std::string left(take_token(line)), right(take_token(line));
    if (!right.empty()) merges.emplace_back(left, right);
    if (!right.empty() && random_bits() % 8 == 0) vocabulary.push_back(left + "@@");
  });
  TextSegmenter segmenter(std::make_shared<Codes>(merges, vocabulary));
  std::string joined(segmenter.segment(view(text)));
  for (size_t at; (at = joined.find("@@ ")) != joined.npos;) joined.erase(at, 3);
  require(joined == view(text), "pieces join into the text");
}

void fuzz_character_ngrams() {
  const int64_t width = 1 + random_bits() % 5, buckets = random_bits() % 4;
  const std::vector<float> ones((1 + buckets) * width, 1);
  const int shortest = random_bits() % 9 - 2, longest = random_bits() % 9 - 2;
  const vectors::NgramModel model{reinterpret_cast<const char*>(ones.data()), width, 1, buckets, shortest, longest};
  vectors::SeenWords seen;
  std::map<std::string_view, int64_t> first;
  int64_t position = 0;
  const std::vector<char> text = damaged(kText);
  for_each_word(view(text), [&](const Word& word, char) {
    std::vector<float> mean(width);
    model.word_vector(word.text, 0, mean.data());
    require(std::abs(mean.back() - 1) < 1e-5, "the mean of ones is one");
    ++position;
    require(seen.add(word.text, position) == first.emplace(word.text, position).first->second, "repeats are found");
  });
}

}  // namespace

int main(int, char** arguments) {
  for (const auto fuzz : {fuzz_arpa, fuzz_estimation, fuzz_moses, fuzz_subwords, fuzz_character_ngrams}) {
    int accepted = 0;
    for (int round = std::atoi(arguments[1]); round > 0; --round) {
      try {
        fuzz();
        ++accepted;
      } catch (const BadInput&) {
      }
    }
    require(accepted > 0, "some inputs are accepted");
  }
}
