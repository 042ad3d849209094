#include "request/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <scoresweep/classes.hpp>
#include <scoresweep/error.hpp>

#include "support/text.hpp"

namespace scoresweep {
namespace {

using detail::split;

constexpr std::int64_t kMostGridPoints = 1'000'001;

double number(std::string_view option, std::string_view typed) {
  const auto parsed = detail::parse_number(detail::trim(typed));
  if (parsed && std::isfinite(*parsed)) return *parsed;
  throw InputError(
      fmt::format("--{} takes a number, not \"{}\"", option, typed),
      typed.ends_with('%') ? "type a share, such as 0.05 for 5%" : "type it plainly, as in 0.25, 1000000 or 1e6");
}

void append_numbers(std::vector<double>& numbers, std::string_view option, std::string_view typed) {
  for (const std::string_view part : split(typed, ',')) numbers.push_back(number(option, part));
}

/// Steps in whole numbers of the finest decimal place, so that no error builds up.
std::vector<double> grid(std::string_view typed) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("--grid {} {}", typed, cause), "type FROM:TO:STEP, such as --grid 0:1:0.01");
  };
  const auto parts = split(typed, ':');
  if (parts.size() != 3) throw refusal("is not three numbers");
  std::array<detail::Decimal, 3> decimals;
  std::ranges::transform(parts, decimals.begin(), [](auto part) { return detail::decimal_of(number("grid", part)); });
  const int finest = std::ranges::min(decimals, {}, &detail::Decimal::exponent).exponent;
  const auto whole = [&](detail::Decimal decimal) {
    __int128 digits = decimal.digits;
    for (int exponent = decimal.exponent; exponent > finest; --exponent) {
      if (__builtin_mul_overflow(digits, 10, &digits) || digits >> 120 != (digits < 0 ? -1 : 0)) {
        throw refusal("spans too many decimal places");
      }
    }
    return digits;
  };
  const auto [from, to, step] = std::array{whole(decimals[0]), whole(decimals[1]), whole(decimals[2])};
  if (step <= 0) throw refusal("needs a step above 0");
  if (to < from) throw refusal("ends before it begins");
  if ((to - from) / step >= kMostGridPoints) {
    throw refusal(fmt::format("has more than {} thresholds", detail::with_commas(kMostGridPoints)));
  }
  std::vector<double> thresholds;
  for (__int128 at = from; at <= to; at += step) thresholds.push_back(number("grid", fmt::format("{}e{}", at, finest)));
  return thresholds;
}

Cost cost(std::string_view typed) {
  Cost cost;
  std::optional<double> fn;
  std::optional<double> fp;
  const auto parts = split(typed, ',');
  for (const std::string_view part : parts) {
    const auto sides = split(part, '=');
    const std::string name = detail::lower_case(sides[0]);
    if (sides.size() != 2 || (name != "fn" && name != "fp")) continue;
    // What starts as a number does is a slip, such as 5%, and no column's name.
    const bool is_column =
        sides[1].find_first_of("0123456789+-.$") > 0 && !sides[1].empty() && !detail::parse_number(sides[1]);
    if (is_column) (name == "fn" ? cost.fn_column : cost.fp_column) = sides[1];
    (name == "fn" ? fn : fp) = is_column ? 1 : number("cost", sides[1]);
  }
  if (parts.size() == 2 && fn && fp) return {*fn, *fp, cost.fn_column, cost.fp_column};
  throw InputError(fmt::format("--cost \"{}\" does not give both costs", typed),
                   "type the cost of a miss and of a false alarm, such as --cost fn=100,fp=5");
}

template <class Whole>
Whole whole_number(std::string_view option, std::string_view typed, Whole most) {
  const std::string_view text = detail::trim(typed);
  Whole exact = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exact);
  if (error == std::errc() && end == text.end() && std::cmp_greater_equal(exact, 0) && exact <= most) return exact;
  const double real = detail::parse_number(text).value_or(-1);  // such as 1e4
  if (real >= 0 && real <= std::min<double>(most, 0x1p53) && real == std::floor(real)) return static_cast<Whole>(real);
  throw InputError(fmt::format("--{} takes a whole number from 0 to {}, not \"{}\"", option, most, typed));
}

using Typed = std::string_view;

/// The options of any request that has an `uncertainty`, after its own.
template <class Target, std::size_t kOwn>
constexpr auto with_uncertainty(const std::array<Option<Target>, kOwn>& own) {
  constexpr auto kShared = std::to_array<Option<Target>>({
      {"ci", "LEVEL", "An interval for each metric, at a level such as 0.95", false,
       [](Target& target, Typed typed) { target.uncertainty.ci = number("ci", typed); }},
      {"bootstrap", "N", "Replicates for the intervals that have no closed form (default: 1000; 0 leaves those out)",
       false,
       [](Target& target, Typed typed) {
         target.uncertainty.bootstrap = whole_number("bootstrap", typed, Uncertainty::kMostReplicates);
       }},
      {"seed", "S", "Which replicates are drawn (default: 0)", false,
       [](Target& target, Typed typed) { target.uncertainty.seed = whole_number("seed", typed, UINT64_MAX); }},
      {"baseline", "MODEL", "Compare every other model with this one, on the same rows", false,
       [](Target& target, Typed typed) { target.uncertainty.baseline = typed; }},
      {"require", "GATE",
       "Exit with status 1 unless this holds: 'recall@fpr=0.01>=0.8', 'roc_auc.delta.low>=-0.002' or "
       "'slices:roc_auc>=0.7'",
       true, [](Target& target, Typed typed) { target.uncertainty.require.emplace_back(typed); }},
  });
  std::array<Option<Target>, kOwn + kShared.size()> all{};
  std::ranges::copy(kShared, std::ranges::copy(own, all.begin()).out);
  return all;
}

constexpr auto kOptions = std::to_array<Option<Request>>({
    {"at", "RULE",
     "An operating point: threshold=T, fpr=X, recall=X, precision=X, fpr.high=X, recall.low=X, flag-rate=X, top=K, "
     "max-f1, "
     "max-fbeta, max-mcc, max-youden, eer or min-cost (default: fpr=0.01, recall=0.9 and max-f1)",
     true,
     [](Request& request, Typed typed) {
       auto& rules = request.at ? *request.at : request.at.emplace();
       for (const Typed part : split(typed, ',')) rules.emplace_back(part);
     }},
    {"grid", "FROM:TO:STEP", "A confusion matrix at each of these thresholds", false,
     [](Request& request, Typed typed) { request.grid = grid(typed); }},
    {"prevalence", "P,...", "A scenario for each: the results if this share of the rows were positive", true,
     [](Request& request, Typed typed) { append_numbers(request.prevalence, "prevalence", typed); }},
    {"volume", "N", "Scenarios total this many rows, such as a day's traffic", false,
     [](Request& request, Typed typed) { request.volume = number("volume", typed); }},
    {"cost", "fn=A,fp=B", "What a miss and a false alarm cost: numbers, or columns as in fn=amount,fp=5", false,
     [](Request& request, Typed typed) { request.cost = cost(typed); }},
    {"beta", "B", "Adds F-beta, where recall counts B times as much as precision", false,
     [](Request& request, Typed typed) { request.beta = number("beta", typed); }},
    {"max-fpr", "X,...", "The ROC area up to this false positive rate", true,
     [](Request& request, Typed typed) { append_numbers(request.max_fpr, "max-fpr", typed); }},
    {"min-recall", "X,...", "The PR area from this recall on", true,
     [](Request& request, Typed typed) { append_numbers(request.min_recall, "min-recall", typed); }},
    {"hull", "", "The areas of the ROC convex hull and of its achievable PR curve", false,
     [](Request& request, Typed) { request.hull = true; }},
    {"calibration", "", "How good the scores are as probabilities: Brier, log loss, ECE and a reliability table", false,
     [](Request& request, Typed) { request.calibration = true; }},
    {"bins", "N", "Calibration in this many bins of equal width (default: 10)", false,
     [](Request& request, Typed typed) {
       request.bins = static_cast<int>(detail::parse_count("bins", typed, Request::kMostBins));
       request.calibration = true;
     }},
    {"logits", "", "Calibration, where the scores are log-odds", false,
     [](Request& request, Typed) { request.logits = request.calibration = true; }},
    {"negative-rate", "R", "Only this share of the negatives was kept, so each weighs 1/R", false,
     [](Request& request, Typed typed) { request.negative_rate = number("negative-rate", typed); }},
    {"per-slice-thresholds", "", "Each slice chooses its own thresholds, in place of the overall ones", false,
     [](Request& request, Typed) { request.per_slice_thresholds = true; }},
});

constexpr const Option<Request>& binary_option(std::string_view name) {
  return *std::ranges::find(kOptions, name, &Option<Request>::name);
}

/// An option that means for each class what it means for a binary model.
constexpr Option<ClassRequest> for_classes(std::string_view name, void (*apply)(ClassRequest&, Typed)) {
  const Option<Request>& option = binary_option(name);
  return {name, option.value, option.help, option.repeatable, apply};
}

ZeroDivision zero_division(Typed typed) {
  const std::string choice = detail::lower_case(detail::trim(typed));
  if (choice == "skip") return ZeroDivision::skip;
  if (detail::parse_number(choice) == 0) return ZeroDivision::zero;
  if (detail::parse_number(choice) == 1) return ZeroDivision::one;
  throw InputError(fmt::format("--zero-division takes 0, 1 or skip, not \"{}\"", typed));
}

Rule rule_of_threshold(Typed typed) {
  try {
    return typed;
  } catch (const InputError&) {
    throw InputError(fmt::format("--threshold takes a number or a rule, not \"{}\"", typed),
                     "type one for all labels, as in 0.3, or a rule of --at that chooses each one's, as in fpr=0.001");
  }
}

constexpr auto kClassOptions = std::to_array<Option<ClassRequest>>({
    {"only", "A,B,...", "List and average only these classes, each with a row in every slice", true,
     [](ClassRequest& request, Typed typed) { request.only.emplace_back(typed); }},
    {"zero-division", "0|1|skip", "How an undefined precision, recall or F1 enters an average (default: 0)", false,
     [](ClassRequest& request, Typed typed) { request.zero_division = zero_division(typed); }},
    {"threshold", "T|RULE",
     "Multilabel: a label is predicted where its score is at least this (default: 0.5); a rule of --at, such as "
     "fpr=0.001, chooses one for each label",
     false,
     [](ClassRequest& request, Typed typed) {
       if (detail::parse_number(detail::trim(typed))) {
         request.threshold = number("threshold", typed);
       } else {
         request.threshold_rule = rule_of_threshold(typed);
       }
     }},
    {"top", "K", "Adds how often the true class is among the K highest scores", false,
     [](ClassRequest& request, Typed typed) {
       request.top = detail::parse_count("top", typed, std::numeric_limits<std::int32_t>::max());
     }},
    {"ovo", "", "Adds the mean ROC-AUC over all pairs of classes (Hand and Till)", false,
     [](ClassRequest& request, Typed) { request.ovo = true; }},
    {"at", "RULE",
     "An operating point for each class against the rest: threshold=T, fpr=X, recall=X, precision=X, fpr.high=X, "
     "recall.low=X, flag-rate=X, top=K, max-f1, max-fbeta, max-mcc, max-youden, eer or min-cost",
     true,
     [](ClassRequest& request, Typed typed) {
       for (const Typed part : split(typed, ',')) request.at.emplace_back(part);
     }},
    {"calibration", "", "How good the top class's score is as the probability of being right", false,
     [](ClassRequest& request, Typed) { request.calibration = true; }},
    for_classes("bins",
                [](ClassRequest& request, Typed typed) {
                  request.bins = static_cast<int>(detail::parse_count("bins", typed, Request::kMostBins));
                  request.calibration = true;
                }),
    {"logits", "", "Calibration, where the softmax of the scores gives the probabilities", false,
     [](ClassRequest& request, Typed) { request.logits = request.calibration = true; }},
    {"cost", "fn=A,fp=B", "What a miss and a false alarm cost", false,
     [](ClassRequest& request, Typed typed) { request.cost = cost(typed); }},
    for_classes("beta", [](ClassRequest& request, Typed typed) { request.beta = number("beta", typed); }),
    for_classes("per-slice-thresholds", [](ClassRequest& request, Typed) { request.per_slice_thresholds = true; }),
});

using namespace std::string_view_literals;

// In the order of the enumeration.
constexpr std::array kDevices{"auto"sv, "cpu"sv, "gpu"sv, "reference"sv};

constexpr std::int64_t kMostThreads = 1 << 16;

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = "kmgt"sv.find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (prefix == std::string_view::npos) return std::nullopt;
  if (rest.empty() || rest == "b") return std::pow(1000, prefix + 1);
  if (rest == "i" || rest == "ib") return std::pow(1024, prefix + 1);
  return std::nullopt;
}

[[noreturn]] void refuse(std::string_view option, std::string_view typed, const std::string& advice) {
  throw InputError(fmt::format("--{} cannot be \"{}\"", option, typed), advice);
}

std::int64_t parse_size(std::string_view option, std::string_view typed) {
  const std::size_t unit_start = typed.find_last_of("0123456789") + 1;
  const double bytes = detail::parse_number(detail::trim(typed.substr(0, unit_start))).value_or(0) *
                       bytes_in(detail::lower_case(detail::trim(typed.substr(unit_start)))).value_or(0);
  if (!(bytes >= 1 && bytes < 0x1p63)) refuse(option, typed, "give a size such as 2GB or 512MiB");
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

std::span<const Option<ClassRequest>> class_request_options() {
  static constexpr auto kAll = with_uncertainty(kClassOptions);
  return kAll;
}

std::span<const Option<Request>> request_options() {
  static constexpr auto kAll = with_uncertainty(kOptions);
  return kAll;
}

namespace detail {

constexpr Option<Execution> kDeviceOption{
    "device", "DEVICE", "Where to evaluate: auto (the default: the faster one), cpu, gpu or reference", false,
    [](Execution& execution, std::string_view typed) {
      execution.device = static_cast<Device>(parse_choice("device", typed, kDevices));
    }};

constexpr Option<Execution> kThreadsOption{"threads", "N", "CPU threads; by default one for each core", false,
                                           [](Execution& execution, std::string_view typed) {
                                             execution.threads = parse_count("threads", typed, kMostThreads);
                                           }};

constexpr Option<MemoryLimit> kMemoryLimitOption{
    "memory-limit", "SIZE", "The most to use, such as 2GB or 512MiB; eval keeps the rest in a temporary folder", false,
    [](MemoryLimit& limit, std::string_view typed) { limit = parse_size("memory-limit", typed); }};

std::size_t parse_choice(std::string_view option, std::string_view typed, std::span<const std::string_view> choices) {
  const auto choice = std::ranges::find(choices, lower_case(trim(typed)));
  if (choice == choices.end()) refuse(option, typed, fmt::format("choose one of {}", fmt::join(choices, ", ")));
  return choice - choices.begin();
}

void record_options(TypedOptions typed, Settings& settings) {
  for (auto& option : settings.options) {
    if (std::ranges::count(typed, option.first, &TypedOptions::value_type::first) == 0)
      typed.push_back(std::move(option));
  }
  settings.options = std::move(typed);
}

}  // namespace detail

}  // namespace scoresweep
