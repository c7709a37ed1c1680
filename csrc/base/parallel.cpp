#include "base/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace xlfast {
namespace {

constexpr auto kCheckInterval = std::chrono::milliseconds(50);

struct Cancelled {};

}  // namespace

Workers::Workers(int threads, std::function<void()> check_interrupt)
    : threads_(std::max(threads, 1)),
      check_interrupt_(std::move(check_interrupt)),
      next_check_(std::chrono::steady_clock::now() + kCheckInterval) {}

void Workers::checkpoint(int worker) {
  if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled{};
  if (worker != 0 || !check_interrupt_ || std::chrono::steady_clock::now() < next_check_) return;
  check_interrupt_();
  next_check_ = std::chrono::steady_clock::now() + kCheckInterval;
}

void Workers::for_each(int64_t tasks, const std::function<void(int64_t, int)>& body) {
  std::atomic<int64_t> next_task{0};
  std::mutex mutex;
  std::condition_variable helper_finished;
  size_t finished_helpers = 0;
  std::exception_ptr failure;

  const auto guarded = [&](const auto& step) {
    try {
      step();
    } catch (const Cancelled&) {
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
      cancelled_ = true;
    }
  };
  const auto work = [&](int worker) {
    guarded([&] {
      for (int64_t task; (task = next_task++) < tasks;) {
        checkpoint(worker);
        body(task, worker);
      }
    });
  };

  std::vector<std::thread> helpers;
  helpers.reserve(threads_);
  try {
    for (int worker = 1; worker < std::min<int64_t>(threads_, tasks); ++worker) {
      helpers.emplace_back([&, worker] {
        work(worker);
        const std::lock_guard lock(mutex);
        ++finished_helpers;
        helper_finished.notify_one();
      });
    }
  } catch (const std::system_error&) {
    // At the system's thread limit, the threads that did start take all the tasks.
  }
  work(0);
  for (std::unique_lock lock(mutex);
       !helper_finished.wait_for(lock, kCheckInterval, [&] { return finished_helpers == helpers.size(); });) {
    lock.unlock();
    guarded([&] { checkpoint(0); });
    lock.lock();
  }
  for (auto& helper : helpers) helper.join();
  cancelled_ = false;
  if (failure) std::rethrow_exception(failure);
}

void Workers::for_ranges(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body) {
  for_each((count + grain - 1) / grain,
           [&](int64_t task, int) { body(task * grain, std::min(count, (task + 1) * grain)); });
}

}  // namespace xlfast
