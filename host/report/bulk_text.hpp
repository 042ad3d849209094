// What JSON and CSV share: numbers in full, and millions of rows turned into text on every thread.
#pragma once

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "support/workers.hpp"

namespace scoresweep::detail {

using Text = fmt::memory_buffer;
using Sink = std::function<void(std::string_view bytes)>;

inline void append(Text& text, std::string_view more) { text.append(more); }

inline void append_number(Text& text, std::int64_t number) {
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), number);
}

/// The shortest decimal that reads back the same; "inf" or "-inf" for an infinity.
inline void append_number(Text& text, double number) {
  const bool whole = std::abs(number) < 0x1p53 && static_cast<double>(static_cast<std::int64_t>(number)) == number;
  if (whole) {
    append_number(text, static_cast<std::int64_t>(number));
  } else {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), number);
  }
}

/// Sends text to a sink in order, holding only a few blocks of it at a time.
class TextStream {
 public:
  TextStream(Sink sink, Workers& workers) : sink_(std::move(sink)), workers_(workers) {}

  void write(std::string_view text) { sink_(text); }

  /// `append_row` is called for each row below `count`, from several threads at once.
  void write_rows(std::int64_t count, const std::function<void(Text& text, std::int64_t row)>& append_row);

 private:
  struct alignas(64) Block {  // threads must not share a cache line
    Text text;
  };

  Sink sink_;
  Workers& workers_;
  std::vector<Block> blocks_;
};

}  // namespace scoresweep::detail
