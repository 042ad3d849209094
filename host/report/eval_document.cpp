#include "report/eval_document.hpp"

#include <fmt/format.h>

#include "report/eval_tables.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

void add_overview(Document& document, const Settings& settings, const EvalTables& tables) {
  const auto overall = [&](std::string_view field) { return tables.summary.number({}, field); };
  const auto rows = static_cast<std::int64_t>(overall("rows").value_or(0));
  const bool weighted = overall("positives").value_or(0) + overall("negatives").value_or(0) != overall("rows");
  const std::string models =
      tables.several_models() ? counted(tables.summary.models(), "model") : mention(tables.model_name()({}));
  document.emplace_back(Heading{fmt::format(
      "{} on {}{}: {}{} positive ({}) and {} negative", models, counted(rows, "row"),
      settings.rows_dropped == 0 ? "" : fmt::format(" ({} more dropped)", with_commas(settings.rows_dropped)),
      weighted ? "by weight, " : "", amount(overall("positives")), percent(overall("prevalence")),
      amount(overall("negatives")))});
}

}  // namespace

Document eval_document(const Report& report, const Request& request, Length length) {
  const EvalTables tables(report, request, length);
  Document document;
  add_overview(document, report.settings, tables);
  for (const auto add_section : {add_ranking, add_partial_areas, add_points, add_scenarios, add_grid, add_slices}) {
    add_section(document, tables);
  }
  add_notes(document, report.notes, tables.several_models(), length);
  return document;
}

}  // namespace scoresweep::detail
