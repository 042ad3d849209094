#include "cli/interrupt.hpp"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace scoresweep::detail {
namespace {

std::mutex cleanups_mutex;
sem_t interrupted;
std::atomic<int> caught_signal;

/// Never destroyed, since a signal may come while the process exits.
std::list<std::function<void()>>& cleanups() {
  static auto* list = new std::list<std::function<void()>>;
  return *list;
}

void clean_up_when_interrupted() {
  while (sem_wait(&interrupted) != 0) continue;
  const auto lock = defer_interrupts();
  for (const auto& clean_up : cleanups()) clean_up();
  // Dying of the signal, not exiting, is what makes a calling script stop too.
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
  std::_Exit(128 + caught_signal);  // a container's first process is immune to it
}

void watch_signals() {
  sem_init(&interrupted, 0, 0);
  std::thread(clean_up_when_interrupted).detach();
  const auto wake_watcher = [](int number) {
    caught_signal = number;
    sem_post(&interrupted);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, wake_watcher) == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
  }
}

}  // namespace

Cleanup::Cleanup(std::function<void()> clean_up) {
  static std::once_flag watching;
  std::call_once(watching, watch_signals);
  const auto lock = defer_interrupts();
  place_ = cleanups().insert(cleanups().begin(), std::move(clean_up));
}

Cleanup::~Cleanup() {
  const auto lock = defer_interrupts();
  (*place_)();
  cleanups().erase(place_);
}

std::unique_lock<std::mutex> defer_interrupts() { return std::unique_lock(cleanups_mutex); }

}  // namespace scoresweep::detail
