#include "ingest/cells.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <iterator>

#include "metrics/values.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

std::int64_t integer_at(const Cells& cells, std::int64_t row) {
  return with_integers(cells, [row](const auto* values) { return static_cast<std::int64_t>(values[row]); });
}

template <class Float>
void append_float(Float number, std::string& out) {
  // Whole numbers read as integers, since a column of ids turns into floats wherever one of them is missing.
  if (std::abs(number) < 0x1p63 && number == std::trunc(number)) {
    out += fmt::format_int(static_cast<std::int64_t>(number)).c_str();
  } else if (!std::isnan(number)) {
    fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}"), number);
  }
}

void append_decimal(const Cells& cells, std::int64_t row, std::string& out) {
  std::array<std::uint32_t, 8> storage{};
  const std::span limbs(storage.data(), cells.width / 4);
  std::memcpy(limbs.data(), cells.as<char>() + row * cells.width, cells.width);
  if (limbs.back() >> 31 != 0) {
    out += '-';
    bool carry = true;
    for (std::uint32_t& limb : limbs) {
      limb = ~limb + carry;
      carry = carry && limb == 0;
    }
  }
  std::string digits(std::max(-cells.scale, 0), '0');  // the lowest first
  while (std::ssize(digits) <= cells.scale || std::ranges::any_of(limbs, std::identity())) {
    std::uint64_t rest = 0;
    for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
      rest = rest << 32 | *limb;
      *limb = rest / 10;
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  if (cells.scale > 0) digits.insert(cells.scale, 1, '.');
  out.append(digits.rbegin(), digits.rend());
}

/// Hexadecimal, and with a UUID's dashes at a UUID's width.
void append_bytes(std::span<const std::uint8_t> bytes, std::string& out) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes.size() == 16 && at >= 4 && at <= 10 && at % 2 == 0) out += '-';
    fmt::format_to(std::back_inserter(out), FMT_COMPILE("{:02x}"), bytes[at]);
  }
}

void append_list(const Cells& items, Cells::Span span, std::string& out) {
  out += '[';
  for (std::int64_t item = span.first; item < span.first + span.size; ++item) {
    const std::size_t before = out.append(item == span.first ? "" : ",").size();
    append_text(items, item, out);
    if (out.size() == before) out += "null";
  }
  out += ']';
}

}  // namespace

Cells::Span Cells::items_of(std::int64_t row) const {
  if (width == 0) return {row * scale, scale};
  return {integer_at(*this, row) - integer_at(*this, 0), integer_at(*this, row + 1) - integer_at(*this, row)};
}

void append_text(const Cells& cells, std::int64_t row, std::string& out) {
  using Kind = Cells::Kind;
  if (cells.is_null(row)) return;
  if (cells.dictionary) return append_text(*cells.dictionary, integer_at(cells, row), out);
  switch (cells.kind) {
    case Kind::boolean: out += cells.is_true(row) ? "true" : "false"; break;
    case Kind::signed_integer:
    case Kind::unsigned_integer:
      with_integers(cells, [&](const auto* values) {
        const fmt::format_int digits(+values[row]);
        out.append(digits.data(), digits.size());
      });
      break;
    case Kind::floating:
      if (cells.width == 8) return append_float(cells.as<double>()[row], out);
      return append_float(value_at<float>(cells.floats(), row), out);
    case Kind::list: return append_list(*cells.items, cells.items_of(row), out);
    case Kind::decimal: return append_decimal(cells, row, out);
    case Kind::date: return append_date(integer_at(cells, row), cells.width == 8 ? 86'400'000 : 1, out);
    case Kind::timestamp: return append_timestamp(integer_at(cells, row), cells.scale, out);
    case Kind::period: return append_period(integer_at(cells, row), cells.scale, out);
    case Kind::bytes:
      return append_bytes({cells.as<std::uint8_t>() + row * cells.width, static_cast<std::size_t>(cells.width)}, out);
    default: out += with_texts(cells, [row](auto text) { return text(row); });
  }
}

bool is_blank(const Cells& cells, std::int64_t row) {
  if (cells.is_null(row)) return true;
  if (cells.dictionary) return is_blank(*cells.dictionary, integer_at(cells, row));
  if (cells.is_text()) return with_texts(cells, [row](auto text) { return text(row).empty(); });
  return cells.kind == Cells::Kind::floating && std::isnan(value_at(cells.floats(), row));
}

std::string text_at(const Cells& cells, std::int64_t row) {
  std::string text;
  append_text(cells, row, text);
  return text;
}

}  // namespace scoresweep::detail
