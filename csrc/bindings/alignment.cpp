// The callers in xlfast.smt build every array themselves, so shapes and numbers are trusted here.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <tuple>

#include "alignment/scoring.h"
#include "alignment/word_features.h"
#include "bindings/workers.h"

namespace py = pybind11;

namespace xlfast {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using Ragged = std::pair<Array<int32_t>, Array<int64_t>>;
using Words = std::tuple<Array<int32_t>, Array<float>, Array<float>, Ragged>;

template <class Value = int32_t>
RaggedRows<Value> rows_of(const Ragged& rows) {
  return {reinterpret_cast<const Value*>(rows.first.data()), rows.second.data(), rows.second.size() - 1};
}

PhraseWords words_of(const Words& words) {
  const auto& [phrases, vectors, log_sums, letters] = words;
  return {{phrases.data(), phrases.shape(0), phrases.shape(1)}, vectors.data(), log_sums.data(), rows_of(letters)};
}

// Hands the values to NumPy without a copy.
template <class T>
Array<T> as_table(std::vector<T>& values, py::ssize_t columns) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* pointer) { delete static_cast<std::vector<T>*>(pointer); });
  return Array<T>({std::ssize(*owned) / columns, columns}, owned->data(), owner);
}

Array<float> features(const Words& source, const Words& target, const Array<int32_t>& candidates, int32_t alphabet,
                      float scale, float least_probability, float least_likeness, int threads) {
  const WordModel model{std::get<1>(source).shape(1), alphabet, scale, least_probability, least_likeness};
  const PhraseWords source_words = words_of(source), target_words = words_of(target);
  const py::ssize_t count = candidates.shape(1);
  Array<float> result({candidates.shape(0), count, py::ssize_t{kWordFeatures}});
  float* out = result.mutable_data();
  run_without_gil(threads, [&](Workers& workers) {
    word_features(source_words, target_words, model, candidates.data(), count, workers, out);
  });
  return result;
}

py::tuple phrase_pairs(const Ragged& source, const Ragged& target, const Ragged& links, const Array<float>& weights,
                       int longest, float discount, float least_probability, int longest_seen_once, int threads) {
  const AlignedText text{rows_of(source), rows_of(target), rows_of<Link>(links),
                         reinterpret_cast<const PairWeight*>(weights.data())};
  const Scoring scoring{discount, least_probability, longest_seen_once};
  ScoredPairs table = run_without_gil(threads, [&](Workers& workers) {
    return score_phrases(extract_phrases(text, longest, workers), text.weights, scoring, workers);
  });
  return py::make_tuple(as_table(table.source_phrases, kLongestPhrase), as_table(table.target_phrases, kLongestPhrase),
                        as_table(table.sources, 1), as_table(table.targets, 1), as_table(table.scores, 4),
                        as_table(table.reordering, 2 * kOrientations));
}

}  // namespace

PYBIND11_MODULE(_alignment, module) {
  using namespace py::literals;
  module.attr("LONGEST_PHRASE") = kLongestPhrase;
  module.attr("LONGEST_SPELLING") = kLongestSpelling;
  module.def("word_features", features, "source"_a, "target"_a, "candidates"_a, py::kw_only(), "alphabet"_a, "scale"_a,
             "least_probability"_a, "least_likeness"_a, "threads"_a);
  module.def("phrase_pairs", phrase_pairs, "source"_a, "target"_a, "links"_a, "weights"_a, py::kw_only(), "longest"_a,
             "discount"_a, "least_probability"_a, "longest_seen_once"_a, "threads"_a);
}

}  // namespace xlfast
