// Each call works on one block of whole lines, on the calling thread and without the GIL; Python spreads the blocks.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <tuple>

#include "subwords/apply.h"
#include "subwords/learn.h"
#include "subwords/phrase_skipgram.h"
#include "subwords/words.h"

namespace py = pybind11;

namespace xlfast {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using WithoutGil = py::call_guard<py::gil_scoped_release>;
using WordCounts = WordTable<int64_t>;
using WordNumbers = WordTable<int32_t>;

constexpr int32_t kUnknownWord = -1;

py::bytes squeeze_spaces(std::string text) {
  size_t size = 0;
  {
    const py::gil_scoped_release released;
    char* const bytes = text.data();
    char previous = '\n';
    for (const char byte : std::string_view(text)) {
      if (byte == '\n' && previous == ' ') --size;
      const bool is_kept = (byte != ' ') | ((previous != ' ') & (previous != '\n'));
      bytes[size] = byte;
      size += is_kept;
      previous = is_kept ? byte : previous;
    }
  }
  return py::bytes(text.data(), size);
}

void count_words(WordCounts& counts, std::string_view text) {
  for_each_word(text, [&](const Word& word, char) {
    if (!word.text.empty()) ++counts.find_or_add(word, [] { return 0; });
  });
}

void add_counts(WordCounts& counts, const WordCounts& other) {
  other.for_each(
      [&](const std::string& word, int64_t count) { counts.find_or_add(Word(word), [] { return 0; }) += count; });
}

int64_t total_count(const WordCounts& counts) {
  int64_t total = 0;
  counts.for_each([&](const std::string&, int64_t count) { total += count; });
  return total;
}

py::dict ranked_counts(const WordCounts& counts, int64_t min_count) {
  std::vector<std::pair<int64_t, std::string_view>> entries;
  counts.for_each([&](const std::string& word, int64_t count) {
    if (count >= min_count) entries.emplace_back(-count, word);
  });
  std::sort(entries.begin(), entries.end());
  py::dict ranked;
  for (const auto& [negated, word] : entries) ranked[py::str(word)] = -negated;
  return ranked;
}

WordNumbers number_words(const std::vector<std::string>& words) {
  WordNumbers numbers;
  for (size_t number = 0; number < words.size(); ++number) {
    if (!words[number].empty()) numbers.find_or_add(Word(words[number]), [&] { return int32_t(number); });
  }
  return numbers;
}

Array<int32_t> encode(const WordNumbers& numbers, std::string_view text) {
  std::vector<int32_t> encoded;
  {
    const py::gil_scoped_release released;
    for_each_word(text, [&](const Word& word, char separator) {
      if (!word.text.empty()) {
        const int32_t* number = numbers.find(word);
        encoded.push_back(number ? *number : kUnknownWord);
      }
      if (separator == '\n') encoded.push_back(PhraseText::kLineEnd);
    });
  }
  return Array<int32_t>(encoded.size(), encoded.data());
}

std::unique_ptr<MergeLearner> start_learning(const WordCounts& counts) {
  const py::gil_scoped_release released;
  auto learner = std::make_unique<MergeLearner>();
  counts.for_each([&](const std::string& word, int64_t count) { learner->add_word(word, count); });
  return learner;
}

auto next_merges(MergeLearner& learner, int64_t wanted) {
  std::vector<std::tuple<std::string, std::string, int64_t>> rows;
  for (const Merge& merge : learner.merge(wanted)) rows.emplace_back(merge.left, merge.right, merge.count);
  return rows;
}

py::bytes segment(TextSegmenter& segmenter, std::string_view text) {
  std::string_view segmented;
  {
    const py::gil_scoped_release released;
    segmented = segmenter.segment(text);
  }
  return py::bytes(segmented);
}

void train(Array<float> inputs, Array<float> outputs, const Array<int32_t>& rows, const Array<float>& keep,
           const Array<int32_t>& noise, int window, int negatives, float first_rate, float last_rate, uint64_t seed) {
  const SkipgramModel model{inputs.mutable_data(),
                            outputs.mutable_data(),
                            inputs.shape(1),
                            {keep.data(), size_t(keep.size())},
                            {noise.data(), size_t(noise.size())},
                            window,
                            negatives};
  const PhraseText text{rows.data(), rows.shape(1), int(rows.shape(0))};
  const py::gil_scoped_release released;
  train_phrase_skipgram(model, text, first_rate, last_rate, seed);
}

}  // namespace

PYBIND11_MODULE(_subwords, module) {
  using namespace py::literals;
  module.attr("UNKNOWN_WORD") = kUnknownWord;
  module.attr("LINE_END") = PhraseText::kLineEnd;

  module.def("squeeze_spaces", squeeze_spaces);
  py::class_<WordCounts>(module, "WordCounts")
      .def(py::init())
      .def("__len__", &WordCounts::size)
      .def("count", count_words, WithoutGil())
      .def("add", add_counts, WithoutGil())
      .def("total", total_count)
      .def("ranked", ranked_counts, "min_count"_a = 1);
  py::class_<WordNumbers>(module, "WordNumbers").def(py::init(&number_words)).def("encode", encode);
  py::class_<MergeLearner>(module, "MergeLearner")
      .def(py::init(&start_learning))
      .def("merge", next_merges, WithoutGil());
  py::class_<Codes, std::shared_ptr<Codes>>(module, "Codes")
      .def(py::init<const std::vector<std::pair<std::string, std::string>>&, const std::vector<std::string>&>());
  py::class_<TextSegmenter>(module, "TextSegmenter").def(py::init<std::shared_ptr<Codes>>()).def("segment", segment);
  module.def("train_phrase_skipgram", train, "inputs"_a.noconvert(), "outputs"_a.noconvert(), "rows"_a, py::kw_only(),
             "keep"_a, "noise"_a, "window"_a, "negatives"_a, "first_rate"_a, "last_rate"_a, "seed"_a);
}

}  // namespace xlfast
