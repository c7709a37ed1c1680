// Python checks the arrays of a file, and keeps them alive while a model or a table here borrows them.
#include "decoder/decoder.h"

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/workers.h"
#include "decoder/arpa.h"
#include "decoder/kneser_ney.h"
#include "decoder/mert.h"
#include "decoder/moses.h"

namespace py = pybind11;
using namespace py::literals;

namespace xlfast::decoder {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using WithoutGil = py::call_guard<py::gil_scoped_release>;
using Lines = std::vector<std::string>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), size_t(array.size())};
}

// Returns an array that owns `owner`, where `data` lies.
template <class T, class Owner>
Array<T> array_owning(Owner owner, const T* data, size_t size) {
  const py::capsule base(new Owner(std::move(owner)), [](void* held) { delete static_cast<Owner*>(held); });
  return Array<T>(size, data, base);
}

template <class T>
Array<T> array_of(std::vector<T> values) {
  const std::span<const T> view = values;
  return array_owning(std::move(values), view.data(), view.size());
}

template <class Make>
py::bytes bytes_without_gil(Make&& make) {
  return py::bytes(run_without_gil(1, [&](Workers&) { return make(); }));
}

py::tuple tuple_of(BuiltModel model) {
  const auto* slots = reinterpret_cast<const uint8_t*>(model.slots.data());
  return py::make_tuple(array_owning(std::move(model.slots), slots, model.size * sizeof(Ngram)), py::bytes(model.words),
                        model.counts);
}

void bind_model_building(py::module_& module) {
  py::class_<Corpus>(module, "Corpus")
      .def(py::init())
      .def("add", &Corpus::add, WithoutGil())
      .def("is_blank", [](const Corpus& corpus) { return corpus.words().lines() == kMarkers; })
      .def("estimate", [](Corpus& corpus, const std::vector<uint32_t>& prune, int threads) {
        Estimate estimate = run_without_gil(
            threads, [&](Workers& workers) { return estimate_model(std::exchange(corpus, {}), prune, workers); });
        return py::make_tuple(tuple_of(std::move(estimate.model)), estimate.orders_without_discounts);
      });
  py::class_<ArpaReader>(module, "ArpaReader")
      .def(py::init())
      .def("read", &ArpaReader::read, WithoutGil())
      .def("finish", [](const ArpaReader& reader) {
        return tuple_of(run_without_gil(1, [&](Workers& workers) { return reader.finish(workers); }));
      });
}

Array<double> score_lines(const LanguageModel& model, const Lines& lines, int threads) {
  std::vector<double> scores(lines.size());
  run_without_gil(threads, [&](Workers& workers) {
    workers.for_ranges(lines.size(), 256, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) scores[line] = model.score_sentence(lines[line]);
    });
  });
  return array_of(std::move(scores));
}

void bind_language_model(py::module_& module) {
  py::class_<LanguageModel>(module, "LanguageModel")
      .def(py::init([](const Array<uint8_t>& slots, std::string_view words) {
             return LanguageModel({reinterpret_cast<const Ngram*>(slots.data()), slots.size() / sizeof(Ngram)}, words);
           }),
           "slots"_a.noconvert(), "words"_a, py::keep_alive<1, 2>())
      .def("score", score_lines)
      .def("sorted_ngrams",
           [](const LanguageModel& model, int order) {
             py::list arrays;
             for (auto& slots : sorted_ngrams(model, order)) arrays.append(array_of(std::move(slots)));
             return arrays;
           })
      .def("arpa_lines", [](const LanguageModel& model, const Array<uint32_t>& slots, bool with_backoff) {
        return bytes_without_gil([&] { return arpa_lines(model, span_of(slots), with_backoff); });
      });
}

PhraseTable open_table(const py::dict& arrays) {
  const auto data = [&]<class T>(const char* name, T) {
    return static_cast<const T*>(arrays[name].cast<py::array>().data());
  };
  const auto words = [&](const char* name) { return Vocabulary({data(name, char()), py::len(arrays[name])}); };
  return {words("source_words"),
          words("target_words"),
          {data("edges", uint64_t()), py::len(arrays["edges"])},
          data("entry_starts", int64_t()),
          data("targets", uint32_t()),
          data("target_starts", int64_t()),
          data("target_tokens", uint32_t()),
          int(arrays["scores"].cast<py::array>().shape(1)),
          data("scores", float()),
          arrays.contains("reordering") ? data("reordering", float()) : nullptr};
}

void bind_phrase_table(py::module_& module) {
  py::class_<PhraseTable>(module, "PhraseTable")
      .def(py::init(&open_table), py::keep_alive<1, 2>())
      .def("node_of", &PhraseTable::node_of)
      .def("target_text", &PhraseTable::target_text)
      .def("sorted_sources", [](const PhraseTable& table) { return array_of(sorted_sources(table)); })
      .def("moses_lines", [](const PhraseTable& table, const Array<uint32_t>& nodes, bool reordering) {
        return bytes_without_gil([&] { return moses_lines(table, span_of(nodes), reordering); });
      });
  module.def("group_entries", [](const Array<uint32_t>& nodes, uint32_t node_count, const Array<float>& scores,
                                 int64_t limit, int threads) {
    GroupedEntries grouped = run_without_gil(threads, [&](Workers& workers) {
      return group_entries(span_of(nodes), node_count, scores.data(), scores.shape(1), limit, workers);
    });
    return py::make_tuple(array_of(std::move(grouped.starts)), array_of(std::move(grouped.entries)));
  });
  py::class_<MosesReader>(module, "MosesReader")
      .def(py::init())
      .def("read", &MosesReader::read, WithoutGil())
      .def("next_file",
           [](MosesReader& reader, int columns) {
             MosesEntries entries = reader.next_file(columns);
             return py::make_tuple(array_of(std::move(entries.sources)), array_of(std::move(entries.targets)),
                                   array_of(std::move(entries.scores)));
           })
      .def("phrases", [](const MosesReader& reader, bool of_target) {
        const PhraseList& list = of_target ? reader.target : reader.source;
        return py::make_tuple(py::bytes(list.words.lines()), array_of(list.rows()).reshape({-1, list.width}));
      });
}

py::tuple translate(Decoder& decoder, const Lines& lines, int count, bool with_features, int threads) {
  const auto results = run_without_gil(
      threads, [&](Workers& workers) { return decoder.translate(lines, count, with_features, workers); });
  py::list texts;
  std::vector<int64_t> sentences;
  std::vector<float> features, totals;
  for (size_t line = 0; line < results.size(); ++line) {
    for (const Translation& translation : results[line]) {
      texts.append(translation.text);
      sentences.push_back(line);
      features.insert(features.end(), translation.features.begin(), translation.features.end());
      totals.push_back(translation.score);
    }
  }
  return py::make_tuple(texts, array_of(std::move(sentences)),
                        array_of(std::move(features)).reshape({-1, decoder.feature_count()}),
                        array_of(std::move(totals)));
}

void bind_decoder(py::module_& module) {
  py::class_<Decoder>(module, "Decoder")
      .def(py::init([](const PhraseTable& table, const LanguageModel& model, std::vector<double> weights, int beam,
                       int expansions, int distortion_limit, int table_limit, double threshold) {
             const SearchSettings settings{beam, expansions, distortion_limit, table_limit, threshold};
             return std::make_unique<Decoder>(table, model, std::move(weights), settings);
           }),
           "table"_a, "model"_a, "weights"_a, py::kw_only(), "beam"_a, "expansions"_a, "distortion_limit"_a,
           "table_limit"_a, "threshold"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("translate", translate);
}

void bind_tuning(py::module_& module) {
  py::class_<Pool>(module, "Pool")
      .def(py::init<const Lines&, int>())
      .def("add",
           [](Pool& pool, const Lines& texts, const Array<int64_t>& sentences, const Array<float>& features,
              int threads) {
             return run_without_gil(threads, [&](Workers& workers) {
               return pool.add(texts, sentences.data(), features.data(), workers);
             });
           })
      .def("bleu", pool_bleu, WithoutGil())
      .def("optimise", [](const Pool& pool, const std::vector<double>& low, const std::vector<double>& high,
                          const std::vector<std::vector<double>>& starts, int directions, uint64_t seed, int threads) {
        return run_without_gil(threads, [&](Workers& workers) {
          return optimise(pool, {low, high}, starts, directions, RandomKey(seed), workers).weights;
        });
      });
}

}  // namespace

PYBIND11_MODULE(_decoder, module) {
  module.attr("MAX_ORDER") = kMaxOrder;
  module.attr("MAX_PHRASE_WORDS") = kMaxPhraseWords;
  module.attr("MAX_DISTORTION") = kMaxDistortion;
  module.attr("REORDERING_SCORES") = kReorderingScores;
  py::register_exception<BadInput>(module, "BadInput", PyExc_ValueError);
  bind_model_building(module);
  bind_language_model(module);
  bind_phrase_table(module);
  bind_decoder(module);
  bind_tuning(module);
}

}  // namespace xlfast::decoder
