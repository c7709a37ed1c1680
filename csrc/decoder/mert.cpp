#include "decoder/mert.h"

#include <algorithm>
#include <cmath>

namespace xlfast::decoder {
namespace {

constexpr double kReach = 2;          // How far a line is searched each way, for weights and directions of norm 1.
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

void normalise(std::vector<double>& weights) {
  double norm = 0;
  for (size_t i = 0; i + 1 < weights.size(); ++i) norm += std::abs(weights[i]);
  for (size_t i = 0; i + 1 < weights.size() && norm > 0; ++i) weights[i] /= norm;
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

  Tuned climb(std::vector<double> weights, int directions, RandomKey key, Workers& workers, int worker) {
    normalise(weights);
    Tuned best{weights, move_to(weights)};
    const int axes = weights.size() - 1;
    for (int round = 0; round < kMaxRounds; ++round) {
      double bleu = best.bleu;
      for (int line = 0; line < axes + directions; ++line) {
        workers.checkpoint(worker);
        std::vector<double> direction(weights.size());
        for (int i = 0; i < axes; ++i) direction[i] = line < axes ? i == line : key[round][line][i].uniform() - 0.5;
        normalise(direction);
        const auto [step, reached] = best_step(direction);
        if (reached > bleu) bleu = move_along(direction, step);
      }
      weights = weights_;
      normalise(weights);
      bleu = move_to(weights);
      const double gain = bleu - best.bleu;
      if (gain > 0) best = {weights, bleu};
      if (gain < kLeastGain) break;
    }
    return best;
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
    double begin = -kReach;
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
    close_interval(kReach);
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
    Line first = current, last = current;
    for (size_t i = 0; i < heights.size(); ++i) {
      const Line line = line_of(i);
      if (line.at(-kReach) > first.at(-kReach)) first = line;
      if (line.at(kReach) > last.at(kReach)) last = line;
    }
    add_between(first, current, heights.size(), line_of, lines_.data());
    add_between(current, last, heights.size(), line_of, lines_.data());
    return *first.counts;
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
    if (above == 0) return breakpoints_.push_back({std::clamp(step, -kReach, kReach), left.counts, right.counts});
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
  std::vector<double> slopes_;
  std::vector<Line> lines_;
  std::vector<Breakpoint> breakpoints_;
};

}  // namespace

double pool_bleu(const Pool& pool, const std::vector<double>& weights) { return Climber(pool).move_to(weights); }

Tuned optimise(const Pool& pool, const std::vector<std::vector<double>>& starts, int directions, RandomKey key,
               Workers& workers) {
  std::vector<Tuned> ends(starts.size());
  workers.for_each(starts.size(), [&](int64_t start, int worker) {
    ends[start] = Climber(pool).climb(starts[start], directions, key[start], workers, worker);
  });
  return std::ranges::max(ends, {}, &Tuned::bleu);
}

}  // namespace xlfast::decoder
