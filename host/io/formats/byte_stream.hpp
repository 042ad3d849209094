// Reads a file or pipe, compressed or not: as bytes, or as blocks of whole rows that threads can parse apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace scoresweep::detail {

/// Bytes that are read once, from start to end, as those of a pipe have to be. Throws InputError.
class ByteStream {
 public:
  /// Reads some bytes into the span and says how many; 0 at the end.
  using Fetch = std::function<std::size_t(std::span<char>)>;

  explicit ByteStream(Fetch fetch) : fetch_(std::move(fetch)) {}

  /// The next `size` bytes, or all that are left. They stay unread.
  std::string_view peek(std::size_t size);

  /// Only bytes that `peek` has shown.
  void skip(std::size_t size) { used_ += size; }

  /// Fills `out`, unless the stream ends first.
  std::size_t read(std::span<char> out);

  /// How many bytes have been fetched, of the compressed file if there is one.
  [[nodiscard]] std::int64_t position() const { return compressed_ ? compressed_->position() : fetched_; }

  /// "-" is standard input. `name` is for messages.
  static std::unique_ptr<ByteStream> open(const std::filesystem::path& path, const std::string& name);

  /// The same stream, decompressed if it starts as gzip or zstd does.
  static std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stream, const std::string& name);

 private:
  std::size_t fetch(std::span<char> out);

  std::unique_ptr<ByteStream> compressed_;
  Fetch fetch_;
  std::string ahead_;
  std::size_t used_ = 0;  // of `ahead_`
  std::int64_t fetched_ = 0;
  bool ended_ = false;
};

/// How much of a text file is looked at to find its columns.
constexpr std::size_t kHeadBytes = 1 << 20;

constexpr std::string_view kOnQuotes =
    R"(a value that starts with a quote must be in quotes as a whole, with "" for each quote in it and no backslash)";

/// Whole rows, each with its line end. `kPadding` more bytes may be read after them.
struct TextBlock {
  static constexpr std::size_t kPadding = 64;

  std::shared_ptr<char[]> bytes{};
  std::string_view text{};
};

/// Cuts a stream into blocks that threads can parse apart.
class TextBlocks {
 public:
  /// Where the last whole row of a text ends, or 0. The text starts with a row.
  using FindEnd = std::function<std::size_t(std::span<char>)>;

  TextBlocks(ByteStream& stream, std::size_t block_bytes) : stream_(stream), block_bytes_(block_bytes) {}

  /// Makes blocks larger for many columns, so that each still has enough rows to be worth a batch.
  void widen(std::size_t columns) { block_bytes_ *= std::clamp<std::size_t>(columns / 32, 1, 16); }

  /// A block, the parser's copy of it, and its cells as spans and as numbers.
  [[nodiscard]] std::int64_t part_bytes() const { return 16 * static_cast<std::int64_t>(block_bytes_); }

  /// Without text at the end of the stream. Throws BadRow for a row that never ends.
  TextBlock next(const FindEnd& find_end);

 private:
  ByteStream& stream_;
  std::size_t block_bytes_;
  std::string rest_;  // after the last block's rows
  bool ended_ = false;
};

/// Just past the last line end, or 0.
inline std::size_t after_last_line(std::string_view text) { return text.find_last_of("\r\n") + 1; }

}  // namespace scoresweep::detail
