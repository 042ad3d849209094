// Output files that appear together and complete, or not at all.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/interrupt.hpp"

namespace scoresweep::detail {

/// A hidden file beside its destination, until it is committed.
class PendingFile {
 public:
  /// Throws InputError if the place cannot be written to.
  PendingFile(std::filesystem::path named, std::filesystem::path destination);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Throws SystemError.
  void write(std::string_view bytes);

  /// Runs a step of a writer that has opened `hidden()`, so that its SystemError names the file that the user knows.
  void write_through(const std::function<void()>& step) const;

  [[nodiscard]] const std::filesystem::path& named() const { return named_; }
  [[nodiscard]] const std::filesystem::path& hidden() const { return hidden_; }

 private:
  friend class OutputFiles;

  void close();

  std::filesystem::path named_;        ///< as the user knows it
  std::filesystem::path destination_;  ///< with links followed
  std::filesystem::path hidden_;
  int descriptor_ = -1;
};

/// The files that one run writes. They all appear on `commit`; after an error or a signal there is no trace of them.
class OutputFiles {
 public:
  /// No output may replace one of `inputs`, by any name. "-" is standard input.
  explicit OutputFiles(const std::vector<std::filesystem::path>& inputs);

  /// Makes the folder, and those above it, if they are missing. Throws InputError.
  void make_folder(const std::filesystem::path& folder);

  /// Throws InputError if the file cannot be written, is an input, or has been added already.
  PendingFile& add(const std::filesystem::path& path);

  /// Deletes the file on `commit`, unless an output replaces it. Throws InputError if it is an input.
  void retire(const std::filesystem::path& path);

  /// Files take their places in the reverse order of `add`, so the first one marks the set as complete.
  void commit();

 private:
  void refuse_input(const std::filesystem::path& path) const;
  void discard();

  std::map<std::pair<dev_t, ino_t>, std::filesystem::path> inputs_;
  std::list<PendingFile> pending_;
  std::vector<std::filesystem::path> retired_;
  std::vector<std::filesystem::path> new_folders_;  ///< outermost first
  Cleanup cleanup_{[this] { discard(); }};
};

}  // namespace scoresweep::detail
