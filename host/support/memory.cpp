#include "support/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace scoresweep::detail {

std::int64_t allowed_memory() {
  std::int64_t allowed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(file) >> limit) allowed = std::min(allowed, limit);
  }
  return allowed;
}

std::int64_t memory_for_rows(std::optional<std::int64_t> limit) {
  constexpr std::int64_t kProgramAndReaders = 150 << 20;
  const std::int64_t bytes = limit ? *limit : allowed_memory() / 2;
  return std::max(bytes - bytes / 8 - kProgramAndReaders, bytes / 4);
}

}  // namespace scoresweep::detail
