#include "io/formats/byte_stream.hpp"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "io/formats/arrow_status.hpp"
#include "io/formats/reader.hpp"

namespace scoresweep::detail {
namespace {

class AsArrowStream final : public arrow::io::InputStream {
 public:
  explicit AsArrowStream(ByteStream& stream) : stream_(stream) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return stream_.position(); }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    return stream_.read({static_cast<char*>(out), static_cast<std::size_t>(size)});
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    std::string bytes(size, '\0');
    bytes.resize(stream_.read(bytes));
    return arrow::Buffer::FromString(std::move(bytes));
  }

 private:
  ByteStream& stream_;
};

struct Descriptor {
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number); }

  int number;
};

[[noreturn]] void fail_to_read(const std::string& name) {
  throw InputError(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
}

}  // namespace

std::size_t ByteStream::fetch(std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size() && !ended_) {
    const std::size_t size = fetch_(out.subspan(filled));
    ended_ = size == 0;
    filled += size;
  }
  fetched_ += static_cast<std::int64_t>(filled);
  return filled;
}

std::string_view ByteStream::peek(std::size_t size) {
  // In steps, so that a small file does not pay for a large buffer.
  while (ahead_.size() < used_ + size && !ended_) {
    const std::size_t held = ahead_.size();
    ahead_.resize(std::min(used_ + size, 2 * held + (16 << 10)));
    ahead_.resize(held + fetch(std::span(ahead_).subspan(held)));
  }
  return std::string_view(ahead_).substr(used_, size);
}

std::size_t ByteStream::read(std::span<char> out) {
  const std::size_t held = ahead_.copy(out.data(), out.size(), used_);
  used_ += held;
  return held + fetch(out.subspan(held));
}

std::unique_ptr<ByteStream> ByteStream::open(const std::filesystem::path& path, const std::string& name) {
  const int number = path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0) fail_to_read(name);
  return std::make_unique<ByteStream>([file = std::make_shared<Descriptor>(number), name](std::span<char> out) {
    const ssize_t size = TEMP_FAILURE_RETRY(::read(file->number, out.data(), out.size()));
    if (size < 0) fail_to_read(name);
    return static_cast<std::size_t>(size);
  });
}

std::unique_ptr<ByteStream> ByteStream::decompress(std::unique_ptr<ByteStream> stream, const std::string& name) {
  const std::string_view magic = stream->peek(4);
  const bool is_gzip = magic.starts_with("\x1f\x8b");
  const bool is_zstd = magic == "\x28\xb5\x2f\xfd" || magic == "\x50\x2a\x4d\x18";  // pzstd starts with the second
  if (!is_gzip && !is_zstd) return stream;

  const std::string context = fmt::format("{} is cut off or corrupt", name);
  const std::shared_ptr<arrow::util::Codec> codec = check<SystemError>(
      arrow::util::Codec::Create(is_gzip ? arrow::Compression::GZIP : arrow::Compression::ZSTD), name);
  const auto plain =
      check(arrow::io::CompressedInputStream::Make(codec.get(), std::make_shared<AsArrowStream>(*stream)), context);
  auto decompressed = std::make_unique<ByteStream>([codec, plain, context](std::span<char> out) {
    return static_cast<std::size_t>(check(plain->Read(std::ssize(out), out.data()), context));
  });
  decompressed->compressed_ = std::move(stream);
  return decompressed;
}

TextBlock TextBlocks::next(const FindEnd& find_end) {
  constexpr std::size_t kLongestRow = 64 << 20;
  while (!ended_ || !rest_.empty()) {
    const std::size_t wanted = std::max(block_bytes_, rest_.size());  // doubles while a long row does not end
    const auto bytes = std::make_shared_for_overwrite<char[]>(rest_.size() + wanted + TextBlock::kPadding);
    const std::size_t fresh = stream_.read({bytes.get() + rest_.size(), wanted});
    std::size_t size = rest_.copy(bytes.get(), rest_.size()) + fresh;
    ended_ = fresh < wanted;
    if (ended_) bytes[size++] = '\n';
    std::fill_n(bytes.get() + size, TextBlock::kPadding, ' ');

    const std::size_t end = find_end({bytes.get(), size});
    rest_.assign(bytes.get() + end, size - end);
    if (end > 0) return {bytes, {bytes.get(), end}};
    if (ended_) throw BadRow("a quote opens and never closes", "if the file is not cut off: " + std::string(kOnQuotes));
    if (size > kLongestRow)
      throw BadRow("the row is longer than 64 MiB, which is the limit", "look for a quote that never closes");
  }
  return {};
}

}  // namespace scoresweep::detail
