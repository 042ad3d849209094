#include "driver/earlier_points.hpp"

#include <cmath>

#include <scoresweep/error.hpp>

namespace scoresweep::detail {
namespace {

using namespace std::string_view_literals;

template <class T>
T required(const std::optional<Value>& cell) {
  if (cell && std::holds_alternative<T>(*cell)) return std::get<T>(*cell);
  throw InputError("its points lack a model, slice, rule or threshold");
}

std::optional<double> number_or_null(const std::optional<Value>& cell) {
  if (cell == Value()) return std::nullopt;
  return cell == Value("inf"sv) ? HUGE_VAL : cell == Value("-inf"sv) ? -HUGE_VAL : required<double>(cell);
}

}  // namespace

void EarlierPoints::add(std::string_view table, const Row& row) {
  const std::string model(required<std::string_view>(row("model")));
  if (table == "summary") {
    is_lower_[model] = row("lower") == Value(true);
    return;
  }
  if (required<std::int64_t>(row("slice")) > 0) return;
  const ChosenThreshold point{model, number_or_null(row("scenario").value_or(Value())),
                              std::string(required<std::string_view>(row("rule"))), number_or_null(row("threshold"))};
  // A point that was undefined has a null threshold too, which must not pass for "flag nothing".
  if (point.threshold || row("tp") != Value()) return thresholds_.push_back(point);
  if (!point.scenario) throw InputError(point.rule + " has no threshold there, since that data had only one class");
}

std::vector<ChosenThreshold> EarlierPoints::finish() && {
  if (thresholds_.empty()) throw InputError("it has no operating points");
  for (ChosenThreshold& chosen : thresholds_) chosen.lower = is_lower_[chosen.model];
  return std::move(thresholds_);
}

}  // namespace scoresweep::detail
