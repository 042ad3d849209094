#include "io/tally/tally_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <scoresweep/error.hpp>

#include "ingest/labels.hpp"
#include "metrics/score_order.hpp"
#include "support/sorted.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using Json = nlohmann::ordered_json;

Type known_score_type(const std::string& name, const std::string& file) {
  if (const std::optional<Type> type = score_type_named(name)) return *type;
  throw InputError(fmt::format("{}: the tally has scores of the unknown type {}", file, in_quotes(name)));
}

template <class Items, class Describe>
std::vector<std::string> described(const Items& items, Describe describe) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(describe(item));
  sort_distinct(texts);
  return texts;
}

}  // namespace

TallyInfo TallyInfo::describe(const Dataset& schema, std::vector<std::string> positive, double negative_rate) {
  TallyInfo info{.positive = std::move(positive), .negative_rate = negative_rate};
  info.weighted = schema.weights && !schema.weights->are_counts;
  for (const Model& model : schema.models) {
    if (!model.undefined) info.models.push_back({model.name, model.scores.type, model.lower});
  }
  for (const Slicing& slicing : schema.slicings) {
    auto& columns = info.by.emplace_back();
    for (const auto& [name, value] : slicing.slices.front()) {
      if (std::ranges::count(kTallyColumns, name) > 0) {
        throw InputError(
            fmt::format("a tally has a column {} of its own, so it cannot be sliced by one", in_quotes(name)),
            "rename that column in the input, or leave it out of --by");
      }
      columns.push_back(name);
    }
  }
  return info;
}

TallyInfo TallyInfo::parse(const std::string& json, const std::string& file) {
  try {
    const auto object = Json::parse(json);
    if (const double version = object.at("version"); version != kTallyVersion) {
      throw InputError(fmt::format("{} is a tally of version {}, and this scoresweep reads version {}", file, version,
                                   kTallyVersion),
                       "use a newer scoresweep");
    }
    TallyInfo info;
    for (const auto& model : object.value("models", Json::array())) {
      info.models.push_back(
          {model.at("name"), known_score_type(model.at("score_type"), file), model.value("lower", false)});
    }
    info.by = object.value("by", info.by);
    info.positive = object.value("positive", info.positive);
    info.weighted = object.value("weighted", info.weighted);
    info.negative_rate = object.value("negative_rate", info.negative_rate);
    return info;
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: the {} metadata cannot be read: {}", file, kTallyKey, error.what()));
  }
}

std::string TallyInfo::json() const {
  Json object = {{"version", kTallyVersion}};
  for (const Entry& model : models) {
    object["models"].push_back({{"name", model.name}, {"score_type", name_of(model.type)}, {"lower", model.lower}});
  }
  object["by"] = by;
  object["positive"] = positive;
  object["weighted"] = weighted;
  object["negative_rate"] = negative_rate;
  try {
    return object.dump();
  } catch (const Json::type_error&) {
    throw InputError("a tally cannot hold a column name or label that is not UTF-8", "save the input as UTF-8");
  }
}

void TallyInfo::require_match(const std::string& file, const TallyInfo& first, const std::string& first_file) const {
  const auto compare = [&](std::string_view what, auto TallyInfo::* member, auto describe) {
    const auto own = described(this->*member, describe);
    const auto other = described(first.*member, describe);
    if (own == other) return;
    const auto shown = [](const auto& texts) {
      return texts.empty() ? "none" : fmt::to_string(fmt::join(texts, ", "));
    };
    throw InputError(fmt::format("the tallies do not match in their {}: {} has {}, but {} has {}", what, file,
                                 shown(own), first_file, shown(other)),
                     "evaluate together only tallies that were saved with the same options");
  };
  compare("models", &TallyInfo::models, [](const Entry& model) { return in_quotes(model.name); });
  compare("score types", &TallyInfo::models,
          [](const Entry& model) { return fmt::format("{} as {}", in_quotes(model.name), name_of(model.type)); });
  compare("--lower", &TallyInfo::models, [](const Entry& model) {
    return fmt::format("{} {}", model.lower ? "lower" : "higher", in_quotes(model.name));
  });
  compare("slices", &TallyInfo::by, [](const std::vector<std::string>& columns) {
    return fmt::format("--by {}", fmt::join(described(columns, in_quotes), ","));
  });
  compare("positive labels", &TallyInfo::positive, in_quotes);
}

std::vector<std::string> positive_labels(const Selection& selection) {
  std::vector<std::string_view> typed;
  for (const std::string& list : selection.positive) std::ranges::copy(split(list, ','), std::back_inserter(typed));
  if (typed.empty()) typed.emplace_back("1");
  return described(typed,
                   [](std::string_view label) { return label_spelling(label) == "yes" ? "1" : label_spelling(label); });
}

}  // namespace scoresweep::detail
