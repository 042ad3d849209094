#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <set>
#include <span>

#include "ingest/columns.hpp"
#include "io/evaluate_files.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

namespace fs = std::filesystem;

/// Hidden files, and what jobs and people leave beside the data. All else is read, or is an error: never left out.
bool is_marker(const fs::path& path) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({".crc", ".done", ".html", ".md", ".md5", ".sha256", ".success", "$folder$"});
  const std::string name = lower_case(path.filename().string());
  if (name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos)) return true;
  if (name == "readme" || name.starts_with("readme.") || name == "thumbs.db" || name == "desktop.ini") return true;
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return name.ends_with(ending); });
}

/// Undoes the %2F with which writers escape a partition's name and value.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char code = 0;
    const char* digits = text.data() + at + 1;
    const bool escaped =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    plain += escaped ? static_cast<char>(code) : text[at];
    if (escaped) at += 2;
  }
  return plain;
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

/// Such a table keeps its old files, and only its log says which rows still count.
void refuse_table_with_log(const fs::path& folder) {
  for (fs::path table = fs::canonical(folder);; table = table.parent_path()) {
    if (fs::exists(table / "_delta_log") || fs::exists(table / ".hoodie")) {
      throw InputError(
          fmt::format("{} belongs to a Delta or Hudi table, whose files may hold rows that were deleted or rewritten",
                      folder.string()),
          "export the table to Parquet, or name the files that are current");
    }
    if (table.filename().native().find('=') == std::string::npos) return;
  }
}

class Listing {
 public:
  /// Returns whether `path` is or holds a file, even one that is listed already.
  bool add(const fs::path& path) {
    struct stat status{};
    if ((path == "-" ? fstat(0, &status) : stat(path.c_str(), &status)) != 0) {
      const std::string reason = std::strerror(errno);
      throw InputError(fmt::format("cannot read {}: {}", path.string(), reason), advice_on_absent(path.native()));
    }
    const bool is_new = seen_.emplace(status.st_dev, status.st_ino).second;
    if (is_new && S_ISDIR(status.st_mode) && path != "-") return add_folder(path);
    if (is_new) files.push_back({path, partition_of(path)});
    return true;
  }

  bool add_all(std::vector<fs::path> paths) {
    std::erase_if(paths, is_marker);
    std::ranges::sort(paths);
    bool any = false;
    for (const fs::path& path : paths) any = add(path) || any;
    return any;
  }

  std::vector<InputFile> files;

 private:
  bool add_folder(const fs::path& folder) {
    try {
      refuse_table_with_log(folder);
      return add_all({fs::directory_iterator(folder), fs::directory_iterator()});
    } catch (const fs::filesystem_error& error) {
      throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.code().message()));
    }
  }

  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

std::vector<InputFile> list_inputs(const std::vector<std::string>& arguments) {
  if (arguments.empty()) throw InputError("no input is named", "give files, folders, or - for standard input");
  Listing listing;
  for (const std::string& argument : arguments) {
    std::error_code unreadable;
    if (is_glob(argument) && !fs::exists(argument, unreadable)) {
      if (!listing.add_all(expand(argument))) throw InputError(fmt::format("no file matches {}", argument));
    } else if (!listing.add(argument)) {
      throw InputError(fmt::format("the folder {} has no data files", argument),
                       "names that start with . or _ are skipped, unless you name them");
    }
  }
  return std::move(listing.files);
}

}  // namespace scoresweep::detail
