// Threads and cancellation for the hot loops.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

namespace xlfast {

// The threads of one call. They start and end inside each loop, so nothing is shared between calls and nothing
// is left to hang after a fork.
class Workers {
 public:
  // `check_interrupt` runs on the calling thread every few hundredths of a second, and throws to cancel.
  explicit Workers(int threads, std::function<void()> check_interrupt = {});

  int threads() const { return threads_; }

  // Runs body(task, worker) for each task in [0, tasks), starting them in order; worker is below threads(), and
  // the calling thread is worker 0. The first exception cancels the rest and is rethrown.
  void for_each(int64_t tasks, const std::function<void(int64_t task, int worker)>& body);

  // Runs body(begin, end) over [0, count) in pieces of `grain`.
  void for_ranges(int64_t count, int64_t grain, const std::function<void(int64_t begin, int64_t end)>& body);

  // Throws if the loop was cancelled. A long task calls it as it goes.
  void checkpoint(int worker);

 private:
  int threads_;
  std::function<void()> check_interrupt_;
  std::chrono::steady_clock::time_point next_check_;
  std::atomic<bool> cancelled_{false};
};

}  // namespace xlfast
