// What is known of each metric apart from its value. Tables, gates, intervals and renderers all read it from here.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include <scoresweep/request.hpp>

namespace scoresweep::detail {

class Calibration;
class Confusion;

/// A set of the tables whose cells have names, such as `recall@fpr=0.01`, by which gates and intervals know them.
using Tables = std::uint32_t;
constexpr Tables kSummary = 1U << 0;
constexpr Tables kPoints = 1U << 1;  ///< `grid` has the same columns
constexpr Tables kPartialRoc = 1U << 2;
constexpr Tables kPartialPr = 1U << 3;
constexpr Tables kCalibration = 1U << 4;
constexpr Tables kOverallTable = 1U << 5;
constexpr Tables kClasses = 1U << 6;
constexpr Tables kAverages = 1U << 7;

/// The set of the one table with this name; empty if its cells have no names.
Tables table_named(std::string_view name);

/// A set of the things that a request may ask for, or that the rows may have.
using Needs = std::uint32_t;
constexpr Needs kNeedsAreas = 1U << 0;
constexpr Needs kNeedsInterpolation = 1U << 1;
constexpr Needs kNeedsHull = 1U << 2;
constexpr Needs kNeedsGroups = 1U << 3;
constexpr Needs kNeedsCalibration = 1U << 4;
constexpr Needs kNeedsCost = 1U << 5;
constexpr Needs kNeedsBeta = 1U << 6;
constexpr Needs kNeedsTop = 1U << 7;
constexpr Needs kNeedsOvo = 1U << 8;

/// What the formulas of an operating point take from the request.
struct PointOptions {
  std::optional<Cost> cost{};
  std::optional<double> beta{};
};

struct Metric {
  enum class Format : std::uint8_t { decimal, percent, amount, times };
  enum class Better : std::uint8_t { higher, lower, nearer_one, neither };
  enum class Role : std::uint8_t {
    sample,    ///< describes the rows, whatever the model; has an interval only if a gate asks for one
    count,     ///< a model's count or threshold, which likewise has an interval only for a gate
    detail,    ///< this and the later roles get an interval from --ci
    headline,  ///< a reader is shown its interval
    leading,   ///< sums a model up, so its interval is shown even where there are many models
  };
  using OfPoint = double (*)(const Confusion&, const PointOptions&);
  using OfCalibration = double (Calibration::*)() const;

  std::string_view name;
  Tables tables;
  std::string_view title;
  Format format;
  Better better;
  Role role;
  /// With a formula, the metric is a column of every table of that kind. The others need a line in their table.
  std::variant<std::monostate, OfPoint, OfCalibration> formula{};
  Needs needs = 0;

  [[nodiscard]] bool is_available(Needs met) const { return (needs & ~met) == 0; }
};

/// Those with a formula are in the order of their columns.
std::span<const Metric> all_metrics();
/// Null if there is none, as for a table's keys.
const Metric* find_metric(std::string_view name);
/// Whether the cells of a column have names in this table. Those of `grid` have none, though it has the columns of
/// `points`.
bool is_named_in(std::string_view table, std::string_view column);
/// For a name in the source. Throws std::logic_error if it is not declared.
const Metric& metric_named(std::string_view name);

}  // namespace scoresweep::detail
