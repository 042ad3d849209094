#include "call.hpp"

#include <pthread.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "backend/gpu.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail::python {
namespace {

constexpr std::size_t kMostIdleEngines = 4;
/// After a call with fewer scores, an engine holds too little memory to be worth giving back.
constexpr std::int64_t kLeastScoresToRelease = 1 << 20;

struct IdleEngine {
  EngineKind kind;
  std::unique_ptr<Engine> engine;
};

/// Guarded by the GIL. Never destroyed: at exit CUDA may be gone already, and after a fork the threads are.
std::vector<IdleEngine>* idle = nullptr;

void start_afresh() { idle = new std::vector<IdleEngine>; }

auto members_of(const EngineKind& kind) {
  return std::tie(kind.execution.device, kind.execution.threads, kind.memory_limit, kind.gpu);
}

std::unique_ptr<Engine> take_engine(const EngineKind& kind) {
  const auto found =
      std::ranges::find_if(*idle, [&](auto& other) { return members_of(other.kind) == members_of(kind); });
  if (found == idle->end()) return std::make_unique<Engine>(kind.execution, memory_for_rows(kind.memory_limit));
  std::unique_ptr<Engine> engine = std::move(found->engine);
  idle->erase(found);
  return engine;
}

void release_soon() noexcept {
  try {
    nb::module_::import_("scoresweep._memory").attr("release_soon")();
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("scheduling the release of scoresweep's memory");
  }
}

}  // namespace

Call::Call(const EngineKind& kind) : kind_(kind), engine_(take_engine(kind)) {
  if (kind.gpu) earlier_gpu_ = exchange_current_gpu(*kind.gpu);
  unlocked_ = PyEval_SaveThread();
}

Call::~Call() {
  if (!scores_) engine_.reset();
  if (earlier_gpu_) exchange_current_gpu(*earlier_gpu_);
  PyEval_RestoreThread(unlocked_);
  if (!scores_) return;
  if (idle->size() == kMostIdleEngines) idle->erase(idle->begin());
  idle->push_back({kind_, std::move(engine_)});
  if (*scores_ >= kLeastScoresToRelease) release_soon();
}

void Call::check_signals() {
  // Taking the GIL can mean a wait of 5 ms.
  constexpr std::chrono::milliseconds kInterval(100);
  if (std::chrono::steady_clock::now() - checked_ < kInterval) return;
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  checked_ = std::chrono::steady_clock::now();
}

void bind_engines(nb::module_& module) {
  start_afresh();
  pthread_atfork(nullptr, nullptr, start_afresh);
  module.def("release_memory", [] { idle->clear(); });
}

}  // namespace scoresweep::detail::python
