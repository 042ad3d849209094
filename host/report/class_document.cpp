#include "report/class_document.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/eval_tables.hpp"
#include "report/flat_slices.hpp"
#include "report/uncertainty_sections.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

constexpr std::int64_t kMostClasses = 15;
constexpr std::int64_t kMostConfusions = 8;
constexpr std::int64_t kMostSlices = 15;

class ClassComposer : ClassTables {
 public:
  ClassComposer(const Report& report, const ClassRequest& request, Length length)
      : ClassTables(report), report_(report), request_(request), length_(length) {}

  Document compose() && {
    add_leading_notes(document_, report_.notes);
    add_gates(document_, report_, request_.uncertainty, length_);
    add_comparisons(document_, report_, request_.uncertainty, length_);
    add_overall();
    add_averages();
    add_classes();
    add_confusions();
    add_points();
    add_calibration(document_, report_, ranking, length_);
    add_slices();
    add_intervals(document_, report_, request_.uncertainty, length_);
    add_notes(document_, report_.notes, ranking.size() > 1, length_);
    return std::move(document_);
  }

 private:
  /// Some rows of each of the best models, and how many of both there are.
  struct Excerpt {
    std::vector<RowKey> row_keys{};
    std::vector<Portion> portions{};
  };

  [[nodiscard]] std::string model_name(RowKey at) const { return overall.text({at.model}, "model"); }

  /// `rows_of` gives all of a model's rows, in order.
  template <class RowsOf>
  Excerpt excerpt(std::int64_t room, std::string_view noun, RowsOf rows_of) const {
    Excerpt excerpt;
    Portion rows{0, 0, noun};
    Portion models{0, std::ssize(ranking), "model"};
    for (const std::int64_t model : ranking) {
      const std::vector<RowKey> own = rows_of(model);
      const std::int64_t shown = shown_of(std::ssize(own), room, length_);
      if (length_ == Length::readable && models.shown > 0 && rows.shown + shown > kSectionRows) break;
      excerpt.row_keys.insert(excerpt.row_keys.end(), own.begin(), own.begin() + shown);
      rows = {rows.shown + shown, rows.count + std::ssize(own), noun};
      ++models.shown;
    }
    excerpt.portions = {rows, models};
    return excerpt;
  }

  [[nodiscard]] TableListing by_model(const Excerpt& excerpt) const {
    TableListing rows(excerpt.row_keys);
    if (ranking.size() > 1) rows.add(Kind::group, "model", [this](RowKey at) { return model_name(at); });
    return rows;
  }

  static void add_text(TableListing& rows, const TableIndex& table, const std::string& field, Kind kind = Kind::name) {
    rows.add(kind, field, [&](RowKey at) { return table.text(at, field); });
  }

  static void add_rates(TableListing& rows, const TableIndex& table) {
    add_fields(rows, table, {"precision", "recall", "f1", "roc_auc", "average_precision"});
  }

  void add_section(std::string heading, TableListing& rows, const Excerpt& excerpt) {
    if (excerpt.row_keys.empty()) return;
    document_.emplace_back(Heading{std::move(heading)});
    document_.emplace_back(rows.take());
    add_omissions(document_, excerpt.portions);
  }

  void add_overall() {
    const bool multilabel = overall.has("hamming_loss");
    const Excerpt models = excerpt(1, "row", [](std::int64_t model) { return std::vector<RowKey>{{model}}; });
    TableListing rows(models.row_keys);
    if (ranking.size() > 1) add_text(rows, overall, "model");
    const std::string top = fmt::format("top-{} accuracy", request_.top.value_or(0));
    rows.figure("macro F1", [&](RowKey at) { return decimal(averages.number(at, "f1")); });
    add_fields(rows, overall,
               {{multilabel ? "all labels right" : "accuracy", "accuracy"},
                "hamming_loss",
                "balanced_accuracy",
                "mcc",
                "kappa",
                {top, "top_accuracy"},
                "roc_auc_ovo",
                {"log loss, all classes", "log_loss"},
                {"Brier, all classes", "brier"},
                "any_recall",
                "any_precision",
                "any_fpr"});
    add_section(
        fmt::format("{}: {}{}", what_was_evaluated(report_.settings, overall), request_.only.empty() ? "" : "only ",
                    counted(classes.keys({ranking.front()}), multilabel ? "label" : "class")),
        rows, models);
    add_thresholds(document_, request_);
    add_files(document_, report_.settings, length_);
  }

  [[nodiscard]] std::string condition(RowKey label) const {
    if (overall.text({label.model}, "score_type").empty()) return "as given";
    return condition_of(classes, label, order_of(overall, {label.model}));
  }

  void add_averages() {
    const Excerpt all = excerpt(averages.keys(), "average", [&](std::int64_t model) {
      std::vector<RowKey> row_keys = overall_rows({&model, 1}, averages.keys());
      std::erase_if(row_keys, [&](RowKey at) {
        return length_ == Length::readable && averages.text(at, "average") == "samples";
      });
      return row_keys;
    });
    TableListing rows = by_model(all);
    add_text(rows, averages, "average", Kind::key);
    add_rates(rows, averages);
    add_section("Averages: macro counts each class alike, micro each prediction", rows, all);
  }

  void add_classes() {
    const Excerpt weakest = excerpt(kMostClasses, "class", [&](std::int64_t model) { return weakest_classes(model); });
    TableListing rows = by_model(weakest);
    add_text(rows, classes, "class");
    if (request_.threshold_rule || !request_.thresholds_from.empty()) {
      rows.add(Kind::phrase, "flag scores", [&](RowKey at) { return condition(at); });
    }
    add_fields(rows, classes, {"support", "fn", "fp"});
    add_rates(rows, classes);
    add_section("Classes, lowest F1 first", rows, weakest);
  }

  void add_confusions() {
    if (!cells) return;
    const Excerpt commonest =
        excerpt(kMostConfusions, "confusion", [&](std::int64_t model) { return commonest_confusions(model); });
    TableListing rows = by_model(commonest);
    add_text(rows, cells, "actual");
    add_text(rows, cells, "predicted");
    add_fields(rows, cells, {"count", "share_of_actual"});
    add_section("Commonest confusions", rows, commonest);
  }

  void add_points() {
    const TableIndex points(report_, "points");
    if (!points) return;
    const Excerpt weakest = excerpt(kSectionRows, "point", [&](std::int64_t model) {
      const std::int64_t rules = points.keys({model}) / std::max<std::int64_t>(classes.keys({model}), 1);
      std::vector<RowKey> row_keys;
      for (const RowKey& of_class : weakest_classes(model)) {
        for (std::int64_t rule = 0; rule < rules; ++rule)
          row_keys.push_back({.model = model, .key = of_class.key * rules + rule});
      }
      return row_keys;
    });
    TableListing rows = by_model(weakest);
    add_text(rows, points, "class");
    add_text(rows, points, "rule", Kind::key);
    rows.add(Kind::phrase, "flag scores", [&](RowKey at) { return condition_of(points, at, order_of(points, at)); });
    add_outcomes(rows, points);
    add_section("Operating points, each class against the rest", rows, weakest);
    add_scope(document_, points);
  }

  void add_slices() {
    bool has_series = false;
    const Excerpt worst = excerpt(kMostSlices, "slice", [&](std::int64_t model) {
      std::vector<std::int64_t> slices = weakest_slices(model);
      std::vector<std::int64_t> shown(slices.begin(),
                                      slices.begin() + shown_of(std::ssize(slices), kMostSlices, length_));
      has_series |= put_series_in_order(shown, overall);
      std::ranges::copy(shown, slices.begin());
      std::vector<RowKey> row_keys;
      row_keys.reserve(slices.size());
      for (const std::int64_t slice : slices) row_keys.push_back({model, slice + 1});
      return row_keys;
    });
    TableListing rows = by_model(worst);
    rows.add(Kind::name, "slice", [&](RowKey at) { return slice_name(overall.slice(at)); });
    add_fields(rows, overall, {"rows"});
    add_fields(rows, averages, {{"macro F1", "f1"}, {"macro ROC-AUC", "roc_auc"}});
    add_fields(rows, overall, {"accuracy", "balanced_accuracy", "hamming_loss"});
    add_section(
        has_series ? "Slices of the lowest macro F1, with times and ranges in order" : "Slices, lowest macro F1 first",
        rows, worst);
  }

  const Report& report_;
  const ClassRequest& request_;
  Length length_;
  Document document_;
};

}  // namespace

ClassTables::ClassTables(const Report& report)
    : overall(report, "overall"),
      averages(report, "averages"),
      classes(report, "classes"),
      cells(report, "confusion"),
      ranking(lowest_first(overall.models(),
                           [this](std::int64_t model) { return -averages.number({model}, "f1").value_or(-1); })) {}

std::vector<RowKey> ClassTables::weakest_classes(std::int64_t model) const {
  const auto strength = [&](std::int64_t key) {
    const RowKey at{.model = model, .key = key};
    return std::pair(classes.number(at, "f1").value_or(2), -classes.number(at, "support").value_or(0));
  };
  std::vector<RowKey> row_keys;
  for (const std::int64_t key : lowest_first(classes.keys({model}), strength))
    row_keys.push_back({.model = model, .key = key});
  return row_keys;
}

std::vector<std::int64_t> ClassTables::weakest_slices(std::int64_t model, std::int64_t most) const {
  const auto strength = [&](std::int64_t slice) { return averages.number({model, slice + 1}, "f1").value_or(2); };
  return lowest_first(overall.slices() - 1, strength, most);
}

std::vector<RowKey> ClassTables::commonest_confusions(std::int64_t model) const {
  if (!cells) return {};
  const auto rarity = [&](std::int64_t key) {
    return -cells.number({.model = model, .key = key}, "count").value_or(0);
  };
  std::vector<RowKey> row_keys;
  for (const std::int64_t key : lowest_first(cells.keys({model}), rarity)) {
    const RowKey at{.model = model, .key = key};
    if (cells.cell(at, "actual") != cells.cell(at, "predicted")) row_keys.push_back(at);
  }
  return row_keys;
}

void ClassTables::add_thresholds(Document& document, const ClassRequest& request) const {
  const auto has_scores = [&](std::int64_t model) { return !overall.text({model}, "score_type").empty(); };
  if (!overall.has("score_type") || std::ranges::none_of(ranking, has_scores)) return;
  const std::optional<Rule>& rule = request.threshold_rule;
  document.emplace_back(Paragraph{
      rule ? fmt::format("Each label has its own threshold, which {} chose on these rows.", mention(rule->text))
      : request.thresholds_from.empty()
          ? fmt::format("Every label has the threshold {}.", request.threshold.value_or(0.5))
          : "Each label has its own threshold, from the earlier report.",
      Paragraph::Tone::aside});
}

Document class_document(const Report& report, const ClassRequest& request, Length length) {
  return ClassComposer(report, request, length).compose();
}

}  // namespace scoresweep::detail
