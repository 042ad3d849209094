#include "report/monitor_document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "metrics/drift.hpp"
#include "report/eval_tables.hpp"
#include "report/flat_slices.hpp"
#include "report/uncertainty_sections.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

constexpr std::int64_t kMostChanges = 10;
constexpr std::int64_t kMostPeriods = 31;
constexpr std::int64_t kMostListings = 3;

std::string what(const Table& changes, std::int64_t row) {
  const std::string_view metric = changes.text(row, "metric");
  return metric == "flag_rate"       ? "flag rate"
         : metric == "missing_share" ? "missing scores"
         : metric == "traffic_share" ? "share of traffic"
                                     : std::string(metric);
}

std::string when(const Table& changes, std::int64_t row) {
  const std::string_view first = changes.text(row, "period");
  const std::string_view last = changes.text(row, "until");
  if (last.empty()) return "from " + mention(first);
  return first == last ? "only in " + mention(first) : fmt::format("from {} to {}", mention(first), mention(last));
}

void add_changes(Document& document, const MonitorTables& tables, Length length) {
  const Table& changes = tables.changes;
  if (changes.size() < 2) return;
  std::vector<std::int64_t> shown(shown_of(changes.size(), kMostChanges, length));
  std::iota(shown.begin(), shown.end(), 0);
  const auto text = [&](std::string_view field) {
    return [&changes, field](std::int64_t row) { return std::string(changes.text(row, field)); };
  };
  ListingOf rows(shown);
  if (tables.summary.models() > 1) rows.add(Kind::name, "model", text("model"));
  rows.add(Kind::name, "slice", [&](std::int64_t row) { return slice_name(changes.slice(row)); });
  rows.add(Kind::key, "when", [&](std::int64_t row) { return when(changes, row); });
  rows.add(Kind::key, "what", [&](std::int64_t row) { return what(changes, row); });
  if (tables.rules > 1) rows.add(Kind::key, "rule", text("rule"));
  for (const std::string_view side : {"before", "after"}) {
    rows.figure(std::string(side), [&](std::int64_t row) { return percent(changes.number(row, side)); });
  }
  document.emplace_back(rows.take());
  add_omissions(document, {{std::ssize(shown), changes.size(), "change"}});
}

/// All rows in each period. The slice of the model's strongest change gets a column too.
void add_periods(Document& document, const MonitorTables& tables, std::int64_t model, std::int64_t rule,
                 Length length) {
  const TableIndex& periods = tables.periods;
  const std::int64_t shown = shown_of(tables.period_count, kMostPeriods, length);
  std::vector<RowKey> row_keys;
  for (std::int64_t period = tables.period_count - shown; period < tables.period_count; ++period) {
    row_keys.push_back(tables.at(model, 0, period, rule));
  }
  TableListing rows(row_keys);
  rows.add(Kind::key, "period", [&](RowKey at) { return mention(periods.text(at, "period")); });
  add_fields(rows, periods, {"rows"});
  if (tables.summary.number({model}, "missing_scores") > 0)
    add_fields(rows, periods, {{"no score", "missing_scores", amount}});
  const Formatter psi = [](Figure value) { return value ? fmt::format("{:.3f}", *value) : decimal(value); };
  add_fields(rows, periods, {{"flagged", "flag_rate"}, {"of usual", "flag_rate_ratio", times}, {"PSI", "psi", psi}});
  add_fields(rows, periods, {{"labelled", "labelled", amount}, "recall", "precision", "fpr", "roc_auc"});
  const std::string name = tables.summary.text({model}, "model");
  for (std::int64_t change = 0; change < tables.changes.size(); ++change) {
    if (tables.changes.text(change, "model") != name) continue;
    const std::int64_t slice = tables.slice_of(change);
    if (slice > 0 && tables.changes.text(change, "metric") == "flag_rate") {
      rows.figure("flagged in " + mention(slice_name(tables.changes.slice(change))), [&](RowKey at) {
        return percent(periods.number({.model = model, .slice = slice, .key = at.key}, "flag_rate"));
      });
    }
    break;
  }

  const RowKey point{.model = model, .key = rule};
  const ScoreOrder order = order_of(tables.summary, {model});
  const Figure threshold = tables.points.number(point, "threshold");
  document.emplace_back(
      Heading{fmt::format("{} at {}, which flags {}", mention(name), mention(tables.points.text(point, "rule")),
                          threshold ? "scores " + flag_condition(*threshold, order) : "nothing")});
  document.emplace_back(rows.take());
  add_omissions(document, {{shown, tables.period_count, "period"}});
}

}  // namespace

MonitorTables::MonitorTables(const Report& report)
    : summary(report, "summary"),
      points(report, "points"),
      periods(report, "periods"),
      changes(report.table("changes")) {}

std::int64_t MonitorTables::slice_of(std::int64_t change) const {
  std::int64_t slice = 0;
  while (&summary.slice({0, slice}) != &changes.slice(change)) ++slice;
  return slice;
}

Document headline_of(const MonitorTables& tables) {
  const Table& changes = tables.changes;
  if (std::cmp_less(tables.period_count, kFewestPeriods)) {
    return {Heading{fmt::format("Too few periods to tell a change from chance: {}", tables.period_count)}};
  }
  if (changes.size() > 0) {
    const std::string model = tables.summary.models() > 1 ? mention(changes.text(0, "model")) + ", " : "";
    return {Heading{fmt::format("{}{}, {}: {} {} from {} to {}", model, mention(slice_name(changes.slice(0))),
                                when(changes, 0), what(changes, 0),
                                changes.number(0, "after") < changes.number(0, "before") ? "fell" : "rose",
                                percent(changes.number(0, "before")), percent(changes.number(0, "after")))}};
  }
  const bool has_slices = tables.summary.slices() > 1;
  bool flags_rows = false;
  for (std::int64_t model = 0; model < tables.points.models(); ++model) {
    for (std::int64_t rule = 0; rule < tables.rules; ++rule) {
      flags_rows |= tables.points.number({.model = model, .key = rule}, "threshold").has_value();
    }
  }
  return {Heading{fmt::format("No change was found in {}{}", counted(tables.period_count, "period"),
                              has_slices ? " of " + counted(tables.summary.slices() - 1, "slice") : "")},
          Paragraph{fmt::format("This covers {}{}the share of missing scores{}, beside their usual variation.",
                                flags_rows && tables.periods.has("recall") ? "recall, precision, " : "",
                                has_slices ? "the share of traffic, " : "", flags_rows ? " and the flag rate" : ""),
                    Paragraph::Tone::aside}};
}

Document monitor_document(const Report& report, const MonitorRequest& request, Length length) {
  const MonitorTables tables(report);
  Document document = headline_of(tables);
  add_changes(document, tables, length);
  add_leading_notes(document, report.notes);
  add_gates(document, report, request.uncertainty, length);
  const std::int64_t listings = tables.summary.models() * tables.rules;
  const std::int64_t shown = shown_of(listings, kMostListings, length);
  for (std::int64_t listing = 0; listing < shown; ++listing) {
    add_periods(document, tables, listing / tables.rules, listing % tables.rules, length);
  }
  add_omissions(document, {{shown, listings, "table"}});
  std::vector<std::string> saved;
  if (tables.summary.slices() > 1) saved.push_back("the periods of each slice");
  if (report.find("intervals") != nullptr) saved.push_back("the intervals");
  document.emplace_back(Paragraph{
      fmt::format(
          "\"Of usual\" and PSI compare with the reference, which ends with {}.{}",
          mention(tables.points.text({}, "reference")),
          saved.empty() ? "" : fmt::format(" --html draws {}, and --out DIR saves them.", fmt::join(saved, " and "))),
      Paragraph::Tone::aside});
  add_files(document, report.settings, length);
  add_notes(document, report.notes, tables.summary.models() > 1, length);
  return document;
}

}  // namespace scoresweep::detail
