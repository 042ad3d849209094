#include "rows/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <scoresweep/error.hpp>

namespace scoresweep::detail {
namespace {

/// Repeats a read or write until all is moved, since either may stop short.
template <class Move>
bool move_all(std::int64_t bytes, Move move) {
  for (std::int64_t done = 0; done < bytes;) {
    errno = EIO;
    const std::int64_t moved = move(done);
    if (moved <= 0 && errno != EINTR) return false;
    if (moved > 0) done += moved;
  }
  return true;
}

}  // namespace

ScratchFile::ScratchFile() {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder_ + "/scoresweep-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail("create");
  unlink(path.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

std::int64_t ScratchFile::append(const void* data, std::int64_t bytes) {
  const std::int64_t offset = size_.fetch_add(bytes);
  const auto write = [&](std::int64_t done) {
    return pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
  };
  if (!move_all(bytes, write)) fail("write");
  return offset;
}

void ScratchFile::read(std::int64_t offset, std::int64_t bytes, void* destination) const {
  const auto read = [&](std::int64_t done) {
    return pread(descriptor_, static_cast<char*>(destination) + done, bytes - done, offset + done);
  };
  if (!move_all(bytes, read)) fail("read");
}

void ScratchFile::prefetch(std::int64_t offset, std::int64_t bytes) const {
  if (bytes > 0) posix_fadvise(descriptor_, offset, bytes, POSIX_FADV_WILLNEED);  // A length of 0 would mean all.
}

void ScratchFile::fail(const char* action) const {
  const std::string reason = std::generic_category().message(errno);
  throw SystemError(fmt::format("cannot {} a temporary file in {}: {}", action, folder_, reason),
                    "set TMPDIR to a folder with room, or raise --memory-limit if the rows go past it");
}

}  // namespace scoresweep::detail
