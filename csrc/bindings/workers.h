// Runs native work without the GIL, while still answering Ctrl-C.
#pragma once

#include <pybind11/pybind11.h>

#include "base/parallel.h"

namespace xlfast {

// Throws if Python has a signal to raise. Call it without the GIL.
inline void check_signals() {
  const pybind11::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
}

// Returns job(workers). `job` must not touch Python objects.
template <class Job>
auto run_without_gil(int threads, Job&& job) {
  Workers workers(threads, check_signals);
  const pybind11::gil_scoped_release released;
  return job(workers);
}

}  // namespace xlfast
