#include "report/flat_slices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/curves.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

bool is_number(std::string_view text) { return parse_number(text).has_value(); }

bool is_open_range(std::string_view text) {
  return (text.starts_with('<') && is_number(text.substr(1))) || (text.starts_with(">=") && is_number(text.substr(2)));
}

std::string spelled(const Slice& slice, bool for_people) {
  std::string label;
  for (const auto& [column, value] : slice) {
    const std::string text = value.value_or("(empty)");
    label +=
        fmt::format("{}{}{}{}", label.empty() ? "" : ", ", column, for_people && is_open_range(text) ? "" : "=", text);
  }
  return label;
}

}  // namespace

std::string slice_label(const Slice& slice) { return spelled(slice, false); }

std::string slice_name(const Slice& slice) { return slice.empty() ? "all rows" : spelled(slice, true); }

FlatSlices::FlatSlices(std::vector<std::string> names, std::span<const std::string_view> other_titles)
    : names_(std::move(names)) {
  for (std::string title : names_) {
    while (std::ranges::count(other_titles, title) + std::ranges::count(titles_, title) > 0) title.insert(0, "slice_");
    titles_.push_back(std::move(title));
  }
}

FlatSlices FlatSlices::of(const Table& table) {
  std::vector<std::string> names;
  for (std::int64_t row = 0, rows = table.has("slice") ? table.size() : 0; row < rows; ++row) {
    add_slice_columns(names, table.slice(row));
  }
  std::vector<std::string_view> titles;
  for (const Table::Field& field : table.fields()) titles.push_back(field.name);
  return {std::move(names), titles};
}

std::vector<std::optional<std::string_view>> FlatSlices::cells(const Slice& slice) const {
  std::vector<std::optional<std::string_view>> cells(names_.size());
  for (const auto& [column, value] : slice) cells.at(std::ranges::find(names_, column) - names_.begin()) = value;
  return cells;
}

bool is_in_series(const Slice& slice) {
  const std::optional<std::string>& value = slice.size() == 1 ? slice.front().second : std::nullopt;
  if (!value) return false;
  const std::string_view text = *value;
  const std::size_t dots = text.find("..");
  const bool is_date =
      text.size() >= 7 && text[4] == '-' && is_number(text.substr(0, 4)) && is_number(text.substr(5, 2));
  return is_date || is_open_range(text) ||
         (dots != std::string_view::npos && is_number(text.substr(0, dots)) && is_number(text.substr(dots + 2))) ||
         (is_number(text) && is_one_of(slice.front().first, {"hour", "day", "week", "month", "year"}));
}

}  // namespace scoresweep::detail
