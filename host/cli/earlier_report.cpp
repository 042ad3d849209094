#include "cli/earlier_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include <scoresweep/error.hpp>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using Json = nlohmann::json;

/// One member of the outermost object, or null. A grid may make a report huge, so no other member is kept, and
/// nothing after this one is read. Throws Json::exception.
Json read_member(std::istream& file, std::string_view name) {
  struct Found {};
  Json member;
  bool wanted = false;
  try {
    std::ignore = Json::parse(file, [&](int depth, Json::parse_event_t event, Json& parsed) {
      using Event = Json::parse_event_t;
      if (depth == 1 && event == Event::key) wanted = parsed.get<std::string>() == name;
      if (depth == 1 && wanted && (event == Event::array_end || event == Event::object_end)) {
        member = std::move(parsed);
        throw Found();
      }
      return depth == 0 || wanted;
    });
  } catch (const Found&) {
    return member;
  }
  return nullptr;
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
    for (const Json& point : read_member(file, "points")) {
      if (!point.at("slice").empty()) continue;
      const ChosenThreshold& chosen =
          thresholds.emplace_back(point.at("model").get<std::string>(), number_or_null(point.value("scenario", Json())),
                                  point.at("rule").get<std::string>(), number_or_null(point.at("threshold")));
      // An undefined point has a null threshold too, which must not pass for "flag nothing".
      if (!chosen.threshold && point.value("tp", Json(0)).is_null()) {
        if (!chosen.scenario) {
          throw refusal(fmt::format("{} has no threshold there, since that data had only one class", chosen.rule));
        }
        thresholds.pop_back();
      }
    }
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
    auto names = read_member(file, "settings").at("tables").get<std::vector<std::string>>();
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
