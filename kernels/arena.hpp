#pragma once

#include <cstdint>
#include <vector>

#include "runtime.hpp"

namespace scoresweep::detail::gpu {

/// A stack of device memory, kept between calls. What a scope gives back is handed out again at once, which is safe
/// for work that is all on one stream.
class Arena {
 public:
  /// Added for alignment and the libraries' small fixed needs, so that callers count only what grows with the input.
  static constexpr std::int64_t kSlack = 256 << 10;

  /// Gives back, when it ends, what was taken during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), used_(arena.used_), overflows_(arena.overflow_.size()) {}
    Scope(const Scope&) = delete;
    ~Scope() {
      arena_.used_ = used_;
      arena_.overflow_.resize(overflows_);  // freeing waits for the device
    }

   private:
    Arena& arena_;
    std::int64_t used_;
    std::size_t overflows_;
  };

  /// Takes everything back and makes room for `bytes`. The device must have finished with the memory.
  void reset(std::int64_t bytes);

  /// Uninitialised, and aligned for any load. Going past the room that was made costs an allocation.
  template <class T>
  T* take(std::int64_t count) {
    return static_cast<T*>(take_bytes(count * static_cast<std::int64_t>(sizeof(T))));
  }

  [[nodiscard]] std::int64_t capacity() const { return capacity_; }
  [[nodiscard]] bool has_room(std::int64_t bytes) const { return bytes + kSlack <= capacity_; }

 private:
  void* take_bytes(std::int64_t bytes);

  DeviceMemory memory_;
  std::vector<DeviceMemory> overflow_;
  std::int64_t capacity_ = 0;
  std::int64_t used_ = 0;
};

}  // namespace scoresweep::detail::gpu
