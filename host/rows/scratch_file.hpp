// The temporary file that spilled rows go to.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace scoresweep::detail {

/// A file in the temporary folder that has no name, so it is gone however the process ends. Any threads may use it at
/// once. Failures throw SystemError.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// Returns where the bytes went.
  std::int64_t append(const void* data, std::int64_t bytes);
  void read(std::int64_t offset, std::int64_t bytes, void* destination) const;
  void prefetch(std::int64_t offset, std::int64_t bytes) const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail(const char* action) const;

  std::string folder_;
  int descriptor_ = -1;
  std::atomic<std::int64_t> size_ = 0;
};

}  // namespace scoresweep::detail
