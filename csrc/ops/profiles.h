// Similarity profiles (sorted rows of a similarity matrix) are wide but smooth, so a few hundred bin means
// describe them almost fully, and screen their products far better than int8 codes could.
#pragma once

#include "base/buffer.h"
#include "base/parallel.h"
#include "search/vectors.h"

namespace xlfast {

struct Sketch {
  Buffer<float> storage;
  Vectors vectors;  // as Side::sketch requires
};

Sketch sketch_profiles(const Vectors& profiles, Workers& workers);

}  // namespace xlfast
