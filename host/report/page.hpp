// What the pages of both commands are made of.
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

/// The data of the charts that both commands have. It is an excerpt whose size does not grow with the report's.
class ChartData {
 public:
  /// A column of a table, and the name that intervals know it by.
  struct Metric {
    std::string_view name;
    const TableIndex& table;
    std::string_view field;
  };

  /// `ranking` has every model, the best first. Slices are compared by the first metric.
  ChartData(const Report& report, std::span<const std::int64_t> ranking, std::vector<Metric> metrics);

  /// `add_own` adds a command's own data about each of the best `most_models`.
  [[nodiscard]] JsonObject compose(std::int64_t most_models,
                                   const std::function<void(JsonObject&, std::int64_t model)>& add_own) const;

 private:
  [[nodiscard]] std::string name(std::int64_t model) const { return subjects_.text({model}, "model"); }
  /// Returns each model's step, if they are checkpoints.
  std::map<std::int64_t, double> add_series(JsonObject& data) const;
  [[nodiscard]] Json reliability(std::int64_t model) const;
  [[nodiscard]] Json weakest_slices(std::int64_t model, std::span<const std::int64_t> interval_rows) const;

  const Report& report_;
  std::span<const std::int64_t> ranking_;
  std::vector<Metric> metrics_;
  TableIndex subjects_;
};

/// These fields of a row.
JsonObject fields_of(const TableIndex& table, RowKey at, std::initializer_list<std::string_view> fields);

}  // namespace scoresweep::detail
