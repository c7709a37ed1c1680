#include "decoder/mert.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/arithmetic.h"

namespace xlfast::decoder {
namespace {

constexpr double kLeastWidth = 1e-7;  // A narrower interval is an accident of rounding.
constexpr double kLeastGain = 1e-3;   // In BLEU points a round.
constexpr int kMaxRounds = 50;

// A candidate's score as a function of the step along a direction.
struct Line {
  double at(double step) const { return height + slope * step; }

  double height, slope;
  const BleuCounts* counts;
};

// From `step` on, a sentence chooses another candidate.
struct Breakpoint {
  double step;
  const BleuCounts *before, *after;
};

// Returns the first and the last step from `weights` along `direction` that stay in the box.
std::pair<double, double> steps_within(const Box& box, const std::vector<double>& weights,
                                       const std::vector<double>& direction) {
  double first = -kInfinity, last = kInfinity;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (direction[i] == 0) continue;
    const double to_low = (box.low[i] - weights[i]) / direction[i], to_high = (box.high[i] - weights[i]) / direction[i];
    first = std::max(first, std::min(to_low, to_high));
    last = std::min(last, std::max(to_low, to_high));
  }
  return {first, last};
}

// Adds factor * (direction . features) to the score of each candidate.
void add_scores(const Candidates& sentence, const std::vector<double>& direction, double factor, double* scores) {
  for (size_t feature = 0; feature < direction.size(); ++feature) {
    const double weight = factor * direction[feature];
    if (weight == 0) continue;
    const std::vector<float>& column = sentence.columns[feature];
    for (size_t i = 0; i < column.size(); ++i) scores[i] += weight * column[i];
  }
}

class Climber {
 public:
  explicit Climber(const Pool& pool) : pool_(pool) {
    for (const Candidates& sentence : pool.sentences()) scores_.emplace_back(sentence.counts.size());
  }

  // Returns the BLEU there.
  double move_to(const std::vector<double>& weights) {
    weights_.assign(weights.size(), 0);
    for (std::vector<double>& scores : scores_) std::ranges::fill(scores, 0);
    return move_along(weights, 1);
  }

  Tuned climb(const Box& box, const std::vector<double>& start, int directions, RandomKey key, Workers& workers,
              int worker) {
    double bleu = move_to(start);
    const int axes = start.size();
    std::vector<double> direction(axes);
    for (int round = 0; round < kMaxRounds; ++round) {
      const double bleu_before = bleu;
      for (int line = 0; line < axes + directions; ++line) {
        workers.checkpoint(worker);
        for (int i = 0; i < axes; ++i) {
          direction[i] = (box.high[i] - box.low[i]) * (line < axes ? i == line : key[round][line][i].uniform() - 0.5);
        }
        std::tie(first_step_, last_step_) = steps_within(box, weights_, direction);
        if (std::isinf(last_step_)) continue;  // The weight is fixed.
        const auto [step, reached] = best_step(direction);
        if (reached > bleu) bleu = move_along(direction, step);
      }
      if (bleu - bleu_before < kLeastGain) break;
    }
    return {weights_, bleu};
  }

 private:
  double move_along(const std::vector<double>& direction, double step) {
    for (size_t i = 0; i < weights_.size(); ++i) weights_[i] += step * direction[i];
    BleuCounts total;
    chosen_.clear();
    for (size_t index = 0; index < scores_.size(); ++index) {
      add_scores(pool_.sentences()[index], direction, step, scores_[index].data());
      chosen_.push_back(std::ranges::max_element(scores_[index]) - scores_[index].begin());
      total.add(pool_.sentences()[index].counts[chosen_.back()]);
    }
    return total.bleu(pool_.reference_length());
  }

  // Returns the middle of the interval with the best BLEU, and that BLEU.
  std::pair<double, double> best_step(const std::vector<double>& direction) {
    breakpoints_.clear();
    BleuCounts total;
    for (size_t index = 0; index < scores_.size(); ++index) total.add(add_envelope(index, direction));
    std::ranges::sort(breakpoints_, {}, &Breakpoint::step);

    std::pair best(0.0, -1.0);
    double begin = first_step_;
    const auto close_interval = [&](double end) {
      const double bleu = end - begin > kLeastWidth ? total.bleu(pool_.reference_length()) : -1;
      if (bleu > best.second) best = {(begin + end) / 2, bleu};
      begin = end;
    };
    for (const Breakpoint& breakpoint : breakpoints_) {
      close_interval(breakpoint.step);
      total.add(*breakpoint.before, -1);
      total.add(*breakpoint.after);
    }
    close_interval(last_step_);
    return best;
  }

  // Adds the breakpoints of a sentence's upper envelope; returns the counts of its choice before the first.
  const BleuCounts& add_envelope(size_t index, const std::vector<double>& direction) {
    const Candidates& sentence = pool_.sentences()[index];
    const std::vector<double>& heights = scores_[index];
    slopes_.assign(heights.size(), 0);
    add_scores(sentence, direction, 1, slopes_.data());
    lines_.resize(std::max(lines_.size(), heights.size()));
    const auto line_of = [&](size_t i) { return Line{heights[i], slopes_[i], &sentence.counts[i]}; };

    const Line current = line_of(chosen_[index]);
    const Line first = line_of(highest_at(first_step_, heights)), last = line_of(highest_at(last_step_, heights));
    add_between(first, current, heights.size(), line_of, lines_.data());
    add_between(current, last, heights.size(), line_of, lines_.data());
    return *first.counts;
  }

  size_t highest_at(double step, const std::vector<double>& heights) const {
    size_t highest = 0;
    double level = -kInfinity;
    for (size_t i = 0; i < heights.size(); ++i) {
      const double value = heights[i] + slopes_[i] * step;
      highest = value > level ? i : highest;
      level = std::max(level, value);
    }
    return highest;
  }

  // Adds the breakpoints between two lines of the envelope, without sorting, as in Quickhull: only a line that passes
  // above their crossing can come between them. Those lines are written to `room`, which may be where they come from.
  template <class LineOf>
  void add_between(const Line& left, const Line& right, size_t count, LineOf&& line_of, Line* room) {
    if (left.counts == right.counts) return;
    const double step = right.slope > left.slope ? (left.height - right.height) / (right.slope - left.slope) : 0;
    const double level = std::max(left.at(step), right.at(step));
    size_t above = 0;
    for (size_t i = 0; i < count; ++i) {
      room[above] = line_of(i);
      above += room[above].at(step) > level;
    }
    if (above == 0)
      return breakpoints_.push_back({std::min(std::max(step, first_step_), last_step_), left.counts, right.counts});
    const Line top = std::ranges::max(std::span(room, above), {}, [&](const Line& line) { return line.at(step); });
    Line* const steeper = std::partition(room, room + above, [&](const Line& line) { return line.slope < top.slope; });
    add_among(left, top, {room, steeper});
    add_among(top, right, {steeper, room + above});
  }

  void add_among(const Line& left, const Line& right, std::span<Line> lines) {
    add_between(left, right, lines.size(), [&](size_t i) { return lines[i]; }, lines.data());
  }

  const Pool& pool_;
  std::vector<double> weights_;
  std::vector<std::vector<double>> scores_;  // By sentence, then by candidate.
  std::vector<size_t> chosen_;
  double first_step_ = 0, last_step_ = 0;  // The part of the line that is searched.
  std::vector<double> slopes_;
  std::vector<Line> lines_;
  std::vector<Breakpoint> breakpoints_;
};

}  // namespace

double pool_bleu(const Pool& pool, const std::vector<double>& weights) { return Climber(pool).move_to(weights); }

Tuned optimise(const Pool& pool, const Box& box, const std::vector<std::vector<double>>& starts, int directions,
               RandomKey key, Workers& workers) {
  std::vector<Tuned> ends(starts.size());
  workers.for_each(starts.size(), [&](int64_t start, int worker) {
    ends[start] = Climber(pool).climb(box, starts[start], directions, key[start], workers, worker);
  });
  return std::ranges::max(ends, {}, &Tuned::bleu);
}

}  // namespace xlfast::decoder
