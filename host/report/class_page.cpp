// The HTML page of `classes`.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "report/class_document.hpp"
#include "report/eval_tables.hpp"
#include "report/html.hpp"
#include "report/page.hpp"
#include "report/uncertainty_sections.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t kMostModels = 20;
constexpr std::size_t kMostClasses = 25;

void add_answer(Page& page, const ClassTables& tables) {
  const RowKey best{tables.ranking.front()};
  const std::string model = mention(tables.overall.text(best, "model"));
  const std::string f1 = decimal(tables.averages.number(best, "f1"));
  page.answer = {Heading{tables.ranking.size() > 1 ? fmt::format("{} has the highest macro F1 of {}: {}", model,
                                                                 counted(tables.overall.models(), "model"), f1)
                                                   : fmt::format("{} has a macro F1 of {}", model, f1)}};
  const bool multilabel = tables.overall.has("any_fpr");
  const RowKey weakest = tables.weakest_classes(best.model).front();
  std::string finding =
      fmt::format("Its weakest {} is {}, with recall {} and precision {}.", multilabel ? "label" : "class",
                  mention(tables.classes.text(weakest, "class")), percent(tables.classes.number(weakest, "recall")),
                  percent(tables.classes.number(weakest, "precision")));
  for (const RowKey at : tables.commonest_confusions(best.model) | std::views::take(1)) {
    finding += fmt::format(" Its commonest mistake is to take {} for {}.", mention(tables.cells.text(at, "actual")),
                           mention(tables.cells.text(at, "predicted")));
  }
  page.answer.emplace_back(Paragraph{finding});
  page.tiles = {{"macro F1", f1}, {"micro F1", decimal(tables.averages.number({.model = best.model, .key = 1}, "f1"))}};
  // Where most rows have no label, the accuracy of a multilabel model says little.
  for (const FieldColumn column : !multilabel ? std::array{"accuracy", "balanced_accuracy", "mcc"}
                                              : std::array{"any_recall", "any_precision", "any_fpr"}) {
    page.tiles.push_back({std::string(column.title), column.format(tables.overall.number(best, column.field))});
  }
}

/// The classes of the commonest confusions, and as many more as there is room for, in the order of the table.
std::vector<std::string> mapped_classes(const ClassTables& tables, std::int64_t model) {
  std::vector<std::string> chosen;
  const auto offer = [&](const std::string& name) {
    if (chosen.size() < kMostClasses && std::ranges::count(chosen, name) == 0) chosen.push_back(name);
  };
  const std::int64_t listed = tables.classes.keys({model});
  const auto offer_listed = [&] {
    for (std::int64_t key = 0; key < listed; ++key) offer(tables.classes.text({.model = model, .key = key}, "class"));
  };
  if (std::cmp_less_equal(listed, kMostClasses)) offer_listed();
  for (const RowKey at : tables.commonest_confusions(model)) {
    for (const std::string_view side : {"actual", "predicted"}) offer(tables.cells.text(at, side));
  }
  offer_listed();
  return chosen;
}

JsonObject confusion(const ClassTables& tables, std::int64_t model) {
  const std::vector<std::string> names = mapped_classes(tables, model);
  const auto place = [&](RowKey at, std::string_view side) -> std::int64_t {
    return std::ranges::find(names, tables.cells.text(at, side)) - names.begin();
  };
  std::vector<JsonObject> cells;
  for (RowKey at{model}; at.key < tables.cells.keys({model}); ++at.key) {
    if (place(at, "actual") == std::ssize(names) || place(at, "predicted") == std::ssize(names)) continue;
    cells.push_back(fields_of(tables.cells, at, {"count", "share_of_actual"}));
    for (const std::string_view side : {"actual", "predicted"}) cells.back().emplace(side, Value(place(at, side)));
  }
  return {{"names", Json::list(names, mention)}, {"cells", Json::list(cells, std::identity())}};
}

}  // namespace

std::string html_page(const Report& report, const ClassRequest& request, Length length) {
  const ClassTables tables(report);
  Page page{"classes", class_document(report, request, length)};
  add_answer(page, tables);
  tables.add_thresholds(page.answer, request);
  lead_with_verdict(page.answer, report, request.uncertainty);
  const ChartData::Metric macro_f1{"f1@macro", tables.averages, "f1"};
  const ChartData charts(report, tables.ranking, {macro_f1, {"accuracy", tables.overall, "accuracy"}});
  page.data = charts.compose(kMostModels, [&](JsonObject& own, std::int64_t model) {
    const auto describe = [&](RowKey at) {
      JsonObject row = fields_of(tables.classes, at, {"support", "precision", "recall"});
      row.emplace("class", mention(tables.classes.text(at, "class")));
      return row;
    };
    own.emplace("classes", Json::list(tables.weakest_classes(model) | std::views::take(kMostClasses), describe));
    own.emplace("slices", charts.slices(model, tables.weakest_slices(model, ChartData::kMostSlices), {macro_f1}));
    own.emplace("class_count", Value(tables.classes.keys({model})));
    if (tables.cells) own.emplace("confusion", confusion(tables, model));
  });
  return render_html(std::move(page), report);
}

}  // namespace scoresweep::detail
