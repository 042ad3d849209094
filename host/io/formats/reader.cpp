#include "io/formats/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include <scoresweep/error.hpp>

#include "io/formats/byte_stream.hpp"
#include "io/inputs.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// A format that is not read. A binary file is taken for it if it has the first bytes or the extension.
struct ForeignFormat {
  std::string_view magic;
  std::string_view extension;
  std::string_view what;
  std::string_view advice;
};

constexpr std::string_view kLoadArrays = "load it in Python, and pass the arrays to scoresweep.evaluate";
constexpr std::string_view kWriteParquet = "write it as Parquet, or pass the table to scoresweep.evaluate in Python";
constexpr std::string_view kSaveSheet = "save the sheet as CSV, or unpack the archive";
constexpr std::string_view kRecompress = "only gzip and zstd are read: decompress it into a pipe, and name -";

constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"\x93NUMPY", ".npy", "a NumPy array (.npy)", kLoadArrays},
    {"", ".npz", "an archive of NumPy arrays (.npz)", kLoadArrays},
    {"", ".pt", "a PyTorch file", kLoadArrays},
    {"\x89HDF", ".h5", "an HDF5 file", kLoadArrays},
    {"\x80", ".pkl", "a Python pickle", kLoadArrays},
    {"ARROW1", ".feather", "a Feather (Arrow IPC) file", kWriteParquet},
    {"\xff\xff\xff\xff", ".arrow", "an Arrow IPC stream", kWriteParquet},
    {"ORC", ".orc", "an ORC file", kWriteParquet},
    {"Obj\1", ".avro", "an Avro file", kWriteParquet},
    {"SQLite format", ".sqlite", "an SQLite database", kWriteParquet},
    {"PK\3\4", ".xlsx", "a workbook or a zip archive", kSaveSheet},
    {"\xd0\xcf\x11\xe0", ".xls", "a workbook", kSaveSheet},
    {"BZh", ".bz2", "compressed with bzip2", kRecompress},
    {"\3757zXZ", ".xz", "compressed with xz", kRecompress},
    {"\4\x22\x4d\x18", ".lz4", "compressed with LZ4", kRecompress},
    {"\xff\6", ".snappy", "compressed with Snappy", kRecompress},
});

/// Throws the InputError that names the format and how to convert it, unless a file that begins with `start` is text.
void refuse_other_than_text(std::string_view start, const std::filesystem::path& extension, const std::string& name) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw InputError(fmt::format("{} is encoded as UTF-16 or UTF-32", name),
                     "save it as UTF-8 (in a spreadsheet: CSV UTF-8), or convert it with iconv -f UTF-16 -t UTF-8");
  }
  // A header may start as a format does, as ORCID would.
  const bool is_binary = std::ranges::any_of(start, [](unsigned char byte) { return byte < '\t'; });
  for (const ForeignFormat& format : kForeignFormats) {
    if (is_binary && (extension == format.extension || (!format.magic.empty() && start.starts_with(format.magic)))) {
      throw InputError(fmt::format("{} is {}", name, format.what), std::string(format.advice));
    }
  }
  if (start.substr(0, start.find_first_of("\r\n")).find('\0') != std::string_view::npos) {
    throw InputError(fmt::format("{} is neither Parquet nor text encoded as UTF-8", name),
                     "inputs are Parquet, CSV, TSV or JSON Lines; text may be compressed with gzip or zstd");
  }
}

constexpr std::size_t kSniffBytes = 4096;

/// Whether `text` starts as an object with a key does.
bool starts_object(std::string_view text) {
  text = trim(text);
  return text.starts_with('{') && (trim(text.substr(1)).starts_with('"') || trim(text.substr(1)).starts_with('}'));
}

}  // namespace

std::unique_ptr<Reader> open_reader(const std::filesystem::path& path, const std::string& name,
                                    const ReadOptions& options) {
  const std::filesystem::path lowered = lower_case(path.filename().string());
  const std::filesystem::path extension = uncompressed(lowered).extension();
  const auto is_parquet = [](ByteStream& stream) { return stream.peek(5) == "PAR1\x15"; };

  std::unique_ptr<ByteStream> stream = ByteStream::open(path, name);
  if (is_named_compressed(path) && stream->peek(2).size() < 2)
    throw InputError(fmt::format("{} is empty or cut off", name));
  if ((lowered.extension() == ".parquet" || is_parquet(*stream)) && path != "-" && is_regular_file(path)) {
    return read_parquet(path, name, options);
  }
  stream = ByteStream::decompress(std::move(stream), name);
  if (extension == ".parquet" || is_parquet(*stream)) return read_parquet(*stream, name, options);

  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  while (stream->peek(kByteOrderMark.size()) == kByteOrderMark) stream->skip(kByteOrderMark.size());
  const std::string_view start = trim(stream->peek(kSniffBytes));
  refuse_other_than_text(start, extension, name);
  if (start.starts_with('[') && starts_object(start.substr(1))) {
    throw InputError(fmt::format("{} is a JSON array, not JSON Lines", name),
                     "write one object on each line, as jq -c '.[]' does");
  }
  // Blank text is JSON Lines without a line, which unlike CSV need no header.
  const bool is_json = extension == ".jsonl" || extension == ".ndjson" || extension == ".json" || starts_object(start);
  if (is_json || (start.empty() && trim(stream->peek(kHeadBytes)).empty())) {
    return read_json_lines(std::move(stream), name, options);
  }
  return read_csv(std::move(stream), name, options);
}

}  // namespace scoresweep::detail
