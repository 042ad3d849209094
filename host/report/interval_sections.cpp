// The report's verdict on the baseline, and its tables of intervals and comparisons.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <array>
#include <map>
#include <set>
#include "metrics/metric_names.hpp"
#include "report/figures.hpp"
#include "report/uncertainty_sections.hpp"
#include "request/rules.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;
using Row = std::int64_t;

constexpr std::int64_t kMostRows = 30;
constexpr std::int64_t kMostWorseSlices = 8;
constexpr std::size_t kMostSentences = 5;

/// Whether a metric has at least this role, and is of the whole model: not of one class or one operating point.
bool sums_up(const MetricName& name, Metric::Role role) {
  const Tables tables = name.tables();
  return (tables == kAverages ? name.where == "macro" : tables != kClasses && tables != kPoints) &&
         metric_named(name.column).role >= role;
}

bool is_leading(const MetricName& name) { return sums_up(name, Metric::Role::leading); }

/// At each operating point, the headline is what its rule leaves open.
bool is_headline(const MetricName& name) {
  if (name.tables() != kPoints) return sums_up(name, Metric::Role::headline);
  return name.where.find("@class=") == std::string::npos && is_outcome_of(name.where, name.column);
}

MetricName metric_in(const Table& table, Row row) {
  const auto [column, where] = MetricName::parse(table.text(row, "metric"));
  return {column, meaning_of(where)};
}

/// A rule that has no words of its own stays as it was typed.
std::string rule_in_words(std::string_view typed) {
  const std::string rule = meaning_of(typed);
  if (rule == "min-cost") return "the least cost";
  if (const Metric* best = rule.starts_with("max-") ? find_metric(rule.substr(4)) : nullptr) {
    return fmt::format("the best {}", best->title);
  }
  const auto parts = split(rule, '=');
  const Figure value = parts.size() == 2 ? parse_number(parts[1]) : std::nullopt;
  if (value && parts[0] == "top") return "the top " + amount(value);
  const Metric* fixed = value ? find_metric(replaced(parts[0].substr(0, parts[0].find('.')), '-', "_")) : nullptr;
  if (fixed == nullptr) return std::string(typed);
  if (fixed->format != Metric::Format::percent) return fmt::format("{} {}", fixed->title, parts[1]);
  return fmt::format("{}{} {}", parts[0].find('.') == std::string_view::npos ? "" : "guaranteed ", plain_percent(value),
                     fixed->title);
}

bool is_observed(const Table& table, Row row) { return !table.has("scenario") || !table.number(row, "scenario"); }

/// The rows that a reader is shown: overall and as observed, of the usual metrics and of those that gates name.
std::vector<Row> main_rows(const Table& table, const Uncertainty& asked, Length length) {
  std::vector<Row> rows;
  for (Row row = 0; row < table.size(); ++row) {
    if (length == Length::complete ||
        (table.slice(row).empty() && is_observed(table, row) &&
         (is_headline(metric_in(table, row)) ||
          std::ranges::count(asked.require, table.text(row, "metric"), &Gate::metric) > 0))) {
      rows.push_back(row);
    }
  }
  return rows;
}

/// With many models, only the leading metrics fit.
std::vector<Row> fitted(const Table& table, std::vector<Row> rows, Length length) {
  if (shown_of(std::ssize(rows), kMostRows, length) < std::ssize(rows)) {
    std::erase_if(rows, [&](Row row) { return !is_leading(metric_in(table, row)); });
  }
  rows.resize(shown_of(std::ssize(rows), kMostRows, length));
  return rows;
}

ListingOf<Row> listing_of(const Table& table, const std::vector<Row>& rows) {
  ListingOf listing(rows);
  add_keys(listing, table, rows, Kind::group);
  listing.add(Kind::key, "metric", [&](Row row) { return in_words(table.text(row, "metric")); });
  return listing;
}

void add_limits(ListingOf<Row>& listing, const Table& table, const Uncertainty& asked, Formatter format) {
  listing.figure(plain_percent(asked.level()) + " interval", [&](Row row) {
    const Figure low = table.number(row, "low");
    return low ? between(low, table.number(row, "high"), format) : format(low);
  });
}

std::string with_sign(Figure value) { return (value > 0 ? "+" : "") + decimal(value); }

std::string p_value(Figure p) { return !p ? decimal(p) : *p < 0.001 ? "<0.001" : fmt::format("{:.3f}", *p); }

constexpr std::string_view kAlike = "not distinguishable";

/// Every verdict, and how a sentence says it of a model and the baseline.
constexpr auto kPhrases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"worse", "worse than"},
    {"better", "better than"},
    {"higher", "higher than"},
    {"lower", "lower than"},
    {"undefined", "not comparable with"},
    {kAlike, "not distinguishable from"},
});

std::string_view verdict(const Table& comparisons, Row row) {
  const Figure low = comparisons.number(row, "low");
  const Figure high = comparisons.number(row, "high");
  if (!low || !high) return "undefined";
  if (*low <= 0 && *high >= 0) return kAlike;
  const Metric::Better better = metric_named(metric_in(comparisons, row).column).better;
  if (better > Metric::Better::lower) return *low > 0 ? "higher" : "lower";
  return (*low > 0) == (better == Metric::Better::lower) ? "worse" : "better";
}

/// Whether Holm's correction for the number of models would overturn a verdict.
bool is_doubtful(const Table& comparisons, Row row, const Uncertainty& asked) {
  const Figure holm = comparisons.number(row, "p_holm");
  return verdict(comparisons, row) != kAlike && holm > 1 - asked.level() && holm != comparisons.number(row, "p");
}

/// "v2 is better than v1 in roc_auc; not distinguishable from it in average_precision." Every row is in some clause.
std::string sentence(const Table& comparisons, std::span<const Row> rows, const Uncertainty& asked, bool all_below) {
  std::vector<std::string> clauses;
  std::size_t covered = 0;
  for (const auto& [said, phrase] : kPhrases) {
    std::vector<std::string> metrics;
    bool doubtful = false;
    for (const Row row : rows) {
      if (verdict(comparisons, row) != said) continue;
      doubtful |= is_doubtful(comparisons, row, asked);
      metrics.push_back(in_words(comparisons.text(row, "metric")) +
                        (is_doubtful(comparisons, row, asked) ? " (before Holm)" : ""));
    }
    if (metrics.empty()) continue;
    covered += metrics.size();
    const bool is_rest = all_below && covered == rows.size() && metrics.size() > 2 && !doubtful;
    const std::string where = !is_rest          ? fmt::to_string(fmt::join(metrics, ", "))
                              : clauses.empty() ? "every metric below"
                                                : "the others below";
    clauses.push_back(fmt::format("{} {} in {}", phrase,
                                  clauses.empty() ? mention(comparisons.text(rows[0], "baseline")) : "it", where));
  }
  return fmt::format("{} is {}.", mention(comparisons.text(rows[0], "model")), fmt::join(clauses, "; "));
}

/// `all_below` says whether the table under the sentences has exactly these rows.
void add_sentences(Document& document, const Table& comparisons, const std::vector<Row>& rows, const Uncertainty& asked,
                   bool all_below) {
  std::vector<std::span<const Row>> by_model;
  for (auto first = rows.begin(); first != rows.end(); first += std::ssize(by_model.back())) {
    by_model.emplace_back(first, std::find_if(first, rows.end(), [&](Row row) {
                            return comparisons.text(row, "model") != comparisons.text(*first, "model");
                          }));
  }
  if (by_model.size() <= kMostSentences) {
    for (const auto own : by_model)
      document.emplace_back(Paragraph{sentence(comparisons, own, asked, all_below), Paragraph::Tone::finding});
    return;
  }
  for (const Row first : by_model.front()) {
    if (!is_leading(metric_in(comparisons, first))) continue;
    const std::string_view metric = comparisons.text(first, "metric");
    std::map<std::string_view, std::int64_t> counts;
    std::int64_t doubtful = 0;
    for (const Row row : rows) {
      if (comparisons.text(row, "metric") != metric) continue;
      ++counts[verdict(comparisons, row)];
      doubtful += is_doubtful(comparisons, row, asked) ? 1 : 0;
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [said, count] : counts) parts.push_back(fmt::format("{} {}", with_commas(count), said));
    document.emplace_back(Paragraph{
        fmt::format("Of {}, in {}: {}.{}", counted(std::ssize(by_model), "model"), in_words(metric),
                    fmt::join(parts, ", "),
                    doubtful == 0 ? "" : fmt::format(" Holm's correction overturns {}.", with_commas(doubtful))),
        Paragraph::Tone::finding});
  }
}

Listing differences(const Table& comparisons, const std::vector<Row>& rows, const Uncertainty& asked) {
  const auto holm = [&](Row row) { return comparisons.number(row, "p_holm"); };
  const bool adjusted = std::ranges::any_of(rows, [&](Row row) { return holm(row) != comparisons.number(row, "p"); });
  ListingOf listing = listing_of(comparisons, rows);
  listing.add(Kind::phrase, "verdict", [&](Row row) {
    return fmt::format("{}{}", verdict(comparisons, row), is_doubtful(comparisons, row, asked) ? " before Holm" : "");
  });
  listing.figure("difference", [&](Row row) { return with_sign(comparisons.number(row, "delta")); });
  add_limits(listing, comparisons, asked, with_sign);
  listing.figure(adjusted ? "p (Holm)" : "p", [&](Row row) { return p_value(holm(row)); });
  return listing.take();
}

/// What the tables of slices show or a gate names. In a slice a rule fixes no rate, since its threshold is the whole's.
bool matters_in_slices(const Table& comparisons, Row row, const Uncertainty& asked) {
  const MetricName name = metric_in(comparisons, row);
  const bool at_a_point = name.tables() == kPoints && name.where.find("@class=") == std::string::npos;
  return is_headline(name) ||
         (at_a_point && is_one_of(name.column, {"recall", "precision", "fpr", "f1", "fbeta", "cost"})) ||
         std::ranges::count(asked.require, comparisons.text(row, "metric"), &Gate::metric) > 0;
}

/// Adds the verdict on the slices, and returns the rows where they are worse, the clearest first.
std::vector<Row> add_slice_verdict(Document& document, const Table& comparisons, const Uncertainty& asked) {
  std::vector<Row> worse;
  std::vector<std::string_view> covered;
  std::int64_t tests = 0;
  std::int64_t undefined = 0;
  for (Row row = 0; row < comparisons.size(); ++row) {
    if (comparisons.slice(row).empty() || !is_observed(comparisons, row) || !matters_in_slices(comparisons, row, asked))
      continue;
    const std::string_view said = verdict(comparisons, row);
    ++(said == "undefined" ? undefined : tests);
    if (said == "worse") worse.push_back(row);
    const std::string_view title = metric_named(metric_in(comparisons, row).column).title;
    if (said != "undefined" && std::ranges::count(covered, title) == 0) covered.push_back(title);
  }
  if (tests == 0) return {};
  const std::string scope =
      fmt::format("{} within slices, as observed, of {}", counted(tests, "comparison"), fmt::join(covered, ", "));
  const std::string rest = undefined == 0 ? "" : fmt::format(" {} more could not be made.", with_commas(undefined));
  if (worse.empty()) {
    document.emplace_back(Paragraph{fmt::format("Clearly worse in none of {}.{}", scope, rest)});
    return {};
  }
  document.emplace_back(
      Paragraph{fmt::format("Worse in {} of {}. Between equal models, chance would give about {:.1f}.{}",
                            with_commas(std::ssize(worse)), scope, tests * (1 - asked.level()) / 2, rest)});
  // The clearest come first: those whose interval lies the most widths away from zero.
  std::ranges::stable_sort(worse, std::greater(), [&](Row row) {
    const double low = comparisons.number(row, "low").value_or(0);
    const double high = comparisons.number(row, "high").value_or(0);
    return std::min(std::abs(low), std::abs(high)) / (high - low);
  });
  worse.resize(std::min(std::ssize(worse), kMostWorseSlices));
  return worse;
}

/// The verdict over all rows in one line. Among several models, a win must survive Holm's correction to count.
std::string headline(const Table& comparisons, const std::vector<Row>& rows, const Uncertainty& asked) {
  const std::string baseline = mention(comparisons.text(0, "baseline"));
  const std::string_view model = comparisons.text(0, "model");
  if (model != comparisons.text(comparisons.size() - 1, "model")) {
    std::map<std::string_view, std::set<std::string_view>> verdicts;
    for (const Row row : rows) {
      const bool by_luck = verdict(comparisons, row) == "better" && is_doubtful(comparisons, row, asked);
      verdicts[comparisons.text(row, "model")].insert(by_luck ? kAlike : verdict(comparisons, row));
    }
    const auto better = std::ranges::count_if(
        verdicts, [](const auto& own) { return own.second.contains("better") && !own.second.contains("worse"); });
    return fmt::format("{} of {} {} {} overall in some metric and {} in none", with_commas(better),
                       counted(std::ssize(verdicts), "model"), better == 1 ? "beats" : "beat", baseline,
                       better == 1 ? "loses" : "lose");
  }
  const auto count = [&](std::string_view said) {
    return std::ranges::count(rows, said, [&](Row row) { return verdict(comparisons, row); });
  };
  const auto [better, worse] = std::pair(count("better"), count("worse"));
  const std::string metrics = counted(std::ssize(rows), "metric");
  if (better + worse == 0) {
    return fmt::format("Overall, {} {} {}", mention(model),
                       count(kAlike) > 0 ? "is neither clearly better nor worse than" : "cannot be compared with",
                       baseline);
  }
  return fmt::format("Overall, {} is {} than {} in {} of {}{}", mention(model), better > 0 ? "better" : "worse",
                     baseline, better > 0 ? better : worse, metrics,
                     better > 0 && worse > 0 ? fmt::format(", and worse in {}", worse) : "");
}

}  // namespace

std::string in_words(std::string_view metric) {
  constexpr std::string_view kClass = "class=";
  const MetricName name = MetricName::parse(metric);
  const std::string_view title = metric_named(name.column).title;
  const Tables tables = name.tables();
  if (name.where.empty()) return std::string(title);
  if (tables == kOverallTable) return fmt::format("{}, all classes", title);
  if (tables == kAverages) return fmt::format("{} {}", name.where, title);
  if (const Figure limit = parse_number(name.where)) {
    return tables == kPartialPr    ? fmt::format("{} PR area from {} recall", title, plain_percent(limit))
           : tables == kPartialRoc ? fmt::format("{} up to {} FPR", title, plain_percent(limit))
                                   : std::string(metric);
  }
  const std::size_t at = name.where.find(kClass);
  const std::string of = at == std::string::npos ? "" : " of " + mention(name.where.substr(at + kClass.size()));
  if (tables == kClasses) return fmt::format("{}{}", title, of);
  const std::string rule = rule_in_words(name.where.substr(0, name.where.find('@')));
  const bool is_optimum = rule.starts_with("the ") && rule.ends_with(title);  // not "F1 at the best F1"
  return is_optimum ? rule.substr(4) + of : fmt::format("{}{} at {}", title, of, rule);
}

void lead_with_verdict(Document& answer, const Report& report, const Uncertainty& asked) {
  const Table* comparisons = report.find("comparisons");
  if (comparisons == nullptr || comparisons->size() == 0) return;
  const std::vector<Row> rows = main_rows(*comparisons, asked, Length::readable);
  Document verdict{Heading{headline(*comparisons, rows, asked)}};
  add_sentences(verdict, *comparisons, rows, asked, false);
  add_slice_verdict(verdict, *comparisons, asked);
  answer.front() = Paragraph{std::get<Heading>(answer.front()).text + '.'};
  answer.insert(answer.begin(), verdict.begin(), verdict.end());
}

std::vector<std::int64_t> headline_rows(const Table& table) { return main_rows(table, {}, Length::readable); }

void add_comparisons(Document& document, const Report& report, const Uncertainty& asked, Length length) {
  const Table* comparisons = report.find("comparisons");
  if (comparisons == nullptr || comparisons->size() == 0) return;
  const std::vector<Row> main = main_rows(*comparisons, asked, Length::readable);
  const std::vector<Row> rows = fitted(*comparisons, main_rows(*comparisons, asked, length), length);
  document.emplace_back(Heading{headline(*comparisons, main, asked)});
  add_sentences(document, *comparisons, main, asked, rows == main);
  document.emplace_back(differences(*comparisons, rows, asked));
  if (length != Length::complete) {
    const std::vector<Row> worse = add_slice_verdict(document, *comparisons, asked);
    if (!worse.empty()) document.emplace_back(differences(*comparisons, worse, asked));
  }
  add_omissions(document, {{std::ssize(rows), comparisons->size(), "comparison"}});
}

void add_intervals(Document& document, const Report& report, const Uncertainty& asked, Length length) {
  const Table* intervals = report.find("intervals");
  if (intervals == nullptr || intervals->size() == 0) return;
  const std::vector<Row> rows = fitted(*intervals, main_rows(*intervals, asked, length), length);
  ListingOf listing = listing_of(*intervals, rows);
  listing.figure("value", [&](Row row) { return decimal(intervals->number(row, "value")); });
  add_limits(listing, *intervals, asked, decimal);
  listing.add(Kind::phrase, "method", [&](Row row) { return std::string(intervals->text(row, "method")); });
  document.emplace_back(Heading{"Intervals"});
  document.emplace_back(listing.take());
  add_omissions(document, {{std::ssize(rows), intervals->size(), "interval"}});
}

}  // namespace scoresweep::detail
