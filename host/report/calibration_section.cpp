// The report's tables of calibration and reliability.
#include <fmt/format.h>

#include "report/eval_tables.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

/// The bins of one model that hold any rows.
void add_reliability(Document& document, const TableIndex& table, std::int64_t model, Length length) {
  std::vector<RowKey> bins;
  for (std::int64_t bin = 0; bin < table.keys(); ++bin) {
    if (const RowKey at{.model = model, .key = bin}; table.number(at, "weight") > 0) bins.push_back(at);
  }
  const Portion portion{shown_of(std::ssize(bins), kSectionRows, length), std::ssize(bins), "bin"};
  bins.resize(portion.shown);
  TableListing rows(bins);
  rows.add(Kind::key, "probability", [&](RowKey at) {
    return fmt::format("{:.4g} to {:.4g}", table.number(at, "low").value_or(0), table.number(at, "high").value_or(0));
  });
  add_fields(rows, table, {"weight", "mean_score", "positive_rate"});
  document.emplace_back(Heading{"Reliability of " + mention(table.text({model}, "model"))});
  document.emplace_back(rows.take());
  add_omissions(document, {portion});
}

}  // namespace

void add_calibration(Document& document, const Report& report, std::span<const std::int64_t> ranking, Length length) {
  const TableIndex table(report, "calibration");
  if (!table) return;
  const auto leaders = ranking.first(shown_of(std::ssize(ranking), kSectionRows, length));
  TableListing rows(overall_rows(leaders));
  if (ranking.size() > 1) rows.add(Kind::name, "model", [&](RowKey at) { return table.text(at, "model"); });
  add_fields(rows, table, {"brier", "log_loss", "normalized_entropy", "ece", "mce", "predicted_over_observed"});
  document.emplace_back(Heading{"Calibration"});
  document.emplace_back(rows.take());
  if (table.number({ranking.front()}, "normalized_entropy") >= 1) {
    document.emplace_back(
        Paragraph{fmt::format("By log loss, the scores of {} are no better than one probability for every row.",
                              mention(table.text({ranking.front()}, "model"))),
                  Paragraph::Tone::warning});
  }
  add_omissions(document, {{std::ssize(leaders), std::ssize(ranking), "model"}});
  add_scope(document, table);

  const TableIndex reliability(report, "reliability");
  for (const std::int64_t model : ranking.first(shown_of(std::ssize(ranking), 1, length))) {
    add_reliability(document, reliability, model, length);
  }
}

}  // namespace scoresweep::detail
