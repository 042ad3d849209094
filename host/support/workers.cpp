#include "support/workers.hpp"

#include <hwy/contrib/thread_pool/thread_pool.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <mutex>
#include <utility>
#include <vector>

#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

int count_cores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) {
    cores = std::min(cores, static_cast<int>(std::ceil(quota / period)));
  }
  return std::max(cores, 1);
}

/// Each thread maps a stack and a heap, and Highway's pool aborts if one cannot start. Under `ulimit`, threads
/// therefore get a quarter of the address space.
int threads_that_fit(int wanted) {
  constexpr std::int64_t kThreadBytes = 72 << 20;
  const std::int64_t space = wanted > 1 ? address_space_left().value_or(INT64_MAX) : 0;
  return static_cast<int>(std::min<std::int64_t>({wanted, 1 + space / 4 / kThreadBytes, 1 + hwy::pool::kMaxThreads}));
}

thread_local const Checkpoint* innermost_checkpoint = nullptr;

}  // namespace

int available_cores() {
  static const int cores = count_cores();
  return cores;
}

Checkpoint::Checkpoint(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost_checkpoint, this)) {}

Checkpoint::~Checkpoint() { innermost_checkpoint = outer_; }

void Checkpoint::pass() {
  if (innermost_checkpoint != nullptr) innermost_checkpoint->check_();
}

/// What the threads of one call of `run` share, under its mutex.
struct Workers::Run {
  std::int64_t next = 0;
  std::int64_t failed = 0;
  std::exception_ptr failure{};
  std::vector<std::int64_t> current;  ///< by worker: its task, or the number of tasks if it has none
  std::mutex mutex{};
  std::condition_variable progress{};

  std::int64_t claim(std::uint64_t worker, std::int64_t tasks) {
    const std::scoped_lock lock(mutex);
    progress.notify_all();
    return current[worker] = std::min(next++, tasks);
  }
};

Workers::Workers(int count) : count_(threads_that_fit(count > 0 ? count : available_cores())) {}

Workers::~Workers() = default;

void Workers::run(std::int64_t tasks, const std::function<void(std::int64_t, int)>& task) {
  if (count_ == 1 || tasks <= 1) {
    for (std::int64_t index = 0; index < tasks; ++index) {
      Checkpoint::pass();
      task(index, 0);
    }
    return;
  }
  if (!pool_) pool_ = std::make_unique<hwy::ThreadPool>(count_ - 1);

  Run run{.failed = tasks, .current = std::vector(count_, tasks)};
  running_ = &run;
  // Tasks are claimed in order, so that the error that is reported does not depend on timing.
  pool_->Run(0, std::min<std::int64_t>(count_, tasks), [&](std::uint64_t worker, std::size_t thread) {
    for (std::int64_t index = run.claim(worker, tasks); index < tasks; index = run.claim(worker, tasks)) {
      try {
        Checkpoint::pass();
        task(index, static_cast<int>(worker));
      } catch (...) {
        const std::scoped_lock lock(run.mutex);
        run.next = tasks;
        if (index < run.failed) std::tie(run.failed, run.failure) = std::pair(index, std::current_exception());
      }
    }
    // The pool's caller would spin while it waits, on a core that a slow task may need.
    if (thread == 0) wait_for_earlier_tasks(static_cast<int>(worker));
  });
  running_ = nullptr;
  if (run.failure) std::rethrow_exception(run.failure);
}

bool Workers::wait_for_earlier_tasks(int worker) {
  if (running_ == nullptr) return true;
  Run& run = *running_;
  std::unique_lock lock(run.mutex);
  run.progress.wait(lock, [&] { return std::ranges::min(run.current) == run.current[worker]; });
  return !run.failure;
}

}  // namespace scoresweep::detail
