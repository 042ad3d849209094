#include "ingest/arrow_cells.hpp"

#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "support/text.hpp"
#include "support/times.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Cells::Kind;

bool is_struct(const ArrowSchema& schema) { return std::string_view(schema.format) == "+s"; }

/// Cells without data, for a format string of the C data interface.
std::optional<Cells> layout_of(std::string_view format) {
  const auto layout = [](Kind kind, std::size_t width, int scale = 0) {
    return Cells{.kind = kind, .width = static_cast<int>(width), .scale = scale};
  };
  const auto number = [](std::string_view digits) { return static_cast<int>(parse_number(digits).value_or(0)); };
  const auto among = [format](std::string_view letters) {
    return format.size() == 1 ? letters.find(format) : std::string_view::npos;
  };
  if (const auto at = among("csil"); at < 4) return layout(Kind::signed_integer, 1U << at);
  if (const auto at = among("CSIL"); at < 4) return layout(Kind::unsigned_integer, 1U << at);
  if (const auto at = among("efg"); at < 3) return layout(Kind::floating, 2U << at);
  if (const auto at = among("uzUZ"); at < 4) return layout(Kind::text, at < 2 ? 4 : 8);
  if (format == "n") return layout(Kind::constant, 0);
  if (format == "b") return layout(Kind::boolean, 0);
  if (format == "vu" || format == "vz") return layout(Kind::text_views, 16);
  if (format == "tdD" || format == "tdm") return layout(Kind::date, format == "tdD" ? 4 : 8);
  if (format.starts_with("ts")) {
    return layout(Kind::timestamp, 8, 3 * static_cast<int>(std::string_view("smun").find(format[2])));
  }
  if (format.starts_with("w:")) return layout(Kind::bytes, number(format.substr(2)));
  if (format.starts_with("d:")) {
    const auto parts = split(format.substr(2), ',');  // precision, scale and perhaps bits
    return layout(Kind::decimal, parts.size() > 2 ? number(parts[2]) / 8 : 16, number(parts[1]));
  }
  return std::nullopt;
}

/// The value under a key of a field's metadata, or empty. Counts and lengths there take four bytes each.
std::string_view metadata_of(const ArrowSchema& schema, std::string_view key) {
  const char* next = schema.metadata;
  const auto take_size = [&next] {
    std::int32_t size = 0;
    std::memcpy(&size, std::exchange(next, next + sizeof size), sizeof size);
    return size;
  };
  const auto take_text = [&] {
    const std::int32_t size = take_size();
    return std::string_view(std::exchange(next, next + size), size);
  };
  for (std::int32_t pairs = next == nullptr ? 0 : take_size(); pairs > 0; --pairs) {
    const bool found = take_text() == key;
    if (const std::string_view value = take_text(); found) return value;
  }
  return {};
}

/// The same for a field. Most extension types mean what their storage does, but these two are stored as integers.
std::optional<Cells> layout_of(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  const std::string_view extension = metadata_of(schema, "ARROW:extension:name");
  if (extension == "arrow.bool8" && format == "c") return Cells{.kind = Kind::boolean, .width = 1};
  if (extension != "pandas.period" || format != "l") return layout_of(format);
  const auto parts = split(metadata_of(schema, "ARROW:extension:metadata"), '"');  // {"freq": "M"}
  const std::optional<int> unit = parts.size() > 3 ? period_unit(parts[3]) : std::nullopt;
  return unit ? std::optional(Cells{.kind = Kind::period, .width = 8, .scale = *unit}) : std::nullopt;
}

/// The same, for a list of such cells.
std::optional<Cells> list_layout_of(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  const bool fixed = format.starts_with("+w:");
  if ((format != "+l" && format != "+L" && !fixed) || !layout_of(*schema.children[0])) return std::nullopt;
  if (!fixed) return Cells{.kind = Kind::list, .width = format == "+l" ? 4 : 8};
  return Cells{.kind = Kind::list, .scale = static_cast<int>(parse_number(format.substr(3)).value_or(0))};
}

void add_fields(const ArrowSchema& parent, const std::string& prefix, Header& header) {
  for (const ArrowSchema* field : std::span(parent.children, parent.n_children)) {
    const std::string name = prefix + (field->name != nullptr ? field->name : "");
    if (is_struct(*field)) {
      add_fields(*field, name + '.', header);
    } else {
      header.fields.push_back({
          .name = name,
          .origin = prefix.empty() ? Field::Origin::top : Field::Origin::nested,
          .readable = layout_of(field->dictionary != nullptr ? *field->dictionary : *field).has_value(),
          .is_list = list_layout_of(*field).has_value(),
      });
    }
  }
}

/// `size` rows from row `first` of the buffers. Of a struct or a map, only the validity.
Cells view(const ArrowSchema& schema, const ArrowArray& array, std::int64_t first, std::int64_t size) {
  static constexpr std::string_view kMissing;
  Cells cells = list_layout_of(schema).value_or(layout_of(schema).value_or(Cells{}));
  cells.size = size;
  cells.first_bit = first;
  if (array.n_buffers > 0 && array.null_count != 0) cells.validity = static_cast<const std::uint8_t*>(array.buffers[0]);
  if (cells.kind == Kind::constant) {
    cells.values = &kMissing;
    return cells;
  }
  if (array.n_buffers > 1) cells.values = static_cast<const char*>(array.buffers[1]) + first * cells.width;
  if (cells.kind == Kind::list) {
    const auto start_of = [&](std::int64_t row) -> std::int64_t {
      if (cells.width == 0 || size == 0) return (first + row) * cells.scale;
      return with_integers(cells, [row](const auto* offsets) { return static_cast<std::int64_t>(offsets[row]); });
    };
    const ArrowArray& items = *array.children[0];
    cells.items = std::make_shared<Cells>(
        view(*schema.children[0], items, items.offset + start_of(0), start_of(size) - start_of(0)));
    return cells;
  }
  cells.buffers = array.buffers + 2;
  if (const ArrowArray* values = array.dictionary) {
    cells.dictionary = std::make_shared<Cells>(view(*schema.dictionary, *values, values->offset, values->length));
  }
  return cells;
}

}  // namespace

Header header_of(const ArrowSchema& schema) {
  Header header;
  add_fields(schema, "", header);
  return header;
}

ArrowCells::ArrowCells(const ArrowSchema& schema, const ArrowArray& batch) {
  add(schema, batch, batch.offset, {.size = batch.length});
}

void ArrowCells::add(const ArrowSchema& schema, const ArrowArray& array, std::int64_t first, const Cells& parent) {
  Cells cells = view(schema, array, first, parent.size);
  if (parent.validity != nullptr) {
    std::vector<std::uint8_t>& bits = bitmaps_.emplace_back((first + cells.size + 7) / 8);
    for (std::int64_t row = 0; row < cells.size; ++row) {
      if (!parent.is_null(row) && !cells.is_null(row)) bits[(first + row) / 8] |= 1 << (first + row) % 8;
    }
    cells.validity = bits.data();
  }
  if (!is_struct(schema)) return columns_.push_back(std::move(cells));
  for (std::int64_t child = 0; child < schema.n_children; ++child) {
    add(*schema.children[child], *array.children[child], first + array.children[child]->offset, cells);
  }
}

}  // namespace scoresweep::detail
