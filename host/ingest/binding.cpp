#include "ingest/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <scoresweep/error.hpp>

#include "multiclass/names.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using Role = ClassColumns::Role;

/// How many characters a piece of a glob without a star matches.
std::size_t length_matched(std::string_view pattern) {
  std::size_t length = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at, ++length) {
    if (const std::size_t end = pattern.find(']', at + 2); pattern[at] == '[' && end < pattern.size()) at = end;
  }
  return length;
}

/// What the stars of a glob match in a name; without a star, what its other wildcards do.
std::string wildcard_part(std::string_view pattern, std::string_view name) {
  const bool starred = pattern.find('*') != std::string_view::npos;
  const std::size_t before = length_matched(pattern.substr(0, pattern.find_first_of(starred ? "*" : "?[")));
  const std::size_t after = length_matched(pattern.substr(pattern.find_last_of(starred ? "*" : "?]") + 1));
  return std::string(name.substr(before, name.size() - std::min(name.size(), before + after)));
}

bool names_one_column(const Columns& columns, std::string_view typed) {
  return columns.find(typed) || (!is_glob(typed) && typed.find(',') == std::string_view::npos);
}

std::string_view option_of(Role role) {
  return role == Role::labels ? "label" : role == Role::scores ? "score" : "pred";
}

void refuse_shared_class(const ClassColumns& set, const Columns& columns) {
  const ClassNames names(set.classes);
  std::map<std::optional<std::int32_t>, int> slots;  // by class
  for (std::size_t at = 0; at < set.columns.size(); ++at) {
    const auto [earlier, is_new] = slots.emplace(names.find(set.classes[at]), set.columns[at].slot);
    if (is_new) continue;
    throw InputError(fmt::format("--{} {} has two columns for the class {}: {} and {}", option_of(set.role), set.name,
                                 in_quotes(set.classes[at]), in_quotes(columns.name(earlier->second)),
                                 in_quotes(columns.name(set.columns[at].slot))),
                     fmt::format("give --{} once for each model", set.role == Role::predicted ? "pred" : "score"));
  }
}

void find_columns(ClassColumns& set, Columns& columns) {
  const std::string_view option = option_of(set.role);
  if (set.role == Role::scores && names_one_column(columns, set.name)) {
    set.columns = {columns.one(set.name, option, false, true)};
    return;
  }
  for (const std::string_view part : split(set.name, ',')) {
    const int first_free = static_cast<int>(columns.wanted().size());
    for (Named& column : columns.many(part, option, set.role != Role::scores, first_free)) {
      const std::optional<int> item = columns.wanted()[column.slot].item;
      const std::string own = item ? std::to_string(*item) : std::string(trim(columns.field(column.slot).name));
      set.classes.push_back(names_one_column(columns, part) ? own : wildcard_part(part, own));
      set.columns.push_back(std::move(column));
    }
  }
  refuse_shared_class(set, columns);
}

void mark_lower(const Selection& selection, std::vector<ClassColumns>& sets) {
  for (const std::string& typed : selection.lower) {
    const auto set = std::ranges::find(sets, trim(typed), &ClassColumns::name);
    if (set == sets.end() || set->role != Role::scores) {
      throw InputError(fmt::format("--lower {} is not a --score", typed), "type it exactly as that --score");
    }
    set->lower = true;
  }
}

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

/// A slice names its column without the bins, so two sets of bins could not be told apart.
void refuse_two_forms(const SliceColumns& by) {
  std::map<std::string_view, int> slots;
  for (const Named& column : std::views::join(by)) {
    if (slots.try_emplace(column.name, column.slot).first->second == column.slot) continue;
    throw InputError(fmt::format("the column {} is sliced in two ways", in_quotes(column.name)),
                     "give it one unit, or one list of bounds, in each run");
  }
}

/// `by` has the slices, and then any strata. Leaves the one crossing of all their columns.
TrafficColumns cross_with_period(const Selection& selection, Columns& columns, SliceColumns& by) {
  const std::vector<Named> period = columns.slicing(selection.over, "over");
  if (period.size() != 1) throw InputError(fmt::format("--over {} names more than one column", selection.over));
  by.insert(by.begin(), period);
  refuse_two_forms(by);
  const auto joined = std::views::join(by);
  const std::vector<Named> all = without_repeats({joined.begin(), joined.end()});
  TrafficColumns traffic{.has_labels = !selection.label.empty()};
  for (const std::vector<Named>& crossed : std::span(by).subspan(1)) {
    const bool is_strata = &crossed == &by.back() && !selection.sampled_by.empty();
    std::vector<std::size_t>& positions = is_strata ? traffic.strata : traffic.by.emplace_back();
    for (const Named& column : crossed)
      positions.push_back(std::ranges::find(all, column.slot, &Named::slot) - all.begin());
    if (!is_strata && std::ranges::count(positions, 0) > 0) {
      throw InputError(fmt::format("--by has the column {} of --over", in_quotes(period.front().name)),
                       "leave it out: every slice is given for each period");
    }
  }
  by = {all};
  return traffic;
}

/// Resolves --label, --pred and --score, once the other options have their columns.
void bind_classes(const Selection& selection, Binding& binding) {
  Columns& columns = binding.columns;
  std::vector<ClassColumns>& sets = binding.class_sets;
  const auto add = [&](std::string_view typed, Role role) {
    const auto same = [&](const ClassColumns& set) { return set.name == trim(typed) && set.role == role; };
    if (std::ranges::none_of(sets, same)) sets.push_back({std::string(trim(typed)), role});
  };
  columns.search_truth_only(true);
  if (names_one_column(columns, selection.label)) {
    if (!selection.positive.empty()) {
      throw InputError("--positive is for multilabel data, but --label names one column, of classes",
                       "--only limits the report to some classes, and eval takes some against the rest");
    }
    binding.label = columns.one(selection.label, "label", true);
  } else {
    add(selection.label, Role::labels);
  }
  columns.search_truth_only(false);
  binding.first_score_slot = static_cast<int>(columns.wanted().size());
  for (const std::string& typed : selection.pred) {
    if (binding.label) {
      std::ranges::move(columns.many(typed, "pred", true, binding.first_score_slot),
                        std::back_inserter(binding.scores));
    } else {
      add(typed, Role::predicted);
    }
  }
  for (const std::string& typed : selection.score) add(typed, Role::scores);

  // A glob skips the columns that are taken, so that y_* leaves those of y_pred_*.
  std::multimap<std::pair<bool, std::int64_t>, ClassColumns*> narrowest_first;
  for (ClassColumns& set : sets) narrowest_first.emplace(std::pair(is_glob(set.name), -std::ssize(set.name)), &set);
  for (const auto& [breadth, set] : narrowest_first) {
    columns.search_truth_only(set->role == Role::labels);
    find_columns(*set, columns);
  }
  columns.search_truth_only(false);
  mark_lower(selection, sets);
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
    std::vector<Named> crossed = without_repeats(columns.slicing(typed, "by"));
    std::set<int> slots;
    for (const Named& column : crossed) slots.insert(column.slot);
    if (crossings.insert(slots).second) by.push_back(std::move(crossed));
  }
  refuse_two_forms(by);
  if (selection.cross_all_slices) add_crossing_of_all(by);
  return by;
}

Binding::Binding(const Selection& selection, Columns available) : columns(std::move(available)) {
  if (!selection.truth.empty()) id = columns.one(selection.join, "join", true);
  columns.search_truth_only(true);
  if (!selection.label.empty() && !selection.classes) label = columns.one(selection.label, "label", true);
  columns.search_truth_only(false);
  if (!selection.counts.empty()) {
    counts = without_repeats(columns.many(selection.counts, "counts", false));
    if (counts.size() != 2 || (is_glob(selection.counts) && selection.counts.find(',') == std::string::npos)) {
      throw InputError("--counts takes two columns", "positives and then negatives, as in --counts clicks,skips");
    }
  }
  if (!selection.weight.empty()) weight = columns.one(selection.weight, "weight", false);
  if (!selection.group.empty()) group = columns.one(selection.group, "group", true);
  for (std::size_t side = 0; side < costs.size(); ++side) {
    if (!selection.costs[side].empty()) costs[side] = columns.one(selection.costs[side], "cost", false);
  }
  by = bind_slices(selection, columns);
  if (!selection.sampled_by.empty()) by.push_back(without_repeats(columns.slicing(selection.sampled_by, "sampled-by")));
  if (selection.monitor) {
    traffic = cross_with_period(selection, columns, by);
    traffic->weighs_only_labels = weight && is_from_truth(*weight);
  }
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

std::vector<Named> Binding::label_columns() const {
  if (label) return {*label};
  return class_sets.empty() ? std::vector<Named>() : class_sets.front().columns;
}

bool Binding::is_from_truth(const Named& column) const {
  return columns.field(column.slot).origin == Field::Origin::truth;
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
