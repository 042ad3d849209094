// Options and output that several commands share.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <scoresweep/scoresweep.hpp>

#include "cli/command.hpp"
#include "report/composing.hpp"
#include "request/options.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {

// Headings in the help.
constexpr std::string_view kOutputSection = "OUTPUT";
constexpr std::string_view kExecutionSection = "EXECUTION";

enum class Format : std::uint8_t { table, markdown, json };

extern const Option<Format> kFormatOption;

/// Notes the inputs and the options in the settings, apart from those that only say where the results go.
void record(const Typed& typed, Settings& settings);

/// To standard output: the report itself as JSON, or else the document that `describe` makes of it.
void print(const Report& report, Format format, const std::function<Document()>& describe, int threads = 0);

}  // namespace scoresweep::detail
