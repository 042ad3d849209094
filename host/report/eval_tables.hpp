// The tables of an evaluation, and the columns that several sections of its document show.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <scoresweep/request.hpp>

#include "report/composing.hpp"
#include "report/report_index.hpp"

namespace scoresweep::detail {

/// About how many rows a table may have and still be read.
constexpr std::int64_t kSectionRows = 33;

using TableListing = ListingOf<RowKey>;

/// A column that shows one field of a table. The registry has a metric's usual title and format.
struct FieldColumn {
  FieldColumn(const char* metric) : FieldColumn(metric_named(metric).title, metric) {}
  FieldColumn(std::string_view title, std::string_view metric)
      : FieldColumn(title, metric, format_of(metric_named(metric))) {}
  FieldColumn(std::string_view title, std::string_view field, Formatter format)
      : title(title), field(field), format(format) {}

  std::string_view title;
  std::string_view field;
  Formatter format;
};

/// Overall and as observed: the first `keys` rows of each of these models.
std::vector<RowKey> overall_rows(std::span<const std::int64_t> models, std::int64_t keys = 1);

/// From a table that has `score_type` and `lower`.
ScoreOrder order_of(const TableIndex& table, RowKey at);

/// The `flag_condition` of a point, or a word for why it has none.
std::string condition_of(const TableIndex& points, RowKey at, ScoreOrder order);

/// "2 models on 1,000 rows", from a report's first table.
std::string what_was_evaluated(const Settings& settings, const TableIndex& table);

/// Adds those of the columns that the table has.
void add_fields(TableListing& rows, const TableIndex& table, const std::vector<FieldColumn>& columns);

/// What happens at a threshold, from `points` or `grid`.
void add_outcomes(TableListing& rows, const TableIndex& table);

/// For a section that shows only the overall rows as observed: says what else its table has, and how to get it.
void add_scope(Document& document, const TableIndex& table);

struct EvalTables {
  EvalTables(const Report& report, const Request& request, Length length);

  const Request& request;
  Length length;
  double test_negatives;
  TableIndex summary, points, grid, partial_roc, partial_pr;
  std::vector<std::int64_t> ranking;  ///< models by average precision, best first

  /// The best models, as many as fit a section if each takes `rows_each` rows.
  [[nodiscard]] std::span<const std::int64_t> leaders(std::int64_t rows_each) const;
  [[nodiscard]] Portion portion(std::span<const std::int64_t> leaders) const;
  [[nodiscard]] bool several_models() const { return ranking.size() > 1; }
  /// Whether the counts add up to something else than the rows.
  [[nodiscard]] bool is_weighted() const;

  /// Of a model in a scenario: `min-cost` if that was asked for, and else the first rule that catches anything.
  [[nodiscard]] std::int64_t deployed_rule(RowKey at) const;
  [[nodiscard]] std::string condition(RowKey point) const;

  // Each makes a column's cell from a row.
  [[nodiscard]] TableListing::Cell model_name() const;
  [[nodiscard]] TableListing::Cell rule_name() const;
  [[nodiscard]] TableListing::Cell flagged_when() const;
};

/// Explains the ranges among the figures of these rows, if there are any, and what would settle them.
void explain_ranges(Document& document, const EvalTables& tables, std::span<const RowKey> summaries,
                    std::span<const RowKey> points);

/// The `most` slices that are worst at the rule that would be deployed, counted from 0 after the overall one.
std::vector<std::int64_t> worst_slices(const EvalTables& tables, std::int64_t model, std::int64_t most);

// Each of these sections adds nothing if it was not asked for.
void add_scenarios(Document& document, const EvalTables& tables);
void add_slices(Document& document, const EvalTables& tables);

/// For any report with that table. `ranking` has every model, the best first.
void add_calibration(Document& document, const Report& report, std::span<const std::int64_t> ranking, Length length);

}  // namespace scoresweep::detail
