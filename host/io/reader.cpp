#include "io/reader.hpp"

#include <fmt/format.h>

#include <scoresweep/error.hpp>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t kSniffBytes = 4096;

void refuse_other_than_text(std::string_view start, const std::string& name) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw InputError(fmt::format("{} is encoded as UTF-16 or UTF-32", name),
                     "save it as UTF-8 (in a spreadsheet: CSV UTF-8), or convert it with iconv -f UTF-16 -t UTF-8");
  }
  if (start.starts_with("PK\3\4")) {
    throw InputError(fmt::format("{} is a workbook or a zip archive", name),
                     "save the sheet as CSV, or unpack the archive");
  }
  const std::string_view first_line = start.substr(0, start.find_first_of("\r\n"));
  if (first_line.find('\0') != std::string_view::npos || start.starts_with("BZh9")) {
    throw InputError(fmt::format("{} is neither Parquet nor text encoded as UTF-8", name),
                     "inputs are Parquet, CSV, TSV or JSON Lines; text may be compressed with gzip or zstd");
  }
}

/// Whether `text` starts as an object with a key does.
bool starts_object(std::string_view text) {
  text = trim(text);
  return text.starts_with('{') && (trim(text.substr(1)).starts_with('"') || trim(text.substr(1)).starts_with('}'));
}

}  // namespace

std::unique_ptr<Reader> open_reader(const std::filesystem::path& path, const std::string& name,
                                    const ReadOptions& options) {
  const std::filesystem::path lowered = lower_case(path.filename().string());
  const bool named_compressed = lowered.extension() == ".gz" || lowered.extension() == ".zst";
  const std::filesystem::path extension = (named_compressed ? lowered.stem() : lowered).extension();
  const auto is_parquet = [](ByteStream& stream) { return stream.peek(5) == "PAR1\x15"; };

  std::unique_ptr<ByteStream> stream = ByteStream::open(path, name);
  if (named_compressed && stream->peek(2).size() < 2) throw InputError(fmt::format("{} is empty or cut off", name));
  if ((lowered.extension() == ".parquet" || is_parquet(*stream)) && path != "-" && is_regular_file(path)) {
    return read_parquet(path, name, options);
  }
  stream = ByteStream::decompress(std::move(stream), name);
  if (extension == ".parquet" || is_parquet(*stream)) return read_parquet(*stream, name, options);

  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (stream->peek(kByteOrderMark.size()) == kByteOrderMark) stream->skip(kByteOrderMark.size());
  const std::string_view start = trim(stream->peek(kSniffBytes));
  refuse_other_than_text(start, name);
  if (start.starts_with('[') && starts_object(start.substr(1))) {
    throw InputError(fmt::format("{} is a JSON array, not JSON Lines", name),
                     "write one object on each line, as jq -c '.[]' does");
  }
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json" || starts_object(start)) {
    return read_json_lines(std::move(stream), name, options);
  }
  if (start.empty()) throw InputError(fmt::format("{} is empty", name), "even a file without rows has a header");
  return read_csv(std::move(stream), name, options);
}

}  // namespace scoresweep::detail
