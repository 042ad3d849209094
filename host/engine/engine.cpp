#include "engine/engine.hpp"

#include <fmt/format.h>

#include <cmath>

#include <scoresweep/error.hpp>

#include "backend/gpu.hpp"
#include "rows/dataset_columns.hpp"
#include "rows/row_source.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

/// For host columns. The GPU's time is nearly all start-up and upload.
bool gpu_would_be_faster(const Dataset& dataset, int threads, bool started) {
  constexpr double kStartSeconds = 0.3;
  constexpr double kCallSeconds = 3e-4;
  constexpr double kUploadBytesPerSecondPerThread = 6e9;
  constexpr double kUploadBytesPerSecond = 25e9;
  constexpr double kCpuSecondsPerScore = 2e-9;
  constexpr double kWeightsSlowdown = 3;

  const auto rows = static_cast<double>(dataset.labels.size);
  double bytes = 0;
  for_each_column(dataset, [&](const Column& column) { bytes += rows * size_of(column.type); });
  const double upload = bytes / std::min(kUploadBytesPerSecond, kUploadBytesPerSecondPerThread * threads);
  const double sweep = rows * static_cast<double>(dataset.models.size()) * kCpuSecondsPerScore / threads;
  const auto passes = static_cast<double>(1 + dataset.slicings.size() + (dataset.groups ? 1 : 0));
  return (started ? 0 : kStartSeconds) + passes * (kCallSeconds + upload) <
         passes * sweep * (dataset.weights ? kWeightsSlowdown : 1);
}

int checked_threads(int threads) {
  if (threads < 0) throw InputError(fmt::format("--threads is {}, but must be at least 1", threads));
  return threads;
}

}  // namespace

Engine::Engine(Execution execution, std::optional<std::int64_t> memory, Builder gpu_builder)
    : wanted_(execution.device),
      memory_(memory),
      gpu_builder_(gpu_builder),
      workers_(checked_threads(execution.threads)) {}

Device Engine::device_for(const Dataset& dataset) {
  if (wanted_ != Device::automatic) return wanted_;
  if (has_device_column(dataset)) return Device::gpu;
  if (!gpu_would_be_faster(dataset, workers_.count(), gpu_ != nullptr)) return Device::cpu;
  return why_unusable().empty() ? Device::gpu : Device::cpu;
}

Device Engine::device_for_whole(const Dataset& dataset, CUstream_st* stream) {
  const Device device = device_for(dataset);
  if (device != Device::gpu || wanted_ != Device::automatic || gpu().can_load(widest_batch_of(dataset, stream))) {
    return device;
  }
  // Such rows are quicker on the CPU than on their way through the GPU in ranges.
  note_gpu_ran_short();
  return Device::cpu;
}

GpuBackend& Engine::gpu() {
  if (!gpu_ || !gpu_->is_on_current_device()) {
    gpu_or_cpu_.reset();
    gpu_ = make_gpu_backend(workers_, gpu_builder_);
    gpu_->reset_memory(allocator_);
  }
  return *gpu_;
}

void Engine::reset_gpu_memory(DeviceAllocator* allocator) noexcept {
  allocator_ = allocator;
  gpu_ran_short_ = false;
  gpu_or_cpu_.reset();
  if (gpu_) gpu_->reset_memory(allocator);
}

void Engine::free_host_memory() {
  cpu_.reset();
  reference_.reset();
}

Backend& Engine::backend(Device device) {
  if (device == Device::gpu) {
    GpuBackend& current = gpu();
    return gpu_or_cpu_ ? *gpu_or_cpu_ : gpu_or_cpu_.emplace(current, workers_);
  }
  if (device == Device::reference) return *(reference_ ? reference_ : reference_ = make_reference_backend());
  return *(cpu_ ? cpu_ : cpu_ = make_cpu_backend(workers_));
}

std::int64_t Engine::memory() const { return memory_ ? *memory_ : memory_for_rows(); }

Settings settings_of(Device device, std::int64_t rows) {
  return {std::string(version()), device == Device::gpu ? "gpu" : device == Device::cpu ? "cpu" : "reference", rows};
}

}  // namespace scoresweep::detail
