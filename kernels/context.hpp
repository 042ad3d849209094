#pragma once

#include <cstdint>
#include <vector>

#include "arena.hpp"
#include "runtime.hpp"

namespace scoresweep::detail::gpu {

/// Where work runs: a device, a stream and working memory. Only `wait` is sure to synchronise.
class Context {
 public:
  const Limits limits = limits_of_current_device();
  cudaStream_t stream = nullptr;
  Arena scratch;

  template <class T>
  T* fill_bytes(T* values, std::int64_t count, int byte) {
    if (count > 0) check(cudaMemsetAsync(values, byte, count * sizeof(T), stream));
    return values;
  }

  template <class T>
  T* zeros(std::int64_t count) {
    return fill_bytes(scratch.take<T>(count), count, 0);
  }

  /// Copies a table to scratch memory. CUDA has read pageable memory when it returns, so the table may then go.
  template <class T>
  const T* send(const std::vector<T>& table) {
    T* copy = scratch.take<T>(table.size());
    if (!table.empty()) check(cudaMemcpyAsync(copy, table.data(), table.size() * sizeof(T), cudaMemcpyDefault, stream));
    return copy;
  }

  /// `host` is filled by the end of the next `wait`.
  template <class T>
  void fetch(T* host, const T* device, std::int64_t count) {
    fetch_bytes(host, device, count * static_cast<std::int64_t>(sizeof(T)));
  }

  void wait();

  /// After an error: lets the stream finish, and drops what was being fetched.
  void abandon() noexcept;

 private:
  struct Delivery {
    void* host;
    std::int64_t offset;
    std::int64_t bytes;
  };

  void fetch_bytes(void* host, const void* device, std::int64_t bytes);

  /// Each copy to pageable memory would synchronise, so small results gather here.
  static constexpr std::int64_t kMailboxBytes = 1 << 20;
  PinnedMemory mailbox_ = allocate_pinned(kMailboxBytes);
  std::vector<Delivery> deliveries_;
};

}  // namespace scoresweep::detail::gpu
