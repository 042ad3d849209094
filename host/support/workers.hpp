// The thread pool, with errors in order and interruption by Ctrl-C.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace hwy {
class ThreadPool;
}

namespace scoresweep::detail {

/// The cores that this process may use, after its affinity mask and its container's quota.
int available_cores();

/// While it lives, its thread calls `check` between the tasks of any Workers. Throwing from there cancels the work.
class Checkpoint {
 public:
  explicit Checkpoint(std::function<void()> check);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  /// Calls this thread's check, if it has one.
  static void pass();

 private:
  std::function<void()> check_;
  const Checkpoint* outer_;
};

/// Threads that share out numbered tasks. They start on first use, so a small job never pays for them.
class Workers {
 public:
  /// `count` includes the calling thread; 0 means `available_cores()`.
  explicit Workers(int count);
  ~Workers();

  [[nodiscard]] int count() const { return count_; }

  /// Calls `task(index, worker)` for each index below `tasks`, with `worker` below `count()`. Once a task has thrown,
  /// later ones are skipped, and the exception of the lowest index is rethrown. Not reentrant.
  void run(std::int64_t tasks, const std::function<void(std::int64_t index, int worker)>& task);

  /// From inside a task, waits until all tasks of lower index have ended. Returns false if any task has thrown.
  bool wait_for_earlier_tasks(int worker);

 private:
  struct Run;

  int count_;
  Run* running_ = nullptr;  // null unless threads share the tasks
  std::unique_ptr<hwy::ThreadPool> pool_;
};

}  // namespace scoresweep::detail
