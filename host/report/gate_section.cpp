// The report's verdict on the gates, and their table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/flat_slices.hpp"
#include "report/uncertainty_sections.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;
using Row = std::int64_t;

constexpr std::int64_t kFailuresOfOneGate = 8;

/// One gate's rows, the furthest from passing first.
struct Checks {
  const Gate& gate;
  std::vector<Row> rows{};
  std::int64_t failed = 0;
};

bool passed(const Table& gates, Row row) { return std::get<bool>(gates.cell(row, "passed")); }

Checks checks_of(const Table& gates, const Gate& gate) {
  std::vector<std::pair<double, Row>> margins;
  Checks checks{gate};
  for (Row row = 0; row < gates.size(); ++row) {
    if (gates.text(row, "gate") != gate.text) continue;
    const Figure worst =
        gates.has("range_low") ? gates.number(row, gate.at_least ? "range_low" : "range_high") : Figure();
    const Figure value = worst ? worst : gates.number(row, "value");
    margins.emplace_back(!value ? -HUGE_VAL : gate.at_least ? *value : -*value, row);
    checks.failed += passed(gates, row) ? 0 : 1;
  }
  std::ranges::sort(margins);
  for (const auto& [margin, row] : margins) checks.rows.push_back(row);
  return checks;
}

}  // namespace

void add_keys(ListingOf<Row>& listing, const Table& table, const std::vector<Row>& rows, Kind of_model) {
  listing.add(of_model, "model", [&](Row row) { return std::string(table.text(row, "model")); });
  if (std::ranges::any_of(rows, [&](Row row) { return !table.slice(row).empty(); })) {
    listing.add(Kind::name, "slice",
                [&](Row row) { return table.slice(row).empty() ? "overall" : slice_name(table.slice(row)); });
  }
  const auto scenario = [&](Row row) { return table.has("scenario") ? table.number(row, "scenario") : std::nullopt; };
  if (std::ranges::any_of(rows, [&](Row row) { return scenario(row).has_value(); })) {
    listing.add(Kind::key, "prevalence",
                [&](Row row) { return scenario(row) ? plain_percent(scenario(row)) : "observed"; });
  }
}

void add_gates(Document& document, const Report& report, const Uncertainty& asked, Length length) {
  const Table* found = report.find("gates");
  if (found == nullptr) return;
  const Table& gates = *found;
  std::vector<Checks> all;
  all.reserve(asked.require.size());
  for (const Gate& gate : asked.require) all.push_back(checks_of(gates, gate));

  std::vector<Row> rows;
  Portion failures{0, 0, "failed check"};
  for (const Checks& checks : all) {
    const std::int64_t shown = shown_of(checks.failed, kFailuresOfOneGate, length);
    failures.shown += shown;
    failures.count += checks.failed;
    const auto size = std::ssize(checks.rows);
    std::copy_n(checks.rows.begin(), length == Length::complete ? size : std::min(size, std::max<Row>(shown, 1)),
                std::back_inserter(rows));
  }
  std::ranges::stable_partition(rows, [&](Row row) { return !passed(gates, row); });

  const auto is_unresolved = [&](Row row) { return gates.has("range_low") && gates.number(row, "range_low"); };
  ListingOf listing(rows);
  listing.add(Kind::phrase, "result", [&](Row row) { return passed(gates, row) ? "passed" : "FAILED"; });
  listing.add(Kind::key, "gate", [&](Row row) { return std::string(gates.text(row, "gate")); });
  add_keys(listing, gates, rows, Kind::name);
  listing.figure("value", [&](Row row) {
    const Gate& gate = *std::ranges::find(asked.require, gates.text(row, "gate"), &Gate::text);
    const auto shown = [&](std::string_view field) { return decimal_beside(gates.number(row, field), gate.limit); };
    if (is_unresolved(row)) return shown("range_low") + " to " + shown("range_high");
    return gates.number(row, "value") ? shown("value") : "undefined";
  });
  if (std::ranges::any_of(asked.require, &Gate::in_slices)) {
    listing.figure("slices judged", [&](Row row) {
      const Figure judged = gates.number(row, "slices_judged");
      if (!judged) return std::string();
      return fmt::format("{} of {}", amount(judged), amount(*judged + gates.number(row, "slices_skipped").value_or(0)));
    });
  }
  const auto failed = std::ranges::count_if(all, [](const Checks& checks) { return checks.failed > 0; });
  document.emplace_back(Heading{all.size() == 1 ? fmt::format("The gate {}", failed == 0 ? "passed" : "FAILED")
                                : failed == 0   ? fmt::format("All {} gates passed", all.size())
                                                : fmt::format("{} of {} gates FAILED", failed, all.size())});
  if (!rows.empty()) document.emplace_back(listing.take());
  if (std::ranges::any_of(rows, is_unresolved)) {
    document.emplace_back(Paragraph{
        "Where there are too few negatives to resolve a figure, the gate is judged at the worse end of its 95% range.",
        Paragraph::Tone::aside});
  }
  if (length != Length::complete &&
      std::ranges::any_of(all, [](auto& checks) { return checks.failed == 0 && checks.rows.size() > 1; })) {
    document.emplace_back(
        Paragraph{"A gate that passed shows where it came closest to failing.", Paragraph::Tone::aside});
  }
  add_omissions(document, {failures});
}

}  // namespace scoresweep::detail
