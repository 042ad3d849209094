// What the pages of all commands are made of.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/composing.hpp"
#include "report/json.hpp"
#include "report/report_index.hpp"

namespace scoresweep::detail {

/// All text is plain.
struct Page {
  struct Tile {
    std::string caption;
    std::string figure;
  };

  std::string_view command;
  Document numbers;
  Document answer{};  ///< its heading is the page's
  std::vector<Tile> tiles{};
  JsonObject data{};  ///< for the scripts in html/
};

std::string render_html(Page page, const Report& report);

/// The rows of `intervals` or `comparisons`, by model.
using RowsByModel = std::map<std::string, std::vector<std::int64_t>>;

/// The data of the charts that `eval` and `classes` share. It is an excerpt whose size does not grow with the report's.
class ChartData {
 public:
  /// A column of a table, and the name that intervals know it by.
  struct Metric {
    std::string name;
    const TableIndex& table;
    std::string_view field;
    std::int64_t key = 0;
  };

  static constexpr std::int64_t kMostSlices = 12;

  /// `ranking` has every model, the best first. The metrics are drawn against the steps of checkpoints.
  ChartData(const Report& report, std::span<const std::int64_t> ranking, std::vector<Metric> metrics);

  /// `add_own` adds a command's own data about each of the best `most_models`.
  [[nodiscard]] JsonObject compose(std::int64_t most_models,
                                   const std::function<void(JsonObject&, std::int64_t model)>& add_own) const;

  /// A chart of these slices for each of the metrics.
  [[nodiscard]] Json slices(std::int64_t model, std::vector<std::int64_t> worst,
                            const std::vector<Metric>& metrics) const;

 private:
  [[nodiscard]] std::string name(std::int64_t model) const { return subjects_.text({model}, "model"); }
  /// Returns each model's step, if they are checkpoints.
  std::map<std::int64_t, double> add_series(JsonObject& data) const;
  [[nodiscard]] Json reliability(std::int64_t model) const;

  const Report& report_;
  std::span<const std::int64_t> ranking_;
  std::vector<Metric> metrics_;
  TableIndex subjects_;
  RowsByModel interval_rows_;
};

/// These fields of a row.
JsonObject fields_of(const TableIndex& table, RowKey at, std::initializer_list<std::string_view> fields);

}  // namespace scoresweep::detail
