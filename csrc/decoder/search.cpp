#include "decoder/search.h"

#include <algorithm>
#include <bit>

namespace xlfast::decoder {
namespace {

constexpr double kDefaultScale = 0.5 + 4 * 0.2;  // Moses's weights for a language model and four columns.
constexpr double kBucketRange = 12;              // All that is further behind shares the last bucket.

// Scaling all the weights alike must not change the search.
double scale_of(const Model& model) {
  double sum = 0;
  for (int feature = 0; feature <= model.layout.language_model; ++feature) sum += std::abs(model.weights[feature]);
  return sum > 1e-300 ? sum / kDefaultScale : 1;
}

uint64_t shifted_down(uint64_t bits, int places) { return places < 64 ? bits >> places : 0; }

}  // namespace

Search::Coverage Search::Coverage::with(int begin, int end) const {
  if (begin != gap) return {bits | ((uint64_t{1} << (end - begin)) - 1) << (begin - gap), gap};
  const uint64_t rest = bits >> (end - begin);
  const int joined = std::countr_one(rest);
  return {rest >> joined, end + joined};
}

uint64_t Search::State::hash() const {
  const uint64_t position = uint64_t(end) << 32 | history;
  const uint64_t reordering = uint64_t(swap_end) << 32 | std::bit_cast<uint32_t>(next[0] + 0.0f);
  const uint64_t mixed = coverage.bits * 0x9e3779b97f4a7c15 + position * 0xc2b2ae3d27d4eb4f + reordering;
  return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32;
}

Search::Search(const Model& model, const SearchSettings& settings)
    : model_(model),
      settings_(settings),
      distortion_weight_(model.weights[model.layout.distortion]),
      threshold_(std::min(settings.threshold * scale_of(model), 1e300)),
      buckets_per_unit_(Buckets::kCount / (kBucketRange * scale_of(model))),
      scorer_(model.language_model) {}

const Lattice& Search::run(const Sentence& sentence, bool keep_alternatives, const std::function<void()>& checkpoint) {
  sentence_ = &sentence;
  keep_alternatives_ = keep_alternatives;
  for (Stack& stack : stacks_) {
    stack.edges.clear();
    stack.best_estimate = -kInfinity;
  }
  const History& start = model_.language_model.start();
  History unused;
  const double score =
      sentence.size() == 0 ? model_.log10_weight * model_.language_model.score(start, kSentenceEnd, unused) : 0;
  lattice_.nodes = {{nullptr, score, kNone, kNone, -1, 0}};
  lattice_.alternatives.clear();
  stack(0).hypotheses = {{{{0, 0}, -1, 0, start.identity(), {}}, start, score, sentence.future(0, sentence.size()), 0}};

  for (int covered = 1; covered <= sentence.size(); ++covered) {
    checkpoint();
    for (const Hypothesis& hypothesis : stack(covered - 1).hypotheses) add_edges(hypothesis, covered - 1);
    Stack& current = stack(covered);
    const bool is_last = covered == sentence.size();
    choose_pairs(current);
    keep_best(current, score_pairs(is_last), is_last);
    if (current.hypotheses.empty()) throw BadInput("damaged: some scores are not finite");
    current.edges.clear();
    current.best_estimate = -kInfinity;
  }
  return lattice_;
}

void Search::add_edges(const Hypothesis& hypothesis, int covered) {
  uint64_t bits = hypothesis.state.coverage.bits;
  for (int begin = hypothesis.state.coverage.gap; begin < sentence_->size();) {
    if (bits == 0) return add_edges_in_run(hypothesis, covered, begin, sentence_->size());
    const int free = std::countr_zero(bits), taken = std::countr_one(bits >> free);
    add_edges_in_run(hypothesis, covered, begin, begin + free);
    begin += free + taken;
    bits = shifted_down(bits, free + taken);
  }
}

void Search::add_edges_in_run(const Hypothesis& hypothesis, int covered, int run_begin, int run_end) {
  const Sentence& sentence = *sentence_;
  const State& state = hypothesis.state;
  const int gap = state.coverage.gap, limit = settings_.distortion_limit;
  const double other_runs = hypothesis.future - sentence.future(run_begin, run_end);
  const double owed_weight = std::max(distortion_weight_, 0.0);
  const int last_begin = std::min({run_end - 1, state.end + limit, gap + std::max(limit - 1, 0)});
  for (int begin = std::max(run_begin, state.end - limit); begin <= last_begin; ++begin) {
    const int last_end = begin == gap ? run_end : std::min(run_end, gap + limit);
    const double jumped = hypothesis.score - distortion_weight_ * std::abs(begin - state.end);
    const double skipped = other_runs + sentence.future(run_begin, begin);
    for (const auto [list, end] : sentence.spans_from(begin)) {
      if (end > last_end) break;
      const Orientation orientation = orientation_of(state.swap_end, state.end, begin, end);
      const double score = jumped + state.next[orientation], future = skipped + sentence.future(end, run_end);
      // To finish, it must jump to the first gap and then over the covered words past it (Moore and Quirk, 2007).
      const int now_covered = covered + end - begin;
      const int next_gap = begin == gap ? state.coverage.with(begin, end).gap : gap;
      const int owed = now_covered == sentence.size() ? 0 : std::abs(end - next_gap) + now_covered - next_gap;
      const double outlook = score + future - owed_weight * owed;
      const double estimate = outlook + list->surcharges[orientation] + list->estimates[0];
      Stack& target = stack(now_covered);
      if (estimate < target.best_estimate - threshold_) continue;
      target.best_estimate = std::max(target.best_estimate, estimate);
      target.edges.push_back({&hypothesis, list, score, future, outlook, begin, end, orientation});
    }
  }
}

void Search::choose_pairs(const Stack& stack) {
  const auto lag_of = [&](const Edge& edge, uint32_t option) {
    return stack.best_estimate -
           (edge.outlook + edge.list->surcharges[edge.orientation] + edge.list->estimates[option]);
  };
  buckets_.reset(stack.edges.size());
  next_options_.assign(stack.edges.size(), 0);
  for (size_t index = stack.edges.size(); index-- > 0;) {
    const double behind = lag_of(stack.edges[index], 0);
    if (behind <= threshold_) buckets_.push(bucket_of(behind), index);
  }
  pairs_.clear();
  for (int bucket = 0; bucket < Buckets::kCount; ++bucket) {
    for (uint32_t index; (index = buckets_.pop(bucket)) != kNone;) {
      const Edge& edge = stack.edges[index];
      const uint32_t option = next_options_[index]++;
      pairs_.push_back({&edge, &edge.list->options[option], &edge.from->history});
      start_loading(pairs_.back().option);
      if (std::ssize(pairs_) == settings_.expansions) return;
      const double behind = lag_of(edge, option + 1);
      if (behind <= threshold_) buckets_.push(bucket_of(behind), index);
    }
  }
}

// Scores the word at `place` of each unfinished pair, and leaves in unfinished_ those that have another to score.
void Search::score_words_at(int place) {
  for (const uint32_t index : unfinished_) {
    Pair& pair = pairs_[index];
    pair.answer = scorer_.ask(*pair.history, pair.option->words[place].number);
  }
  scorer_.answer_all();
  size_t left = 0;
  for (const uint32_t index : unfinished_) {
    Pair& pair = pairs_[index];
    const Option& option = *pair.option;
    // Once the history lies inside the phrase, the rest is as the option has it.
    const bool is_inside = pair.answer->after.length <= place + 1;
    pair.words += pair.answer->score + is_inside * option.words[place].rest;
    pair.history = std::array{&pair.answer->after, &option.history}[is_inside];
    unfinished_[left] = index;
    left += !is_inside & (place + 1 < option.length);
  }
  unfinished_.resize(left);
}

// Returns the best rank.
double Search::score_pairs(bool is_last) {
  size_t words = 0;
  unfinished_.resize(pairs_.size());
  for (size_t index = 0; index < pairs_.size(); ++index) {
    start_loading(pairs_[index].option->words);
    words += pairs_[index].option->length;
    unfinished_[index] = index;
  }
  scorer_.start_batch(words);
  for (int place = 0; !unfinished_.empty(); ++place) score_words_at(place);

  double best = -kInfinity;
  for (Pair& pair : pairs_) {
    if (History unused; is_last) pair.words += model_.language_model.score(*pair.history, kSentenceEnd, unused);
    pair.gain = pair.option->fixed + pair.option->previous[pair.edge->orientation] + model_.log10_weight * pair.words;
    best = std::max(best, pair.edge->outlook + pair.gain);
  }
  return best;
}

Search::State Search::state_after(const Pair& pair) const {
  const Edge& edge = *pair.edge;
  const Coverage coverage = edge.from->state.coverage.with(edge.begin, edge.end);
  const bool can_swap = model_.table.reordering && edge.begin > coverage.gap &&
                        (coverage.bits >> (edge.begin - 1 - coverage.gap) & 1) == 0;
  return {coverage, can_swap ? edge.begin : -1, edge.end, pair.history->identity(), pair.option->next};
}

void Search::keep_best(Stack& stack, double best, bool is_last) {
  buckets_.reset(pairs_.size());
  for (size_t index = pairs_.size(); index-- > 0;) {
    const double behind = best - (pairs_[index].edge->outlook + pairs_[index].gain);
    if (behind <= threshold_) buckets_.push(bucket_of(behind), index);
  }
  std::vector<Hypothesis>& kept = stack.hypotheses;
  kept.clear();
  const size_t beam = settings_.beam;
  by_state_.assign(std::bit_ceil(4 * std::min(beam, pairs_.size())), kNone);
  const size_t mask = by_state_.size() - 1;
  for (int bucket = 0; bucket < Buckets::kCount && (kept.size() < beam || keep_alternatives_); ++bucket) {
    for (uint32_t index; (index = buckets_.pop(bucket)) != kNone;) {
      const Pair& pair = pairs_[index];
      const Edge& edge = *pair.edge;
      const State state = is_last ? State{} : state_after(pair);
      const Arc arc{pair.option, edge.score + pair.gain, edge.from->node, kNone, edge.begin, edge.end};
      size_t place = state.hash() & mask;
      while (by_state_[place] != kNone && kept[by_state_[place]].state != state) place = (place + 1) & mask;
      if (by_state_[place] != kNone) {
        recombine(kept[by_state_[place]], arc);
      } else if (kept.size() < beam) {
        by_state_[place] = kept.size();
        kept.push_back({state, *pair.history, arc.score, edge.future, uint32_t(lattice_.nodes.size())});
        lattice_.nodes.push_back(arc);
      }
    }
  }
}

void Search::recombine(Hypothesis& kept, const Arc& arc) {
  Arc& winner = lattice_.nodes[kept.node];
  Arc loser = arc;
  loser.next = winner.next;
  if (arc.score > winner.score) std::swap(winner, loser);
  kept.score = winner.score;
  if (!keep_alternatives_) return;
  winner.next = lattice_.alternatives.size();
  lattice_.alternatives.push_back(loser);
}

}  // namespace xlfast::decoder
