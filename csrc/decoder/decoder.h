// Translates batches of lines on all threads. A line's result depends on nothing but the line.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "decoder/search.h"

namespace xlfast::decoder {

struct Translation {
  std::string text;
  double score;
  std::vector<double> features;
};

class Decoder {
 public:
  // The table and the language model are borrowed.
  Decoder(const PhraseTable& table, const LanguageModel& language_model, std::vector<double> weights,
          const SearchSettings& settings)
      : model_(table, language_model, std::move(weights)), settings_(settings) {}

  int feature_count() const { return model_.layout.size; }

  // Returns the best `count` distinct translations of each line.
  std::vector<std::vector<Translation>> translate(const std::vector<std::string>& lines, int count, bool with_features,
                                                  Workers& workers);

 private:
  struct Workspace {
    Workspace(const Model& model, const SearchSettings& settings)
        : cache(model, settings.table_limit), search(model, settings) {}

    OptionCache cache;
    Sentence sentence;
    Search search;
  };

  Model model_;
  SearchSettings settings_;
  std::mutex mutex_;                                    // Calls take turns, as they share the workspaces.
  std::vector<std::unique_ptr<Workspace>> workspaces_;  // By worker.
};

}  // namespace xlfast::decoder
