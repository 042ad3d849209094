#include "cli/common_options.hpp"

#include <unistd.h>

#include <array>

#include "cli/streams.hpp"
#include "report/json.hpp"

namespace scoresweep::detail {
namespace {

using namespace std::string_view_literals;

// In the order of the enumeration.
constexpr std::array kFormats{"table"sv, "markdown"sv, "json"sv};

}  // namespace

constexpr Option<Format> kFormatOption{"format", "FORMAT", "What to print: table (the default), markdown or json",
                                       false, [](Format& format, std::string_view typed) {
                                         format = static_cast<Format>(parse_choice("format", typed, kFormats));
                                       }};

void record(const Typed& typed, Settings& settings) {
  settings.inputs = typed.inputs;
  TypedOptions options;
  for (const auto& [parameter, values] : typed.options) {
    if (parameter->section != kOutputSection) options.emplace_back(parameter->name, values);
  }
  record_options(std::move(options), settings);
}

void print(const Report& report, Format format, const std::function<Document()>& describe, int threads) {
  if (format == Format::json) {
    Workers workers(threads);
    TextStream stream(write_standard_output, workers);
    write_json(report, stream);
  } else {
    write_standard_output(format == Format::markdown ? render_markdown(describe())
                                                     : render_terminal(describe(), display_of(STDOUT_FILENO)));
  }
}

}  // namespace scoresweep::detail
