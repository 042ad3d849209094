// One call from Python: its engine, its device, and the release of the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <bit>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include <scoresweep/device_allocator.hpp>

#include "engine/engine.hpp"

namespace scoresweep::detail::python {

namespace nb = nanobind;

/// GPU memory from PyTorch's or CuPy's pool. It may be used without the GIL, but not made or destroyed.
class BorrowedMemory : public DeviceAllocator {
 public:
  /// `allocate(bytes)` returns an address and the object that owns it, or None if there is not that much.
  explicit BorrowedMemory(nb::handle allocate) : allocate_(allocate) {}

  void* allocate(std::int64_t bytes, CUstream_st* /*stream*/) override {
    const nb::gil_scoped_acquire locked;
    auto block = nb::cast<std::optional<std::pair<std::uintptr_t, nb::object>>>(allocate_(bytes));
    if (!block) return nullptr;
    return owners_.emplace(std::bit_cast<void*>(block->first), std::move(block->second)).first->first;
  }

  void deallocate(void* memory, std::int64_t /*bytes*/, CUstream_st* /*stream*/) noexcept override {
    const nb::gil_scoped_acquire locked;
    owners_.erase(memory);
  }

 private:
  nb::handle allocate_;
  std::map<void*, nb::object> owners_;
};

constexpr const char* kGpuIsShortOfMemory = "the GPU has too little free memory";

/// What an engine is made for. Calls that agree in all of it share engines.
struct EngineKind {
  Execution execution{};
  std::optional<std::int64_t> memory_limit{};
  std::optional<int> gpu{};  ///< that of the arrays; else the thread's current one
};

/// For a Checkpoint, on a thread that has let go of the GIL: throws what a signal's handler raises, as at Ctrl-C.
class SignalCheck {
 public:
  void operator()();

 private:
  std::chrono::steady_clock::time_point checked_ = std::chrono::steady_clock::now();
};

/// For as long as it lives, the thread has an engine to itself, has let go of the GIL, and is stopped by Ctrl-C. At
/// its end, no GPU memory is kept.
class Call {
 public:
  /// `allocate` is what BorrowedMemory takes, and must outlive the call.
  explicit Call(const EngineKind& kind, const std::optional<nb::callable>& allocate = {});
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  Engine& engine() { return *engine_; }

  /// After the work has succeeded. Without this the engine, which may have stopped anywhere, is not used again.
  /// Warns if arrays had to leave the GPU.
  void finish(std::int64_t scores);

  /// Tells the thread's call, if it has one, why an array is being copied from the GPU.
  static void note_download(const char* reason);

 private:
  EngineKind kind_;
  std::optional<CurrentGpu> current_gpu_;
  BorrowedMemory borrowed_;
  std::unique_ptr<Engine> engine_;
  std::optional<Engine::GpuMemoryScope> gpu_memory_;
  std::optional<std::int64_t> scores_;
  Checkpoint checkpoint_{SignalCheck()};
  PyThreadState* unlocked_ = nullptr;
};

void bind_engines(nb::module_& module);

}  // namespace scoresweep::detail::python
