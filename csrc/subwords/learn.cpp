#include "subwords/learn.h"

#include <limits>
#include <stdexcept>

namespace xlfast {

bool MergeLearner::GoesLater::operator()(const Candidate& a, const Candidate& b) const {
  if (a.count != b.count) return a.count < b.count;
  const Pair &first = learner->pairs_[a.pair], &second = learner->pairs_[b.pair];
  const Symbols& symbols = learner->symbols_;
  if (first.left != second.left) return symbols[first.left] > symbols[second.left];
  return symbols[first.right] > symbols[second.right];
}

void MergeLearner::add_word(std::string_view word, int64_t count) {
  // A place starts at most three pairs in its life, and pairs are numbered in 32 bits too.
  if (places_.size() + word.size() > std::numeric_limits<int32_t>::max() / 3) {
    throw std::length_error("the distinct words hold more than 700 million characters");
  }
  for_each_character(word, [&](size_t offset, std::string_view symbol) {
    const auto place = int32_t(places_.size());
    places_.push_back({symbols_.add(symbol), offset == 0 ? kNoPlace : place - 1, kNoPlace, kNoPlace, count});
    if (offset == 0) return;
    places_[place - 1].next = place;
    count_pair_at(place - 1);
  });
}

void MergeLearner::count_pair_at(int32_t place) {
  Place& at = places_[place];
  const int32_t right = places_[at.next].symbol;
  at.pair = new_pairs_.find_or_add(at.symbol, right, int32_t(pairs_.size()));
  if (at.pair == int32_t(pairs_.size())) pairs_.push_back({at.symbol, right});
  pairs_[at.pair].count += at.weight;
  pairs_[at.pair].places.push_back(place);
}

void MergeLearner::discount_pair_at(int32_t place) {
  Place& at = places_[place];
  if (at.pair != kNoPlace) pairs_[at.pair].count -= at.weight;
  at.pair = kNoPlace;
}

void MergeLearner::queue_new_pairs() {
  for (; queued_pairs_ < pairs_.size(); ++queued_pairs_) {
    if (pairs_[queued_pairs_].count > 0) queue_.push({pairs_[queued_pairs_].count, int32_t(queued_pairs_)});
  }
  new_pairs_ = {};
}

void MergeLearner::merge_everywhere(int32_t pair, int32_t merged) {
  // Places were listed in rising order, so overlapping occurrences merge from the left.
  const std::vector<int32_t> places = std::move(pairs_[pair].places);
  for (size_t i = 0; i < places.size(); ++i) {
    if (i + kPrefetchAhead < places.size()) __builtin_prefetch(&places_[places[i + kPrefetchAhead]]);
    const int32_t place = places[i];
    Place& at = places_[place];
    if (at.pair != pair) continue;
    if (at.previous != kNoPlace) discount_pair_at(at.previous);
    discount_pair_at(place);
    discount_pair_at(at.next);
    at.symbol = merged;
    at.next = places_[at.next].next;
    if (at.previous != kNoPlace) count_pair_at(at.previous);
    if (at.next == kNoPlace) continue;
    places_[at.next].previous = place;
    count_pair_at(place);
  }
}

std::vector<Merge> MergeLearner::merge(int64_t wanted) {
  std::vector<Merge> merges;
  queue_new_pairs();
  while (int64_t(merges.size()) < wanted && !queue_.empty()) {
    const Candidate best = queue_.top();
    queue_.pop();
    const Pair& pair = pairs_[best.pair];
    if (pair.count != best.count) {
      if (pair.count > 0) queue_.push({pair.count, best.pair});
      continue;
    }
    const std::string spelling = symbols_[pair.left] + symbols_[pair.right];
    // Text that itself holds "</w>" can spell one symbol in two ways, and fastBPE refuses such codes.
    if (symbols_.find(spelling) != kNoSymbol) continue;
    merges.push_back({symbols_[pair.left], symbols_[pair.right], pair.count});
    merge_everywhere(best.pair, symbols_.add(spelling));
    queue_new_pairs();
  }
  return merges;
}

}  // namespace xlfast
