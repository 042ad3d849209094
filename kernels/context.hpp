#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "arena.hpp"
#include "runtime.hpp"

namespace scoresweep::detail::gpu {

/// A queue with its working memory. Only `wait` and large copies synchronise.
class Context : public Queue {
 public:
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

  /// The same for values that kernels have yet to write, to the address that this returns. They must not read it. It
  /// may be scratch memory, which must then be kept until the `wait`.
  template <class T>
  T* receive(T* host, std::int64_t count) {
    return static_cast<T*>(receive_bytes(host, count * static_cast<std::int64_t>(sizeof(T))));
  }

  /// Kernels set this for a value out of range.
  [[nodiscard]] int* invalid() const { return &mailbox_->invalid; }

  /// Throws InvalidRows if a kernel has set `invalid`.
  void wait();

  /// After an error: lets the stream finish, and drops what was being fetched.
  void abandon() noexcept;

 private:
  /// Pinned memory. A copy from or to pageable memory may synchronise, so small ones go through here. The smallest
  /// results need no copy, since kernels can write here too.
  struct Mailbox {
    alignas(64) std::array<std::byte, 1 << 20> bytes;
    int invalid = 0;
  };

  struct Delivery {
    void* host;
    const std::byte* source;
    std::int64_t bytes;
  };

  const void* send_bytes(const void* host, std::int64_t bytes);
  void fetch_bytes(void* host, const void* device, std::int64_t bytes);
  void* receive_bytes(void* host, std::int64_t bytes);
  /// Null if there is none.
  std::byte* room_in_mailbox(std::int64_t bytes);
  void empty_mailbox() noexcept;

  PinnedMemory pinned_ = allocate_pinned(sizeof(Mailbox));
  Mailbox* mailbox_ = new (pinned_.get()) Mailbox;
  std::int64_t mailbox_used_ = 0;
  std::vector<Delivery> from_mailbox_;
  std::vector<Delivery> from_device_;
};

}  // namespace scoresweep::detail::gpu
