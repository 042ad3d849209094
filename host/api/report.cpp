// The public `Table` and `Report`: reading cells, and finding a metric by its name.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include <scoresweep/error.hpp>
#include <scoresweep/report.hpp>

#include "metrics/metric_names.hpp"

namespace scoresweep {
namespace {

Value value_of(const std::optional<std::string>& text) { return text ? Value{std::string_view(*text)} : Value{}; }

struct ModelValue {
  std::string_view model;
  std::optional<double> value;
  bool resolved;
};

/// The overall values of a metric: of one model or, if that is empty, of all.
std::vector<ModelValue> values_of(const std::vector<Table>& tables, std::string_view name, std::string_view model,
                                  std::optional<double> scenario) {
  const auto [field, where] = detail::MetricName::parse(name);
  const std::string meaning = detail::meaning_of(where);
  std::vector<ModelValue> found;
  for (const Table& table : tables) {
    if (!table.has(field) || !detail::is_named_in(table.name(), field)) continue;
    for (std::int64_t row = 0; row < table.size(); ++row) {
      const bool in_scenario = !table.has("scenario") || table.number(row, "scenario") == scenario;
      if (in_scenario && table.slice(row).empty() && (model.empty() || table.text(row, "model") == model) &&
          detail::meaning_of(detail::MetricName::of_cell(table.name(), field, detail::where_of(table, row)).where) ==
              meaning) {
        found.push_back({table.text(row, "model"), table.number(row, field), !table.range(row, field)});
      }
    }
  }
  return found;
}

}  // namespace

bool Table::has(std::string_view field) const {
  return std::ranges::find(fields_, field, &Field::name) != fields_.end();
}

Value Table::cell(std::int64_t row, std::string_view field) const {
  const auto found = std::ranges::find(fields_, field, &Field::name);
  if (found == fields_.end()) throw InputError(fmt::format("the {} table has no column \"{}\"", name_, field));
  if (row < 0 || row >= size_) throw InputError(fmt::format("the {} table has no row {}", name_, row));
  return found->cell(row);
}

std::optional<double> Table::number(std::int64_t row, std::string_view field) const {
  const Value value = cell(row, field);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (std::holds_alternative<std::monostate>(value)) return std::nullopt;
  throw InputError(fmt::format("\"{}\" in the {} table is not a number", field, name_));
}

std::string_view Table::text(std::int64_t row, std::string_view field) const {
  const Value value = cell(row, field);
  if (const auto* text = std::get_if<std::string_view>(&value)) return *text;
  if (std::holds_alternative<std::monostate>(value)) return {};
  throw InputError(fmt::format("\"{}\" in the {} table is not text", field, name_));
}

const Slice& Table::slice(std::int64_t row) const { return *std::get<const Slice*>(cell(row, "slice")); }

std::optional<Range> Table::range(std::int64_t row, std::string_view field) const {
  if (!std::holds_alternative<double>(cell(row, field))) return std::nullopt;
  const auto& range_of = std::ranges::find(fields_, field, &Field::name)->range;
  return range_of ? range_of(row) : std::nullopt;
}

const Table* Report::find(std::string_view table) const {
  const auto found = std::ranges::find(tables, table, &Table::name);
  return found == tables.end() ? nullptr : &*found;
}

const Table& Report::table(std::string_view table) const {
  if (const Table* found = find(table)) return *found;
  throw InputError(fmt::format("the report has no {} table: the request did not ask for it", table));
}

bool Report::passed() const {
  const Table* gates = find("gates");
  for (std::int64_t row = 0; gates != nullptr && row < gates->size(); ++row) {
    if (!std::get<bool>(gates->cell(row, "passed"))) return false;
  }
  return true;
}

Table Report::notes_table() const {
  const auto all = std::make_shared<const std::vector<Note>>(notes);
  const auto field = [&](std::string_view name, Value (*cell)(const Note&)) {
    return Table::Field{name, [all, cell](std::int64_t row) { return cell((*all)[row]); }};
  };
  return {"notes",
          std::ssize(notes),
          {field("model", [](const Note& note) { return value_of(note.model); }),
           field("slice", [](const Note& note) { return Value{&note.slice}; }),
           find("classes") != nullptr
               ? field("class", [](const Note& note) { return value_of(note.class_name); })
               : field("scenario", [](const Note& note) { return note.scenario ? Value{*note.scenario} : Value{}; }),
           field("rule", [](const Note& note) { return value_of(note.rule); }),
           field("message", [](const Note& note) { return Value{std::string_view(note.message)}; })}};
}

std::optional<double> Report::metric(std::string_view name, std::string_view model,
                                     std::optional<double> scenario) const {
  const std::vector<ModelValue> found = values_of(tables, name, model, scenario);
  if (found.size() == 1) return found.front().value;
  if (found.empty()) {
    throw InputError(
        fmt::format("the report has no \"{}\"{}", name, model.empty() ? "" : fmt::format(" for \"{}\"", model)),
        find("classes") != nullptr
            ? "name a column, such as accuracy, f1@macro or recall@class=severe"
            : "name a column, such as roc_auc, or one at a requested point, such as recall@fpr=0.01");
  }
  throw InputError(fmt::format("the report has {} values of \"{}\"", found.size(), name),
                   "name the model, or read the value from its table");
}

std::string_view Report::best(std::string_view name, std::optional<double> scenario) const {
  std::vector<ModelValue> found = values_of(tables, name, {}, scenario);
  if (found.empty()) std::ignore = metric(name, {}, scenario);  // which explains what is wrong with the name
  std::erase_if(found, [](const ModelValue& one) { return !one.value; });
  if (found.empty()) throw InputError(fmt::format("\"{}\" is undefined for every model", name), "the notes say why");
  using enum detail::Metric::Better;
  const auto better = detail::metric_named(detail::MetricName::parse(name).column).better;
  const auto shortfall = [&](const ModelValue& one) {
    const double value = one.value.value_or(0);
    return better == nearer_one ? std::abs(value - 1) : better == lower ? value : -value;
  };
  return std::ranges::min(found, {}, shortfall).model;
}

bool Report::is_resolved(std::string_view name, std::optional<double> scenario) const {
  return std::ranges::all_of(values_of(tables, name, {}, scenario), &ModelValue::resolved);
}

}  // namespace scoresweep
