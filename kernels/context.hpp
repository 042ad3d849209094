#pragma once

#include <cstdint>
#include <vector>

#include "arena.hpp"
#include "runtime.hpp"

namespace scoresweep::detail::gpu {

/// Where work runs: a device, a stream and working memory. Only `wait` and large copies synchronise.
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

  /// Copies a table to scratch memory. The table may go as soon as this returns.
  template <class Table, class T = Table::value_type>
  const T* send(const Table& table) {
    return static_cast<const T*>(send_bytes(table.data(), table.size() * sizeof(T)));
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
    const std::byte* arrived;
    std::int64_t bytes;
  };

  const void* send_bytes(const void* host, std::int64_t bytes);
  void fetch_bytes(void* host, const void* device, std::int64_t bytes);
  /// Null if there is none.
  std::byte* room_in_mailbox(std::int64_t bytes);
  void copy_and_wait(void* to, const void* from, std::int64_t bytes);

  /// A copy from or to pageable memory may synchronise, so small ones go through here.
  static constexpr std::int64_t kMailboxBytes = 1 << 20;
  PinnedMemory mailbox_ = allocate_pinned(kMailboxBytes);
  std::int64_t mailbox_used_ = 0;
  std::vector<Delivery> deliveries_;
};

}  // namespace scoresweep::detail::gpu
