// Lists the values of a report that need an interval.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <scoresweep/report.hpp>
#include <scoresweep/uncertainty.hpp>

#include "metrics/metric_names.hpp"
#include "metrics/statistics.hpp"

namespace scoresweep::detail {

/// One metric of one model, in one slice and scenario. Its first three members are positions in an EstimateIndex.
struct Estimate {
  std::uint32_t slice = 0;
  std::uint32_t scenario = 0;
  std::uint32_t metric = 0;
  std::uint16_t table = 0;
  std::uint16_t field = 0;
  std::int64_t row = 0;          ///< among the model's own rows of that table
  double value = 0;              ///< NaN where it is undefined
  std::optional<Range> range{};  ///< where it is unresolved, and there are gates
  const MetricName* name = nullptr;
  std::optional<std::string_view> class_name{};
  Metric::OfPoint formula = nullptr;  ///< if it is a rate of the table of points
  double threshold = NAN;             ///< of that point; NaN flags nothing
  bool is_held = false;               ///< it is the rate that its rule fixes, and has the limits of that threshold

  // An interval is none where it was not asked for, or no method is at hand.
  std::optional<Interval> own{};
  double delta = NAN;  ///< the value less the baseline's
  std::optional<Interval> paired{};
  double p_holm = NAN;

  /// What the same estimate of another model shares.
  [[nodiscard]] auto key() const { return std::tuple(slice, scenario, metric); }
};

/// NaN where the cell is null.
double number_in(const Table& table, std::size_t field, std::int64_t row);

/// The values in a report that need an interval or are named by a gate, and their keys.
class EstimateIndex {
 public:
  struct Metric {
    MetricName name;
    std::string text;
    bool usual;  ///< has an interval even if no gate asks for one
  };

  /// Throws InputError if there are too many, or if their intervals would not fit where rows may take `memory`.
  EstimateIndex(std::vector<Table> tables, const Uncertainty& asked, std::int64_t memory);

  std::vector<std::string_view> models;
  std::vector<const Slice*> slices;  ///< overall first
  std::vector<std::optional<double>> scenarios{std::nullopt};
  std::deque<Metric> metrics;
  std::vector<std::vector<Estimate>> estimates;  ///< by model, in order of key

  /// What the estimates will take, with their intervals and tables.
  [[nodiscard]] std::int64_t bytes() const;

  [[nodiscard]] bool has(const Slice& slice) const { return slice_numbers_.contains(slice); }
  /// Null if the model has no such estimate.
  [[nodiscard]] const Estimate* find(std::size_t model, const Estimate& like) const;

 private:
  void list(std::uint16_t table, const Uncertainty& asked, std::int64_t memory);
  /// The fields of a table that are wanted at one rule, limit or class, each with its metric.
  std::vector<Estimate> wanted_at(std::uint16_t table, const std::string& where, bool in_scenario,
                                  const Uncertainty& asked);

  std::vector<Table> tables_;  // they own the names and the slices
  std::map<Slice, std::uint32_t> slice_numbers_;
  std::map<std::string, std::uint32_t> metric_numbers_;
  std::int64_t size_ = 0;
};

}  // namespace scoresweep::detail
