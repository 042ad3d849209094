#include "cli/earlier_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include <scoresweep/error.hpp>

#include "driver/shared_options.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kSettings = "settings";

/// Passes `use` each row of a table, or the settings. A report may be huge, so nothing is kept, and what follows that
/// member is not read. Throws Json::exception.
void read_member(std::istream& file, std::string_view name, const std::function<void(const Json&)>& use) {
  struct Finished {};
  bool wanted = false;
  const auto on_event = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth == 1 && event == Event::key) wanted = parsed.get<std::string>() == name;
    const bool is_record = wanted && event == Event::object_end && depth == (name == kSettings ? 1 : 2);
    if (is_record) use(parsed);
    if (wanted && depth == 1 && (event == Event::array_end || event == Event::object_end)) throw Finished();
    return depth == 0 || (wanted && !is_record);
  };
  try {
    std::ignore = Json::parse(file, on_event);
  } catch (const Finished&) {
    return;
  }
}

std::optional<double> number_or_null(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return value == "inf" || value == "-inf" ? parse_number(value.get<std::string>()) : value.get<double>();
}

}  // namespace

std::vector<ChosenThreshold> read_thresholds(const std::filesystem::path& report) {
  const auto refusal = [&](std::string_view problem) {
    return InputError(fmt::format("--thresholds-from {}: {}", report.string(), problem),
                      "name the report.json that --out wrote, or what --format json printed");
  };
  if (std::error_code ignored; is_directory(report, ignored)) throw refusal("it is a folder");
  std::ifstream file(report);
  if (!file) throw refusal(std::strerror(errno));

  std::vector<ChosenThreshold> thresholds;
  try {
    std::map<std::string, bool> is_lower;
    if (is_regular_file(report)) {  // a pipe can be read only once
      std::ifstream again(report);
      read_member(again, "summary", [&](const Json& row) { is_lower[row.at("model")] = row.value("lower", false); });
    }
    read_member(file, "points", [&](const Json& point) {
      if (!point.at("slice").empty()) return;
      carry_threshold({point.at("model").get<std::string>(), number_or_null(point.value("scenario", Json())),
                       point.at("rule").get<std::string>(), number_or_null(point.at("threshold"))},
                      !point.value("tp", Json(0)).is_null(), thresholds);
    });
    for (ChosenThreshold& chosen : thresholds) {
      if (const auto found = is_lower.find(chosen.model); found != is_lower.end()) chosen.lower = found->second;
    }
  } catch (const InputError& error) {
    throw refusal(error.what());
  } catch (const Json::parse_error& error) {
    throw refusal(fmt::format("it is not JSON, or is cut off (at byte {})", with_commas(error.byte)));
  } catch (const Json::exception&) {
    throw refusal("its points lack a model, slice, rule or threshold");
  }
  if (thresholds.empty()) throw refusal("it has no operating points");
  return thresholds;
}

std::vector<std::string> read_table_names(const std::filesystem::path& report) {
  std::ifstream file(report);
  try {
    std::vector<std::string> names;
    read_member(file, kSettings, [&](const Json& settings) { settings.at("tables").get_to(names); });
    // These name files that will be deleted, so none may lead out of the folder.
    std::erase_if(names, [](const std::string& name) {
      return !std::ranges::all_of(name, [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; });
    });
    return names;
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace scoresweep::detail
