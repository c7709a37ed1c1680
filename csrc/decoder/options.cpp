#include "decoder/options.h"

#include <algorithm>

namespace xlfast::decoder {

Model::Model(const PhraseTable& table, const LanguageModel& language_model, std::vector<double> feature_weights)
    : table(table), language_model(language_model), layout(table), weights(std::move(feature_weights)) {
  if (std::ssize(weights) != layout.size) throw BadInput("the weights do not fit the table");
  log10_weight = weights[layout.language_model] * std::numbers::ln10;
  for (uint32_t word = 0; word < table.target_words.size(); ++word) {
    model_numbers.push_back(language_model.number_of(table.target_words[word]));
  }
}

void OptionCache::start_sentence(size_t budget) {
  copies_.clear();
  if (bytes_ <= budget) return;
  lists_.clear();
  bytes_ = 0;
}

Option OptionCache::without_words(int64_t entry, int length) const {
  const FeatureLayout& layout = model_.layout;
  const double* weight = model_.weights.data();
  Option option{};
  option.entry = entry;
  option.length = length;
  double fixed = weight[layout.phrases] - weight[layout.words] * length;
  if (entry == Option::kCopy) {
    option.fixed = fixed + weight[layout.unknown] * kCopyPenalty;
    return option;
  }
  const auto scores = model_.table.scores_of(entry), reordering = model_.table.reordering_of(entry);
  for (size_t column = 0; column < scores.size(); ++column) fixed += weight[column] * floored_log(scores[column]);
  option.fixed = fixed;
  for (size_t i = 0; i < reordering.size(); ++i) {
    auto& side = i < kOrientations ? option.previous : option.next;
    side[i % kOrientations] = weight[layout.reordering + i] * floored_log(reordering[i]);
  }
  return option;
}

// Completes the option and its words, which come with their numbers.
float OptionCache::context_free_score(Option& option, TargetWord* words) const {
  float total = 0;
  for (int i = 0; i < option.length; ++i) {
    const History before = option.history;
    total += model_.language_model.score(before, words[i].number, option.history);
    words[i].rest = total;
  }
  for (int i = 0; i < option.length; ++i) words[i].rest = total - words[i].rest;
  option.words = words;
  return option.fixed + model_.log10_weight * total + std::ranges::max(option.previous);
}

void OptionCache::append(OptionList& list, int64_t entry) const {
  const auto target = model_.table.target_of(entry);
  for (const uint32_t word : target) list.words.push_back({model_.model_numbers[word], 0});
  list.options.push_back(without_words(entry, target.size()));
  list.estimates.push_back(context_free_score(list.options.back(), &list.words[list.words.size() - target.size()]));
}

// Leaves the node's best entries in chosen_, best first.
void OptionCache::choose_entries(uint32_t node) {
  const PhraseTable& table = model_.table;
  const int64_t begin = table.entry_starts[node], end = table.entry_starts[node + 1];
  for (int64_t entry = begin; entry < end; ++entry) start_loading(table.target_of(entry).data());
  chosen_.clear();
  for (int64_t entry = begin; entry < end; ++entry) {
    if (entry + 4 < end) {
      const auto ahead = table.target_of(entry + 4);
      for (size_t i = 1; i < ahead.size(); ++i) {
        model_.language_model.table().prefetch(model_.model_numbers[ahead[i - 1]], model_.model_numbers[ahead[i]]);
      }
    }
    const auto target = table.target_of(entry);
    TargetWord words[kMaxPhraseWords];
    for (size_t i = 0; i < target.size(); ++i) words[i].number = model_.model_numbers[target[i]];
    Option option = without_words(entry, target.size());
    chosen_.push_back({context_free_score(option, words), entry});
  }
  const size_t kept = std::min(table_limit_, chosen_.size());
  std::partial_sort(chosen_.begin(), chosen_.begin() + kept, chosen_.end());
  chosen_.resize(kept);
}

const OptionList* OptionCache::options_of(uint32_t node) {
  if (model_.table.entry_starts[node] == model_.table.entry_starts[node + 1]) return nullptr;
  if (const auto found = lists_.find(node); found != lists_.end()) return &found->second;
  choose_entries(node);
  size_t words = 0;
  for (const Ranked& ranked : chosen_) words += model_.table.target_of(ranked.entry).size();
  OptionList list;
  list.words.reserve(words);  // The options point into it.
  list.options.reserve(chosen_.size());
  list.estimates.reserve(chosen_.size() + 1);
  for (const Ranked& ranked : chosen_) append(list, ranked.entry);
  list.estimates.push_back(-kInfinity);
  list.surcharges = list.options[0].previous;
  for (float& surcharge : list.surcharges) surcharge -= std::ranges::max(list.options[0].previous);
  bytes_ += 2 * sizeof list + words * sizeof(TargetWord) + chosen_.size() * (sizeof(Option) + sizeof(float));
  return &(lists_[node] = std::move(list));
}

const OptionList* OptionCache::copy_of(std::string_view word) {
  OptionList& list = copies_.emplace_back();
  list.words = {{model_.language_model.number_of(word), 0}};
  list.options = {without_words(Option::kCopy, 1)};
  list.estimates = {context_free_score(list.options[0], list.words.data()), -kInfinity};
  return &list;
}

}  // namespace xlfast::decoder
