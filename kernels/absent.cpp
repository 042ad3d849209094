// Stands in for the GPU back end in a build without a CUDA compiler.
#include <scoresweep/error.hpp>

#include "backend/gpu.hpp"

namespace scoresweep::detail {
namespace {

constexpr const char* kBuiltWithoutCuda = "scoresweep was built without CUDA";

}  // namespace

GpuSearch find_gpus() { return {{}, kBuiltWithoutCuda}; }

std::unique_ptr<Backend> make_gpu_backend(Workers&, Builder) { throw SystemError(kBuiltWithoutCuda); }

void download(const Column&, void*, CUstream_st*) { throw SystemError(kBuiltWithoutCuda); }

}  // namespace scoresweep::detail
