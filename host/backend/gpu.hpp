// The way into kernels/. Nothing there starts CUDA until one of these is called.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace scoresweep::detail {

struct GpuSearch {
  std::vector<Gpu> usable;
  std::string why_none;
};

GpuSearch find_gpus();

/// Makes a GPU the calling thread's current device, and returns the one that was. A failure shows in the next call.
int exchange_current_gpu(int ordinal) noexcept;

/// Runs on the current device, and reads host and device columns alike. Throws SystemError, as does every later call
/// that CUDA fails.
std::unique_ptr<Backend> make_gpu_backend(Workers& workers, Builder builder = Builder::automatic);

/// Copies a device column to contiguous host memory, in the order of `stream`, and waits for it.
void download(const Column& column, void* destination, CUstream_st* stream);

}  // namespace scoresweep::detail
