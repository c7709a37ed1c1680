// Each call handles one block on one thread, without the GIL; Python runs the blocks side by side.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <stdexcept>

#include "vectors/ngrams.h"
#include "vectors/seen_words.h"
#include "vectors/text_rows.h"

namespace py = pybind11;

namespace xlfast::vectors {
namespace {

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Integers = py::array_t<int64_t, py::array::c_style | py::array::forcecast>;

Integers to_array(const std::vector<int64_t>& values) { return Integers(values.size(), values.data()); }

py::tuple parse_text(const py::buffer& padded, int64_t size, int64_t width) {
  const py::buffer_info bytes = padded.request();
  if (size < 0 || size > INT32_MAX || size + kTextPadding > bytes.size || width < 1) {
    throw std::invalid_argument("the text needs its padding, and a width of 1 or more");
  }
  const std::string_view text(static_cast<const char*>(bytes.ptr), size);
  int64_t capacity;
  {
    const py::gil_scoped_release released;
    capacity = max_rows(text, width);
  }
  Floats values({capacity, width});
  float* const out = values.mutable_data();
  ParsedRows rows;
  {
    const py::gil_scoped_release released;
    rows = parse_rows(text, width, out);
  }
  const py::object bad_line = rows.bad_line ? py::object(py::bytes(*rows.bad_line)) : py::none();
  return py::make_tuple(py::bytes(rows.words), values[py::slice(0, rows.lines.size(), 1)], to_array(rows.lines),
                        rows.ambiguous, rows.line_count, bad_line);
}

py::object print_text(std::string_view words, const Floats& values, int notation_number) {
  const auto notation = static_cast<Notation>(notation_number);
  if (values.ndim() != 2 || values.shape(1) < 1) throw std::invalid_argument("values must be a matrix");
  const int64_t rows = values.shape(0), width = values.shape(1);
  py::array_t<uint8_t> text(max_printed(words, rows, width, notation));
  char* const begin = reinterpret_cast<char*>(text.mutable_data());
  char* end;
  {
    const py::gil_scoped_release released;
    end = print_rows(words, values.data(), rows, width, notation, begin);
  }
  return text[py::slice(0, end - begin, 1)].attr("data");
}

Integers add_words(SeenWords& seen, std::string_view words, const Integers& positions) {
  Integers first(positions.size());
  for (py::ssize_t i = 0; i < positions.size(); ++i) {
    first.mutable_data()[i] = seen.add(take_word(words), positions.data()[i]);
  }
  return first;
}

Floats ngram_vectors(std::string_view words, const Integers& own_rows, const py::buffer& matrix, int64_t width,
                     int64_t word_count, int64_t buckets, int min_length, int max_length) {
  const py::buffer_info bytes = matrix.request();
  const int64_t count = own_rows.size();
  const int64_t* const own = own_rows.data();
  if (width < 1 || word_count < 0 || buckets < 0 || word_count + buckets > bytes.size / 4 / width ||
      std::any_of(own, own + count, [&](int64_t row) { return row >= word_count; })) {
    throw std::invalid_argument("a row lies outside the matrix");
  }
  const NgramModel model{static_cast<const char*>(bytes.ptr), width, word_count, buckets, min_length, max_length};
  Floats vectors({count, width});
  float* const out = vectors.mutable_data();
  {
    const py::gil_scoped_release released;
    for (int64_t i = 0; i < count; ++i) model.word_vector(take_word(words), own[i], out + i * width);
  }
  return vectors;
}

}  // namespace

PYBIND11_MODULE(_vectors, module) {
  module.attr("TEXT_PADDING") = kTextPadding;
  module.def("parse_text", &parse_text);
  module.def("print_text", &print_text);
  module.def("is_writable", &is_writable);
  module.def("ngram_vectors", &ngram_vectors);
  py::class_<SeenWords>(module, "SeenWords").def(py::init<>()).def("add", &add_words);
}

}  // namespace xlfast::vectors
