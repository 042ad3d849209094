#include "ingest/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <scoresweep/error.hpp>

#include "support/spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Each list both whole and split, since a label may hold a comma.
std::set<std::string> spellings(const std::vector<std::string>& lists) {
  std::set<std::string> values;
  for (const std::string& list : lists) {
    const std::vector<std::string_view> parts = split(list, ',');
    for (const std::string_view part : parts) values.insert(label_spelling(part));
    if (parts.size() > 1) values.insert(fold(list));
  }
  return values;
}

std::string yes_and_no_as_digits(const std::string& spelling) {
  return spelling == "yes" ? "1" : spelling == "no" ? "0" : spelling;
}

}  // namespace

std::string label_spelling(std::string_view text) {
  const std::optional<double> number = number_in(text);
  if (number && std::abs(*number) < 0x1p53) return fmt::format("{}", *number + 0.0);  // without the sign of -0
  return fold(text);
}

Labels::Labels(const Selection& selection, FirstRowError& row_errors, bool are_classes)
    : row_errors_(&row_errors),
      are_classes_(are_classes),
      typed_positive_(selection.positive),
      positive_(spellings(selection.positive)),
      negative_(spellings(selection.negative)),
      rest_are_negative_(negative_.erase("*") > 0) {
  for (const std::string& value : positive_) {
    if (negative_.contains(value))
      throw InputError(fmt::format("{} is both --positive and --negative", in_quotes(value)));
    are_numbers_ = are_numbers_ && value.find_first_not_of("0123456789+-.e, ") == std::string::npos;
  }
}

Labels::Meaning Labels::meaning_of(const std::string& spelling) const {
  if (spelling.empty()) return Meaning::missing;
  if (positive_.contains(spelling)) return Meaning::positive;
  if (negative_.contains(spelling)) return Meaning::negative;
  if (are_numbers_ && means_no_number(spelling)) return Meaning::missing;
  if (rest_are_negative_) return Meaning::negative;
  if (!negative_.empty()) return Meaning::unknown;
  if (!positive_.empty()) return Meaning::sole_negative;
  const std::string digits = yes_and_no_as_digits(spelling);
  return digits == "1" ? Meaning::positive : is_one_of(digits, {"0", "-1"}) ? Meaning::sole_negative : Meaning::unknown;
}

bool Labels::is_missing(std::string_view text) const {
  return are_classes_ ? text.empty() : meaning_of(label_spelling(text)) == Meaning::missing;
}

void Labels::find_unlabelled(std::span<const Named> columns, const RowFilter& filter, BatchDictionary& categories,
                             Rows& unlabelled) const {
  unlabelled = filter.rows();
  for (const Named& column : columns) {
    categories.read(filter.batch().columns[column.slot], unlabelled);
    std::vector<std::uint8_t> lacks(categories.size());
    for (int category = 0; category < categories.size(); ++category)
      lacks[category] = is_missing(categories.text(category));
    std::size_t kept = 0;
    for (std::size_t at = 0; at < unlabelled.size(); ++at) {
      unlabelled[kept] = unlabelled[at];
      kept += lacks[categories.codes()[at]];
    }
    unlabelled.resize(kept);
  }
}

bool Labels::are_same(std::string_view a, std::string_view b) const {
  if (are_classes_) return plain_spelling(a) == plain_spelling(b);
  const std::string first = label_spelling(a);
  const std::string second = label_spelling(b);
  return first == second ||
         (yes_and_no_as_digits(first) == yes_and_no_as_digits(second) && meaning_of(first) == meaning_of(second));
}

void Labels::record_positive(const std::string& spelling) {
  const std::scoped_lock lock(mutex_);
  positives_seen_.insert(spelling);
}

void Labels::record_negative(const Named& column, FirstSeen first_seen) {
  if (positive_.empty()) first_seen.spelling = yes_and_no_as_digits(first_seen.spelling);
  const std::scoped_lock lock(mutex_);
  if (!keep_earliest_two(negatives_seen_, std::move(first_seen), &FirstSeen::spelling)) return;
  row_errors_->report({negatives_seen_[1].at,
                       fmt::format("column {} has {} as well as {}, and neither is {}", in_quotes(column.name),
                                   in_quotes(negatives_seen_[1].text), in_quotes(negatives_seen_[0].text),
                                   positive_.empty() ? "positive" : "among --positive"),
                       "list the positive labels with --positive and the negative ones with --negative; --negative '*' "
                       "takes all the rest",
                       column.slot});
}

void Labels::refuse(const Named& column, RowFilter& filter, const BatchDictionary& categories, int category) const {
  constexpr int kMostListed = 6;
  const std::int32_t row = filter.rows()[categories.first(category)];
  const std::string has = "has " + in_quotes(categories.text(category));
  if (!positive_.empty()) {
    return filter.row_error(column, row, has + ", which is in neither --positive nor --negative",
                            "add it to one of them, or leave such rows out with --where");
  }
  std::vector<std::string_view> found;
  for (int other = 0; other < std::min(categories.size(), kMostListed + 1); ++other)
    found.push_back(categories.text(other));
  filter.row_error(column, row, has + ", but labels are 0/1, -1/1, true/false or no/yes",
                   "say which are positive with --positive; the column has " + list_in_quotes(found, kMostListed));
}

void Labels::read(const Named& column, RowFilter& filter, BatchDictionary& categories,
                  std::vector<std::uint8_t>& labels) {
  const Rows& rows = filter.rows();
  categories.read(filter.batch().columns[column.slot], rows);
  std::vector<std::uint8_t> is_positive(categories.size());
  std::vector<std::uint8_t> is_missing(categories.size());
  for (int category = 0; category < categories.size(); ++category) {
    const std::string spelling = label_spelling(categories.text(category));
    const Meaning meaning = meaning_of(spelling);
    if (meaning == Meaning::unknown) {
      refuse(column, filter, categories, category);
      break;
    }
    is_positive[category] = meaning == Meaning::positive;
    is_missing[category] = meaning == Meaning::missing;
    if (meaning == Meaning::positive) record_positive(spelling);
    if (meaning == Meaning::sole_negative) {
      const Position at = filter.batch().at(rows[categories.first(category)]);
      record_negative(column, {at, spelling, std::string(categories.text(category))});
    }
  }
  filter.missing(column, categories, is_missing);

  labels.resize(filter.batch().size);
  const std::int32_t* code = categories.codes().data();
  const std::uint8_t* const label_of = is_positive.data();
  std::uint8_t* const out = labels.data();
  for (const std::int32_t row : rows) out[row] = label_of[*code++];
}

void Labels::add(const Named& column, const Observed& other, std::int64_t first_row) {
  for (const std::string& spelling : other.positives) record_positive(spelling);
  for (FirstSeen first_seen : other.negatives) {
    first_seen.at.row += first_row;
    record_negative(column, std::move(first_seen));
  }
}

std::vector<Note> Labels::notes() const {
  std::vector<Note> notes;
  for (const std::string& list : typed_positive_) {
    if (positives_seen_.contains(fold(list))) continue;
    for (const std::string_view value : split(list, ',')) {
      if (positives_seen_.contains(label_spelling(value))) continue;
      notes.push_back({fmt::format("no row has the --positive label {}", in_quotes(value))});
    }
  }
  return notes;
}

}  // namespace scoresweep::detail
