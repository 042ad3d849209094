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

/// Passes each reader the rows of the table that it is named for, or the settings. A report may be huge, so nothing is
/// kept, and what follows those members is not read. Throws Json::exception.
void read_members(std::istream& file, std::map<std::string_view, std::function<void(const Json&)>> readers) {
  struct Finished {};
  auto reader = readers.end();
  const auto on_event = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth == 1 && event == Event::key) reader = readers.find(parsed.get<std::string>());
    if (reader == readers.end()) return depth == 0;
    const bool is_record = event == Event::object_end && depth == (reader->first == kSettings ? 1 : 2);
    if (is_record) reader->second(parsed);
    if (depth == 1 && (event == Event::array_end || event == Event::object_end)) {
      readers.erase(std::exchange(reader, readers.end()));
      if (readers.empty()) throw Finished();
    }
    return !is_record;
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
  std::map<std::string, std::optional<bool>> is_lower;
  const auto read_direction = [&](const Json& row) { is_lower[row.at("model")] = row.value("lower", false); };
  const auto read_point = [&](const Json& point) {
    if (!point.at("slice").empty()) return;
    carry_threshold({point.at("model").get<std::string>(), number_or_null(point.value("scenario", Json())),
                     point.at("rule").get<std::string>(), number_or_null(point.at("threshold"))},
                    !point.value("tp", Json(0)).is_null(), thresholds);
  };
  try {
    read_members(file, {{"summary", read_direction}, {"points", read_point}});
  } catch (const InputError& error) {
    throw refusal(error.what());
  } catch (const Json::parse_error& error) {
    throw refusal(fmt::format("it is not JSON, or is cut off (at byte {})", with_commas(error.byte)));
  } catch (const Json::exception&) {
    throw refusal("its points lack a model, slice, rule or threshold");
  }
  if (thresholds.empty()) throw refusal("it has no operating points");
  for (ChosenThreshold& chosen : thresholds) chosen.lower = is_lower[chosen.model];
  return thresholds;
}

std::vector<std::string> read_table_names(const std::filesystem::path& report) {
  std::ifstream file(report);
  try {
    std::vector<std::string> names;
    read_members(file, {{kSettings, [&](const Json& settings) { settings.at("tables").get_to(names); }}});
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
