#include "io/inputs.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <set>

#include <scoresweep/error.hpp>

#include "ingest/columns.hpp"
#include "ingest/row_error.hpp"
#include "io/table_log.hpp"
#include "rows/row_set.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

namespace fs = std::filesystem;

/// As Hadoop and Spark have it. A partition's column may start with an underscore too.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

/// What jobs and people leave beside the data. Any other file is read, or is an error.
bool is_side_file(const fs::path& path) {
  const fs::path name = lower_case(path.filename().native());
  const auto ends_with = [&](std::string_view ending) { return name.native().ends_with(ending); };
  const bool is_manifest = ends_with("manifest") || ends_with("-manifest.csv") || name == "manifest.json";
  return is_manifest || ends_with("$folder$") || is_one_of(name.stem().native(), {"readme", "md5sums", "sha256sums"}) ||
         is_one_of(name.native(), {"license", "thumbs.db", "desktop.ini"}) ||
         is_one_of(name.extension().native(), {".checksum", ".crc", ".done", ".html", ".md", ".md5", ".metadata",
                                               ".sha1", ".sha256", ".sha512", ".success"});
}

bool has_data_ending(const fs::path& path) {
  return is_one_of(lower_case(uncompressed(path).extension().native()),
                   {".parquet", ".csv", ".tsv", ".jsonl", ".ndjson"});
}

/// None if it cannot be reached, and `errno` then says why.
std::optional<struct stat> status_of(const fs::path& path) {
  struct stat status{};
  return (path == "-" ? fstat(0, &status) : stat(path.c_str(), &status)) == 0 ? std::optional(status) : std::nullopt;
}

/// The time is that of the last change of any kind, since a copy may set the time of the last write back.
FileStamp stamp_of(const struct stat& status) {
  return {
      {status.st_dev, status.st_ino}, status.st_size, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

Slice partition_of(const fs::path& file) {
  Slice partition;
  for (const fs::path& folder : file.parent_path()) {
    const std::string& name = folder.native();
    const std::size_t sign = name.find('=');
    if (sign == 0 || sign == std::string::npos) continue;
    const std::string column = unescape(name.substr(0, sign));
    const std::string value = unescape(name.substr(sign + 1));
    std::erase_if(partition, [&](const auto& outer) { return outer.first == column; });
    partition.emplace_back(column, value == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(value));
  }
  return partition;
}

std::vector<fs::path> expand(const std::string& pattern) {
  glob_t found{};
  std::vector<fs::path> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string advice_on_absent(std::string_view name) {
  if (name.find("://") != std::string_view::npos) return "inputs are local: copy it here, or pipe it in and name -";
  if (name.find_first_of("./") != std::string_view::npos) return "";
  return "if it is one of an option's values, join them with commas, as in --score a,b";
}

/// The outermost folder on the way to a match that is hidden, and that only a wildcard led into.
std::optional<fs::path> hidden_on_the_way(const fs::path& pattern, const fs::path& match) {
  fs::path folder;
  auto typed = pattern.begin();
  for (const fs::path& part : match.parent_path()) {
    folder /= part;
    if (typed == pattern.end()) break;
    if (typed++->native().find_first_of("*?[") == 0 && is_hidden(part)) return folder;
  }
  return std::nullopt;
}

class Listing {
 public:
  void add_argument(const std::string& argument) {
    if (std::error_code unreadable; is_glob(argument) && !fs::exists(argument, unreadable)) {
      if (!add_matches(argument)) throw InputError(fmt::format("no file matches {}", argument));
    } else if (!add(argument, true)) {
      throw InputError(fmt::format("the folder {} has no data files", argument),
                       "names that start with . or _ are skipped, unless you name them");
    }
  }

  Inputs finish() && {
    if (inputs_.files.empty()) throw InputError("no input is named", "give files, folders, or - for standard input");
    check_copies();
    for (const InputFile& file : inputs_.files) passed_over_.erase(file.path);  // it was named as well
    inputs_.passed_over.assign(passed_over_.begin(), passed_over_.end());
    std::vector<std::string_view> like_data;
    for (const fs::path& path : passed_over_) {
      if (is_hidden(path) && has_data_ending(path) && !path.filename().native().starts_with("._"))
        like_data.emplace_back(path.native());
    }
    if (!like_data.empty()) {
      inputs_.notes.push_back({"names that start with . or _ are read only if you name them, so this leaves out " +
                               list_in_quotes(like_data, 3)});
    }
    return std::move(inputs_);
  }

 private:
  /// These three return whether there is a file to read, even one that is listed already.
  bool add(const fs::path& path, bool is_named) {
    const std::optional<struct stat> status = status_of(path);
    if (!status) {
      const std::string reason = std::strerror(errno);
      throw InputError(fmt::format("cannot read {}: {}", path.string(), reason), advice_on_absent(path.native()));
    }
    const FileStamp stamp = stamp_of(*status);
    const bool is_folder = S_ISDIR(status->st_mode) && path != "-";
    const bool is_regular = S_ISREG(status->st_mode);
    try {
      if (is_regular && path != "-" && !is_current(path, is_named)) return pass_over(path);
      if (!seen_.insert(stamp.identity).second) return true;
      if (is_folder) return add_folder(path);
    } catch (const fs::filesystem_error& error) {
      throw InputError(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
    }
    inputs_.files.push_back({path, partition_of(path), is_regular ? std::optional(stamp) : std::nullopt});
    return true;
  }

  bool add_folder(const fs::path& folder) {
    log_of(folder, false);
    return add_found({fs::directory_iterator(folder), fs::directory_iterator()});
  }

  bool add_matches(const std::string& pattern) {
    std::vector<fs::path> matches = expand(pattern);
    std::erase_if(matches, [&](const fs::path& match) {
      const std::optional<fs::path> hidden = hidden_on_the_way(pattern, match);
      if (hidden) pass_over(*hidden);
      return hidden.has_value();
    });
    return add_found(std::move(matches));
  }

  bool add_found(std::vector<fs::path> paths) {
    std::ranges::sort(paths);
    bool any = false;
    for (const fs::path& path : paths) {
      std::error_code unreadable;
      const bool is_data = !is_hidden(path) && (!is_side_file(path) || fs::is_directory(path, unreadable));
      any = (is_data ? add(path, false) : pass_over(path)) || any;
    }
    return any;
  }

  bool pass_over(const fs::path& path) {
    passed_over_.insert(path);
    return false;
  }

  /// Null if the folder belongs to no table. Where the log leaves doubt, the table's files must be named one by one.
  const TableLog* log_of(const fs::path& folder, bool files_are_named) {
    const auto [known, is_new] = logs_by_folder_.try_emplace(folder);
    if (const auto root = is_new ? TableLog::find_root(folder.empty() ? "." : folder) : std::nullopt) {
      const auto [log, is_first] = logs_.try_emplace(*root, *root);
      known->second = &log->second;
      if (is_first && !log->second.is_complete()) {
        inputs_.notes.push_back(
            {fmt::format("the files belong to {}, and are taken to be its current ones; a shell's "
                         "glob would also name those with deleted or rewritten rows",
                         log->second.kind())});
      }
    }
    if (known->second == nullptr || known->second->is_complete() || files_are_named) return known->second;
    throw InputError(fmt::format("{} belongs to {}, whose files may hold rows that were deleted or rewritten",
                                 folder.empty() ? "." : folder.string(), known->second->kind()),
                     "export the table to Parquet, or name the files that are current");
  }

  bool is_current(const fs::path& file, bool is_named) {
    const TableLog* log = log_of(file.parent_path(), is_named);
    if (log == nullptr || !log->is_stale(file)) return true;
    if (!is_named) return false;
    throw InputError(
        fmt::format("{} belongs to {}, whose log says that rows of it do not count", file.string(), log->kind()),
        log->is_complete() ? "name the table's folder, which is read by its log"
                           : "export the table to Parquet; to read this file all the same, copy it elsewhere");
  }

  /// A compressed or converted copy that was left beside its original would count every row twice.
  void check_copies() {
    std::map<fs::path, const fs::path*> by_plain_name;
    std::map<fs::path, const fs::path*> by_stem;
    bool noted = false;
    for (const InputFile& file : inputs_.files) {
      fs::path plain = uncompressed(file.path.lexically_normal());
      if (const auto [other, is_new] = by_plain_name.emplace(plain, &file.path); !is_new) {
        throw InputError(fmt::format("{} and {} look like copies of one file, whose rows would count twice",
                                     other->second->string(), file.path.string()),
                         "remove one, or leave it out with a glob; if they hold different rows, rename one");
      }
      if (noted || !has_data_ending(plain)) continue;
      if (const auto [other, is_new] = by_stem.emplace(plain.replace_extension(), &file.path); !is_new) {
        inputs_.notes.push_back({fmt::format("both {} and {} were read; if one is a copy, its rows count twice",
                                             in_quotes(other->second->native()), in_quotes(file.path.native()))});
        noted = true;
      }
    }
  }

  Inputs inputs_;
  std::set<fs::path> passed_over_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::map<fs::path, TableLog> logs_;  // by the table's root
  std::map<fs::path, const TableLog*> logs_by_folder_;
};

}  // namespace

Inputs list_inputs(const std::vector<std::string>& arguments) {
  Listing listing;
  for (const std::string& argument : arguments) listing.add_argument(argument);
  return std::move(listing).finish();
}

void record_inputs(const Inputs& listed, Report& report) {
  std::vector<std::string>& passed_over = report.settings.passed_over;  // so far, the files that turned out to be empty
  report.settings.files_read = std::ssize(listed.files) - std::ssize(passed_over);
  passed_over.insert(passed_over.end(), listed.passed_over.begin(), listed.passed_over.end());
  add_input_notes(report.notes, listed.notes);
}

std::string name_of(const InputFile& file) { return file.path == "-" ? "standard input" : file.path.string(); }

void require_unchanged(const InputFile& file) {
  const std::optional<struct stat> status = status_of(file.path);
  if (!file.stamp || !status) return;
  if (const FileStamp now = stamp_of(*status); now.identity == file.stamp->identity && now != *file.stamp) {
    throw InputError(fmt::format("{} changed while it was being read", name_of(file)),
                     "wait until it is written, or evaluate a copy of it");
  }
}

bool is_named_compressed(const fs::path& path) {
  return is_one_of(lower_case(path.extension().native()), {".gz", ".zst"});
}

fs::path uncompressed(fs::path path) { return is_named_compressed(path) ? path.replace_extension() : path; }

}  // namespace scoresweep::detail
