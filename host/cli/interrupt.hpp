// Ctrl-C, SIGTERM and SIGHUP end the process at once, whatever it is doing. This is what happens just before.
#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace scoresweep::detail {

/// Calls `clean_up` exactly once: at the end of its scope, or from another thread if a signal comes first.
class Cleanup {
 public:
  explicit Cleanup(std::function<void()> clean_up);
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup();

 private:
  std::list<std::function<void()>>::iterator place_;
};

/// A signal waits for as long as this is held. Hold it to change anything that a cleanup reads.
[[nodiscard]] std::unique_lock<std::mutex> defer_interrupts();

}  // namespace scoresweep::detail
