// Minimum error rate training (Och, 2003): exact line searches for the weights whose choices have the best BLEU.
// Every sentence of the pool must have a candidate.
#pragma once

#include <vector>

#include "base/random.h"
#include "decoder/pool.h"

namespace xlfast::decoder {

struct Tuned {
  std::vector<double> weights;
  double bleu;
};

// The least and the greatest value of each weight.
struct Box {
  std::vector<double> low, high;
};

// The BLEU of each sentence's best candidate; of equal ones, the first.
double pool_bleu(const Pool& pool, const std::vector<double>& weights);

// Climbs from each start along every axis and `directions` random lines in turn, inside the box, until a round gains
// nothing. Returns the best end.
Tuned optimise(const Pool& pool, const Box& box, const std::vector<std::vector<double>>& starts, int directions,
               RandomKey key, Workers& workers);

}  // namespace xlfast::decoder
