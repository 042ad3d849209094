#include "ingest/lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include <scoresweep/classes.hpp>

#include "metrics/values.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Where a row's item is among the items of Arrow's lists, or -1.
std::int64_t locate(const Cells& lists, std::int64_t row, int position) {
  if (lists.is_null(row)) return -1;
  const Cells::Span span = lists.items_of(row);
  return position < span.size && !lists.items->is_null(span.first + position) ? span.first + position : -1;
}

/// Floats keep their type, as scores must.
Cells float_items(const Cells& lists, int position) {
  const Cells& items = *lists.items;
  const auto bytes = std::make_shared<std::vector<char>>(lists.size * items.width, '\xff');  // NaN at every width
  for (std::int64_t row = 0; row < lists.size; ++row) {
    const std::int64_t item = locate(lists, row, position);
    if (item >= 0) std::memcpy(&(*bytes)[row * items.width], items.as<char>() + item * items.width, items.width);
  }
  return {.kind = items.kind,
          .width = items.width,
          .size = lists.size,
          .values = bytes->data(),
          .storage = bytes,
          .is_bfloat16 = items.is_bfloat16};
}

/// Appends nothing if there is no such item.
void append_item(const Cells& lists, std::int64_t row, int position, std::vector<std::string_view>& scratch,
                 std::string& list, std::string& out) {
  if (lists.items) {
    if (const std::int64_t item = locate(lists, row, position); item >= 0) append_text(*lists.items, item, out);
    return;
  }
  list.clear();
  scratch.clear();
  append_text(lists, row, list);
  if (!append_items(list, scratch) || position >= std::ssize(scratch)) return;
  std::string_view item = trim(scratch[position]);
  if (item.size() > 1 && item.front() == item.back() && is_one_of(item.substr(0, 1), {"\"", "'"})) {
    out += item.substr(1, item.size() - 2);
  } else if (item != "null") {
    out += item;
  }
}

Cells text_items(const Cells& lists, int position) {
  struct Texts {
    std::string bytes;
    std::vector<std::int64_t> ends{0};
    const void* buffer = nullptr;
  };
  const auto texts = std::make_shared<Texts>();
  std::vector<std::string_view> scratch;
  std::string list;
  for (std::int64_t row = 0; row < lists.size; ++row) {
    append_item(lists, row, position, scratch, list, texts->bytes);
    texts->ends.push_back(std::ssize(texts->bytes));
  }
  texts->buffer = texts->bytes.data();
  return {.kind = Cells::Kind::text,
          .width = sizeof(std::int64_t),
          .size = lists.size,
          .values = texts->ends.data(),
          .buffers = &texts->buffer,
          .storage = texts};
}

/// Sets the spans of the filter's rows, and returns the cells that they refer to. A missing list is empty.
Cells find_items(const Named& column, RowFilter& filter, ScoreLists::Scratch& scratch) {
  const Cells& cells = filter.batch().columns[column.slot];
  scratch.spans.assign(filter.batch().size, {});
  scratch.texts.clear();
  for (const std::int32_t row : filter.rows()) {
    if (cells.is_null(row)) continue;
    if (cells.items) {
      scratch.spans[row] = cells.items_of(row);
      continue;
    }
    const bool plain = cells.is_text() && !cells.dictionary;
    const std::string_view text = plain ? with_texts(cells, [row](auto text) { return text(row); }) : "";
    const std::int64_t first = std::ssize(scratch.texts);
    if (!append_items(text, scratch.texts) && !means_no_number(text_at(cells, row))) {
      filter.row_error(column, row,
                       fmt::format("has {}, which is not a list of scores", in_quotes(text_at(cells, row))),
                       "name a column for each class, as in --score 'p_*'; for one score a row, use scoresweep eval");
      break;
    }
    scratch.spans[row] = {first, std::ssize(scratch.texts) - first};
  }
  return cells.items ? *cells.items : Cells::of(scratch.texts);
}

/// Returns whether the rows after this one still matter.
bool check_items(const Named& column, RowFilter& filter, std::int32_t row, const Cells& items, const Column& numbers,
                 Cells::Span span) {
  if (span.size == 0) return filter.drop_or_report(column, row);
  if (!needs_a_look(items, numbers.rows(span.first, span.size))) return true;
  for (std::int64_t item = span.first; item < span.first + span.size; ++item) {
    const std::string text = text_at(items, item);
    const double number = value_at(numbers, item);
    if (is_rounded_integer(items, item, number)) {
      filter.row_error(column, row, fmt::format("has {} in its list, {}", text, kRounded), std::string(kOnRounded));
      return false;
    }
    if (!std::isnan(number) || means_no_number(text)) continue;
    filter.row_error(column, row, fmt::format("has {} in its list, which is not a number", in_quotes(text)));
    return false;
  }
  return !has_nan(numbers.rows(span.first, span.size)) || filter.drop_or_report(column, row);
}

}  // namespace

// Python and JSON put commas between the items, and NumPy spaces.
bool append_items(std::string_view list, std::vector<std::string_view>& items) {
  list = trim(list);
  if (!list.starts_with('[') || !list.ends_with(']')) return false;
  const bool commas = list.find(',') != std::string_view::npos;
  for (list = trim(list.substr(1, list.size() - 2)); !list.empty();) {
    const std::size_t end = std::min(commas ? list.find(',') : list.find_first_of(" \t\r\n"), list.size());
    items.push_back(list.substr(0, end));
    list = trim(list.substr(std::min(end + 1, list.size())));
  }
  return true;
}

void take_items(std::span<const Wanted> wanted, CellBatch& batch) {
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    const std::optional<int> position = wanted[slot].item;
    if (!position) continue;
    Cells& cells = batch.columns[slot];
    const bool of_floats = cells.items && cells.items->kind == Cells::Kind::floating;
    cells = of_floats ? float_items(cells, *position) : text_items(cells, *position);
  }
}

bool ScoreLists::accept(const Named& column, FirstSeen first_seen) {
  const std::scoped_lock lock(mutex_);
  if (width_ == 0) width_ = first_seen.length;
  if (keep_earliest_two(first_seen_, first_seen, &FirstSeen::length)) {
    row_errors_.report({first_seen_[1].at,
                        fmt::format("column {} has a list of {}, but earlier lists have {}", in_quotes(column.name),
                                    first_seen_[1].length, first_seen_[0].length),
                        "every list needs a score for each class", column.slot});
  }
  return first_seen.length == width_;
}

std::vector<Column> ScoreLists::read(const Named& column, RowFilter& filter, Scratch& scratch) {
  const Cells items = find_items(column, filter, scratch);
  const Column numbers = items.size > 0 ? scratch.numbers.read(items) : Column{};
  std::int64_t width = 0;
  bool usable = true;
  for (const std::int32_t row : filter.rows()) {
    const Cells::Span span = scratch.spans[row];
    if (span.size > 0 && span.size != width) {
      usable = accept(column, {filter.batch().at(row), span.size}) && usable;
      width = span.size;
    }
    if (!check_items(column, filter, row, items, numbers, span)) return {};
  }
  if (width == 0 || !usable) return {};

  const std::int64_t size = size_of(numbers.type);
  scratch.matrix.assign(filter.batch().size * width * size, '\xff');  // NaN at every size
  for (const std::int32_t row : filter.rows()) {
    const Cells::Span span = scratch.spans[row];
    std::memcpy(&scratch.matrix[row * width * size], numbers.rows(span.first, span.size).data, span.size * size);
  }
  return matrix_columns({scratch.matrix.data(), numbers.type, filter.batch().size, width}, width);
}

}  // namespace scoresweep::detail
