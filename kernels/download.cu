#include <algorithm>

#include "algorithms.cuh"
#include "backend/gpu.hpp"

namespace scoresweep::detail {
namespace gpu {
namespace {

/// A strided column is packed on the device first, this many bytes at a time.
constexpr std::int64_t kPackedBytes = 64 << 20;

void download_strided(const Column& column, std::byte* destination, cudaStream_t stream) {
  const std::int64_t width = size_of(column.type);
  const std::int64_t piece = std::min(column.size, kPackedBytes / width);
  const DeviceMemory memory = allocate_on_device(piece * width);
  std::byte* packed = memory.get();
  for (std::int64_t first = 0; first < column.size; first += piece) {
    const Column rows = column.rows(first, std::min(piece, column.size - first));
    for_each_index(Queue{.stream = stream}, rows.size, [=] __device__(std::int64_t row) {
      const auto* value = static_cast<const std::byte*>(rows.rows(row, 1).data);
      for (std::int64_t i = 0; i < width; ++i) packed[row * width + i] = value[i];
    });
    copy_and_wait(destination + first * width, packed, rows.size * width, stream);
  }
}

}  // namespace
}  // namespace gpu

void download(const Column& column, void* destination, CUstream_st* stream) {
  if (column.size == 0) return;
  if (column.stride != 1) return gpu::download_strided(column, static_cast<std::byte*>(destination), stream);
  gpu::copy_and_wait(destination, column.data, column.size * size_of(column.type), stream);
}

}  // namespace scoresweep::detail
