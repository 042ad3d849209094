#include "ingest/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include <scoresweep/error.hpp>

namespace scoresweep::detail {
namespace {

std::vector<Named> without_repeats(std::vector<Named> columns) {
  std::set<int> slots;
  std::erase_if(columns, [&](const Named& column) { return !slots.insert(column.slot).second; });
  return columns;
}

Columns columns_named(const std::vector<std::string>& names, std::string input) {
  Header header;
  for (const std::string& name : names) header.fields.push_back({name});
  return {std::move(header), std::move(input)};
}

/// `own` in the order of `model`. A glob can find other columns in one input than in another.
std::vector<Named> reorder(const std::vector<Named>& own, const std::string& own_input, const std::vector<Named>& model,
                           const std::string& model_input) {
  const auto lacks = [](const std::string& input, const Named& column, const std::string& other) {
    return InputError(fmt::format("{} has no column {}, which {} has", input, in_quotes(column.name), other),
                      "name the columns that all the inputs have, or put the inputs side by side with --join");
  };
  std::vector<std::string> names;
  names.reserve(own.size());
  for (const Named& column : own) names.push_back(column.name);
  const Columns found = columns_named(names, own_input);
  std::vector<Named> ordered;
  std::vector<bool> taken(own.size());
  for (const Named& column : model) {
    const std::optional<int> at = found.find(column.name);
    if (!at || taken[*at]) throw lacks(own_input, column, model_input);
    taken[*at] = true;
    ordered.push_back({column.name, own[*at].slot});
  }
  const auto extra = std::find(taken.begin(), taken.end(), false);
  if (extra != taken.end()) throw lacks(model_input, own[extra - taken.begin()], own_input);
  return ordered;
}

}  // namespace

void add_crossing_of_all(SliceColumns& by) {
  if (by.size() < 2) return;
  std::vector<Named> all;
  for (const auto& crossed : by) all.insert(all.end(), crossed.begin(), crossed.end());
  by.push_back(without_repeats(std::move(all)));
}

SliceColumns bind_slices(const Selection& selection, Columns& columns) {
  SliceColumns by;
  std::set<std::set<int>> crossings;
  for (const std::string& typed : selection.by) {
    std::vector<Named> crossed = without_repeats(columns.many(typed, "by", true));
    std::set<int> slots;
    for (const Named& column : crossed) slots.insert(column.slot);
    if (crossings.insert(slots).second) by.push_back(std::move(crossed));
  }
  if (selection.cross_all_slices) add_crossing_of_all(by);
  return by;
}

Binding::Binding(const Selection& selection, Columns available) : columns(std::move(available)) {
  if (!selection.label.empty() && !selection.classes) label = columns.one(selection.label, "label", true);
  if (!selection.counts.empty()) {
    counts = without_repeats(columns.many(selection.counts, "counts", false));
    if (counts.size() != 2 || (is_glob(selection.counts) && selection.counts.find(',') == std::string::npos)) {
      throw InputError("--counts takes two columns", "positives and then negatives, as in --counts clicks,skips");
    }
  }
  if (!selection.weight.empty()) weight = columns.one(selection.weight, "weight", false);
  if (!selection.group.empty()) group = columns.one(selection.group, "group", true);
  by = bind_slices(selection, columns);
  for (const std::string& typed : selection.where) where.emplace_back(typed, columns);

  if (selection.classes) {
    bind_classes(selection, *this);
  } else {
    first_score_slot = static_cast<int>(columns.wanted().size());
    for (const std::string& typed : selection.score) {
      std::ranges::move(columns.many(typed, "score", false, first_score_slot), std::back_inserter(scores));
    }
  }
  scores = without_repeats(std::move(scores));
}

void Binding::align_with(const Binding& first) {
  scores = reorder(scores, columns.input(), first.scores, first.columns.input());
  if (label.has_value() != first.label.has_value() || class_sets.size() != first.class_sets.size()) {
    throw InputError(
        fmt::format("--label is one column in only one of {} and {}", first.columns.input(), columns.input()));
  }
  for (std::size_t index = 0; index < class_sets.size(); ++index) {
    std::vector<Named>& own = class_sets[index].columns;
    own = reorder(own, columns.input(), first.class_sets[index].columns, first.columns.input());
  }
  by.resize(first.by.size());
  for (std::size_t index = 0; index < by.size(); ++index) {
    by[index] = reorder(by[index], columns.input(), first.by[index], first.columns.input());
  }
}

std::vector<bool> find_lower(const Selection& selection, const std::vector<std::string>& names) {
  Columns columns = columns_named(names, "--score");
  std::vector<bool> is_lower(names.size());
  if (selection.classes) return is_lower;  // it goes by set
  for (const std::string& typed : selection.lower) {
    for (const Named& column : columns.many(typed, "lower", false))
      is_lower[columns.wanted()[column.slot].field] = true;
  }
  return is_lower;
}

}  // namespace scoresweep::detail
