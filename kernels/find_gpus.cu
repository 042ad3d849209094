#include <cuda_runtime_api.h>

#include <algorithm>
#include <string>

#include "backend/gpu.hpp"

namespace scoresweep::detail {
namespace {

constexpr int kOldestCapability = std::min({__CUDA_ARCH_LIST__}) / 10;

std::string dotted(int major, int minor) { return std::to_string(major) + '.' + std::to_string(minor); }
std::string cuda_version(int version) { return dotted(version / 1000, version % 1000 / 10); }

std::string explain(cudaError_t status) {
  cudaGetLastError();
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return "no NVIDIA driver is installed; a container needs --gpus all";
  }
  if (status == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver supports CUDA " + cuda_version(driver) + "; update it to one for CUDA " +
           cuda_version(CUDART_VERSION);
  }
  if (status == cudaErrorNoDevice) return "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  return std::string("CUDA did not start: ") + cudaGetErrorString(status) + "; check nvidia-smi";
}

}  // namespace

GpuSearch find_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) return {{}, explain(status)};
  if (count == 0) return {{}, explain(cudaErrorNoDevice)};
  GpuSearch search;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    if (const cudaError_t status = cudaGetDeviceProperties(&properties, device); status != cudaSuccess) {
      search.why_none = explain(status);
    } else if (const int capability = 10 * properties.major + properties.minor; capability < kOldestCapability) {
      search.why_none = std::string(properties.name) + " has compute capability " +
                        dotted(properties.major, properties.minor) + ", and this build needs " +
                        dotted(kOldestCapability / 10, kOldestCapability % 10) +
                        "; CMAKE_CUDA_ARCHITECTURES can go down to 75";
    } else {
      search.usable.push_back({properties.name, capability, static_cast<std::int64_t>(properties.totalGlobalMem)});
    }
  }
  if (!search.usable.empty()) search.why_none.clear();
  return search;
}

int exchange_current_gpu(int ordinal) noexcept {
  int earlier = ordinal;
  if (cudaGetDevice(&earlier) == cudaSuccess && earlier != ordinal) cudaSetDevice(ordinal);
  return earlier;
}

}  // namespace scoresweep::detail
