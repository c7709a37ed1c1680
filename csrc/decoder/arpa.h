// Language models as ARPA text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "decoder/model_builder.h"

namespace xlfast::decoder {

class ArpaReader {
 public:
  void read(std::string_view lines);

  // A prefix or suffix that the file leaves out is added, with the probability that backing off gives it.
  BuiltModel finish(Workers& workers) const;

 private:
  enum class Part { kPreamble, kHeader, kNgrams, kEnded };

  struct Section {
    int64_t declared;
    std::vector<uint32_t> words;
    std::vector<float> probabilities, backoffs;
  };

  void read_line(std::string_view line);
  void read_count(std::string_view rest);
  void start_section(std::string_view title);
  void read_ngram(std::string_view probability, std::string_view rest);
  uint32_t read_word(std::string_view word);
  void add_section(size_t length, ModelBuilder& builder, Workers& workers) const;

  LineCounter lines_;
  Part part_ = Part::kPreamble;
  size_t length_ = 0;  // Of the n-grams being read.
  std::vector<Section> sections_;
  Vocabulary words_{kMarkers};
  std::vector<bool> is_listed_ = std::vector<bool>(words_.size());
};

// Returns the slots of the n-grams of each order, sorted by their words' numbers.
std::vector<std::vector<uint32_t>> sorted_ngrams(const LanguageModel& model, int order);

// Returns a line for each of `slots`, which sorted_ngrams gave.
std::string arpa_lines(const LanguageModel& model, std::span<const uint32_t> slots, bool with_backoff);

}  // namespace xlfast::decoder
