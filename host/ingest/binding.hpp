// Matches the names that the user typed to the columns of an input.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ingest/columns.hpp"
#include "ingest/condition.hpp"
#include "ingest/selection.hpp"
#include "ingest/slices.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

/// An option of `classes` that names a column for each class.
struct ClassColumns {
  enum class Role : std::uint8_t { labels, predicted, scores };

  std::string name;  ///< as typed, which names a model
  Role role{};
  std::vector<Named> columns{};
  std::vector<std::string> classes{};  ///< by column; empty for one column of lists, whose positions are the classes
  bool lower = false;

  [[nodiscard]] bool is_list() const { return classes.empty(); }
};

/// A selection resolved against the columns of one input. Throws InputError.
struct Binding {
  /// Leaves --lower aside, and --join unless there is a --truth: they concern all inputs at once.
  Binding(const Selection& selection, Columns available);

  /// Puts the scores in the order of an earlier input's. Both must have the same models and slices.
  void align_with(const Binding& first);

  /// One column, or one for each class of multilabel data. None for --counts, or where `monitor` has no label.
  [[nodiscard]] std::vector<Named> label_columns() const;
  [[nodiscard]] bool is_from_truth(const Named& column) const;

  Columns columns;
  std::optional<Named> id{};  ///< by which a row finds its label in --truth
  std::optional<Named> label{};
  std::vector<Named> counts{};  ///< of positives and of negatives, in place of the label
  std::optional<Named> weight{};
  std::optional<Named> group{};
  std::array<std::optional<Named>, 2> costs{};  ///< by label
  /// After those of --by come the strata of --sampled-by. For `monitor`, there is only one crossing of all their
  /// columns, with the period first.
  SliceColumns by{};
  std::optional<TrafficColumns> traffic{};  ///< for `monitor`: what the columns of that crossing are for
  std::vector<Condition> where{};
  std::vector<Named> scores{};             ///< a model each; for `classes`, the columns of predicted classes
  std::vector<ClassColumns> class_sets{};  ///< multilabel's labels first
  int first_score_slot = 0;                ///< from here on, slots are used only as scores
};

SliceColumns bind_slices(const Selection& selection, Columns& columns);
void add_crossing_of_all(SliceColumns& by);

/// For each of `names`, whether --lower names it. Throws InputError if it names anything else.
std::vector<bool> find_lower(const Selection& selection, const std::vector<std::string>& names);

}  // namespace scoresweep::detail
