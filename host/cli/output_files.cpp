#include "cli/output_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>
#include <ranges>

#include <scoresweep/error.hpp>

#include "cli/streams.hpp"

namespace scoresweep::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMakeRoom = "make room there, or write to another disk";

std::string cannot_write(const fs::path& path, std::string_view reason) {
  return fmt::format("cannot write {}: {}", path.string(), reason);
}

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  throw SystemError(cannot_write(path, std::strerror(error)), kMakeRoom);
}

[[noreturn]] void fail_to_create(const fs::path& path, int error) {
  if (error == ENOSPC || error == EDQUOT || error == EIO) fail_to_write(path, error);
  if (error == ENOENT) throw InputError(cannot_write(path, "its folder does not exist"), "make the folder first");
  throw InputError(cannot_write(path, std::strerror(error)), "name a place that you can write to");
}

/// Where writing to `path` would put the bytes, even through a link to a file that is not there yet.
fs::path follow_links(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail_to_create(path, error.value());
  return fs::is_symlink(target, error) ? follow_links(target.parent_path() / fs::read_symlink(target)) : target;
}

}  // namespace

PendingFile::PendingFile(fs::path named, fs::path destination)
    : named_(std::move(named)),
      destination_(std::move(destination)),
      hidden_(destination_.parent_path() / fmt::format(".scoresweep-{:08x}", std::random_device()())) {
  struct stat existing{};
  const bool replaces = stat(destination_.c_str(), &existing) == 0;
  if (replaces ? access(destination_.c_str(), W_OK) != 0 : errno != ENOENT) fail_to_create(named_, errno);
  descriptor_ = open(hidden_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_to_create(named_, errno);
  if (replaces) fchmod(descriptor_, existing.st_mode & 0777);
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void PendingFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail_to_write(named_, errno);
}

void PendingFile::write_through(const std::function<void()>& step) const {
  try {
    step();
  } catch (const SystemError& error) {
    std::string message = error.what();
    if (const std::size_t at = message.find(hidden_.native()); at != std::string::npos) {
      message.replace(at, hidden_.native().size(), named_.native());
    }
    throw SystemError(message, kMakeRoom);
  }
}

// A network file system may report a full disk only now.
void PendingFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write(named_, errno);
}

OutputFiles::OutputFiles(const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    struct stat file{};
    if ((input == "-" ? fstat(STDIN_FILENO, &file) : stat(input.c_str(), &file)) != 0) continue;
    inputs_.try_emplace({file.st_dev, file.st_ino}, input == "-" ? "on standard input" : input);
  }
}

void OutputFiles::make_folder(const fs::path& folder) {
  const auto lock = defer_interrupts();
  fs::path path;
  for (const fs::path& part : folder) {
    path /= part;
    std::error_code error;
    if (fs::create_directory(path, error)) new_folders_.push_back(path);
    if (error == std::errc::file_exists) {
      throw InputError(fmt::format("{} is not a folder", path.string()), "give the output another name");
    }
    if (error) fail_to_create(folder, error.value());
  }
}

void OutputFiles::refuse_input(const fs::path& path) const {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return;
  if (const auto input = inputs_.find({file.st_dev, file.st_ino}); input != inputs_.end()) {
    throw InputError(fmt::format("the output {} would replace the input {}", path.string(), input->second.string()),
                     "write the output somewhere else");
  }
}

PendingFile& OutputFiles::add(const fs::path& path) {
  if (std::error_code absent; fs::exists(path, absent) && !fs::is_regular_file(path)) {
    throw InputError(cannot_write(path, "it is not a regular file"), "give the output another name");
  }
  const fs::path destination = follow_links(path);
  refuse_input(path);
  if (std::ranges::find(pending_, destination, &PendingFile::destination_) != pending_.end()) {
    throw InputError(fmt::format("two outputs would both be written to {}", path.string()),
                     "give one of them another name");
  }
  const auto lock = defer_interrupts();
  return pending_.emplace_front(path, destination);
}

void OutputFiles::retire(const fs::path& path) {
  refuse_input(path);
  retired_.push_back(path);
}

void OutputFiles::commit() {
  for (PendingFile& file : pending_) file.close();
  const auto lock = defer_interrupts();
  for (const fs::path& path : retired_) {
    if (std::ranges::find(pending_, follow_links(path), &PendingFile::destination_) != pending_.end()) continue;
    if (unlink(path.c_str()) != 0 && errno != ENOENT) fail_to_write(path, errno);
  }
  for (; !pending_.empty(); pending_.pop_front()) {
    const PendingFile& file = pending_.front();
    if (rename(file.hidden_.c_str(), file.destination_.c_str()) != 0) fail_to_write(file.named_, errno);
  }
  new_folders_.clear();
}

void OutputFiles::discard() {
  for (const PendingFile& file : pending_) unlink(file.hidden_.c_str());
  for (const fs::path& folder : std::views::reverse(new_folders_)) rmdir(folder.c_str());
}

}  // namespace scoresweep::detail
