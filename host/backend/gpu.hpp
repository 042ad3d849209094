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

/// Runs on the current device, and reads host and device columns alike. Throws SystemError, as does every later call
/// that CUDA fails.
std::unique_ptr<Backend> make_gpu_backend(Workers& workers, Builder builder = Builder::automatic);

/// Copies a device column to contiguous host memory, in the order of `stream`, and waits for it.
void download(const Column& column, void* destination, CUstream_st* stream);

}  // namespace scoresweep::detail
