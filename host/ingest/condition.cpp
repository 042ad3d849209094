#include "ingest/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <scoresweep/error.hpp>

#include "driver/score_order.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Where the comparison starts. A column's name may itself hold one of the signs.
std::size_t find_sign(std::string_view typed, const Columns& columns) {
  std::size_t first = std::string_view::npos;
  for (std::size_t at = 1; at < typed.size(); ++at) {
    if (std::string_view("<>=").find(typed[at]) == std::string_view::npos && typed.substr(at, 2) != "!=") continue;
    if (columns.find(trim(typed.substr(0, at)))) return at;
    first = std::min(first, at);
  }
  return first;
}

/// One spelling for what writers spell in several ways. Other text stays as typed, so 007 is not 7.
std::string spelling(std::string_view text) {
  text = trim(text);
  const std::string lowered = lower_case(text);
  if (lowered == "true" || lowered == "false") return lowered == "true" ? "1" : "0";
  if (lowered == "null") return "";
  const std::size_t point = text.find_last_not_of('0');
  if (point > 0 && point < text.size() && text[point] == '.' && parse_number(text)) text = text.substr(0, point);
  return std::string(text);
}

/// Text as it is ordered. A date, or a date and time in ISO 8601, is filled up to 2027-01-02 00:00:00.
std::string sort_key(std::string_view text) {
  constexpr std::string_view kMidnight = "0000-00-00 00:00:00";
  std::string key(text);
  if (key.size() < 10 || key[4] != '-' || key[7] != '-') return key;
  if (key.ends_with('Z')) key.pop_back();
  if (key.size() > 10 && key[10] == 'T') key[10] = ' ';
  return key.append(kMidnight.substr(std::min(key.size(), kMidnight.size())));
}

/// A typed number as a column of this type would hold it.
double as_stored(double number, const Cells& cells) {
  if (cells.dictionary) return as_stored(number, *cells.dictionary);
  return cells.kind == Cells::Kind::floating ? ScoreOrder{cells.floats().type}.rounded(number) : number;
}

/// Tells apart whole numbers that are the same as doubles, such as times in nanoseconds.
std::partial_ordering compare_whole(std::string_view a, std::string_view b) {
  const auto whole = [](std::string_view text) {
    return text.find_first_not_of("0123456789", text.starts_with('-')) == std::string_view::npos;
  };
  if (!whole(a) || !whole(b) || a.size() != b.size()) return std::partial_ordering::equivalent;
  return a.starts_with('-') ? b <=> a : a <=> b;
}

}  // namespace

Condition::Condition(std::string_view typed, Columns& columns) : typed_(typed) {
  const std::size_t at = find_sign(typed, columns);
  if (at == std::string_view::npos) {
    throw InputError(fmt::format("--where {} is not a comparison", in_quotes(typed)),
                     "write it as country=KR,US or, in quotes, as 'age>=18'; the signs are = != < <= > >=");
  }
  const std::string_view sign = typed.substr(at, typed.substr(at + 1).starts_with('=') ? 2 : 1);
  below_ = sign[0] == '<' || sign[0] == '!';
  above_ = sign[0] == '>' || sign[0] == '!';
  equal_ = sign.ends_with('=') && sign[0] != '!';
  value_ = trim(typed.substr(at + sign.size()));
  column_ = columns.one(trim(typed.substr(0, at)), "where", below_ == above_);
  if (below_ != above_ && value_.empty()) throw InputError(fmt::format("--where {} lacks a value", in_quotes(typed)));

  std::vector<std::string_view> values = split(value_, ',');
  values.push_back(value_);  // which may be one value with a comma in it
  for (const std::string_view value : values) {
    listed_.push_back(spelling(value));
    if (const auto number = parse_number(value)) listed_numbers_.push_back(*number);
  }
  std::ranges::sort(listed_);
}

bool Condition::accepts(std::partial_ordering order) const {
  return (order < 0 && below_) || (order == 0 && equal_) || (order > 0 && above_);
}

bool Condition::is_listed(std::string_view text, const Cells& cells) const {
  if (std::ranges::binary_search(listed_, spelling(text))) return true;
  if (cells.kind != Cells::Kind::floating && cells.kind != Cells::Kind::decimal) return false;
  const std::optional<double> number = parse_number(text);
  return number && std::ranges::any_of(listed_numbers_, [&](double listed) {
           return as_stored(listed, cells) == as_stored(*number, cells);
         });
}

void Condition::refuse(const CellBatch& batch, std::int32_t row, FirstFault& faults, std::string_view cell_is,
                       std::string_view value_is) const {
  const std::string text = text_at(batch.columns[column_.slot], row);
  faults.report({batch.at(row),
                 fmt::format("column {} has {}, which is {}", in_quotes(column_.name), in_quotes(text), cell_is),
                 fmt::format("--where {} compares it with {}", in_quotes(typed_), value_is), column_.slot});
}

void Condition::narrow_by_number(const CellBatch& batch, Rows& rows, Numbers& numbers, FirstFault& faults,
                                 double bound) const {
  const Cells& cells = batch.columns[column_.slot];
  const bool may_be_inexact = std::abs(bound) >= 0x1p53 && cells.kind != Cells::Kind::floating;
  bool reported = false;
  std::size_t kept = 0;
  with_reader(numbers.read(cells), [&](auto number_at) {
    for (const std::int32_t row : rows) {
      const auto number = static_cast<double>(number_at(row));
      // No branch depends on the comparison, which no processor could predict.
      bool passes = (below_ & (number < bound)) | (equal_ & (number == bound)) | (above_ & (number > bound));
      if (may_be_inexact && number == bound) passes = accepts(compare_whole(text_at(cells, row), value_));
      if (std::isnan(number) && !reported && !means_no_number(text_at(cells, row))) {
        reported = true;
        refuse(batch, row, faults, "not a number", "a number");
      }
      rows[kept] = row;
      kept += passes ? 1 : 0;
    }
  });
  rows.resize(kept);
}

void Condition::narrow(const CellBatch& batch, Rows& rows, Categories& categories, Numbers& numbers,
                       FirstFault& faults) const {
  const Cells& cells = batch.columns[column_.slot];
  const bool ordered = below_ != above_;
  if (const auto number = parse_number(value_); ordered && number) {
    return narrow_by_number(batch, rows, numbers, faults, as_stored(*number, cells));
  }
  const std::string bound = sort_key(value_);
  categories.read(cells, rows);
  std::vector<std::uint8_t> passes(categories.size());
  for (int category = 0; category < categories.size(); ++category) {
    const std::string_view text = categories.text(category);
    passes[category] = ordered ? !text.empty() && accepts(sort_key(text) <=> bound) : is_listed(text, cells) == equal_;
    if (ordered && parse_number(text) && !means_no_number(text)) {
      refuse(batch, rows[categories.first(category)], faults, "a number", "text");
      break;
    }
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    rows[kept] = rows[at];
    kept += passes[categories.codes()[at]];
  }
  rows.resize(kept);
}

}  // namespace scoresweep::detail
