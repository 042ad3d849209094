#include "report/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include <scoresweep/error.hpp>

#include "report/eval_tables.hpp"
#include "report/page.hpp"
#include "report/unicode.hpp"
#include "support/text.hpp"

// The assembler copies the files, which takes no time, and the system loads them only when they are read.
#define SCORESWEEP_EMBED(name, lines)                                     \
  asm(".pushsection .rodata\n" #name ":\n" lines ".byte 0\n.popsection"); \
  extern "C" __attribute__((visibility("hidden"))) const char name[]  // NOLINT(bugprone-macro-parentheses)
#define SCORESWEEP_FILE(path) ".incbin \"" path "\"\n"
#define SCORESWEEP_OWN(file) SCORESWEEP_FILE(SCORESWEEP_HTML "/" file)

SCORESWEEP_EMBED(scoresweep_page, SCORESWEEP_OWN("page.html"));
SCORESWEEP_EMBED(scoresweep_style, SCORESWEEP_OWN("page.css"));
SCORESWEEP_EMBED(scoresweep_script, SCORESWEEP_OWN("widgets.js") SCORESWEEP_OWN("explorer.js")
                                        SCORESWEEP_OWN("monitor.js") SCORESWEEP_OWN("charts.js"));
#ifdef SCORESWEEP_PLOTLY
SCORESWEEP_EMBED(scoresweep_plotly, SCORESWEEP_FILE(SCORESWEEP_PLOTLY));
#else
SCORESWEEP_EMBED(scoresweep_plotly, "");
#endif

namespace scoresweep::detail {
namespace {

using namespace std::string_view_literals;

// In the order of the enumerations. page.css styles them.
constexpr std::array kTones{"plain"sv, "finding"sv, "aside"sv, "warning"sv, "command"sv};
constexpr std::array kKinds{"name"sv, "name"sv, "key"sv, "phrase"sv, "figure"sv};

std::string escaped(std::string_view raw) { return replaced(replaced(printable(raw), '&', "&amp;"), '<', "&lt;"); }

std::string render(const Heading& heading, int level) {
  return fmt::format("<h{0}>{1}</h{0}>\n", level, escaped(heading.text));
}

std::string render(const Paragraph& paragraph, int /*level*/) {
  return fmt::format("<p class={}>{}</p>\n", kTones.at(static_cast<int>(paragraph.tone)), escaped(paragraph.text));
}

std::string render(const Listing& listing, int /*level*/) {
  std::string html = "<div class=scroll tabindex=0><table>\n";
  const auto kind_of = [](const Listing::Column& column) { return kKinds.at(static_cast<int>(column.kind)); };
  html += "<tr>";
  for (const Listing::Column& column : listing.columns) {
    html += fmt::format("<th class={}>{}</th>", kind_of(column), escaped(column.title));
  }
  for (std::size_t row = 0; row < listing.columns.front().cells.size(); ++row) {
    html += "</tr>\n<tr>";
    for (const Listing::Column& column : listing.columns) {
      // On a phone, each cell shows its own title.
      html += fmt::format("<td class={} data-title=\"{}\">{}</td>", kind_of(column),
                          replaced(escaped(column.title), '"', "&quot;"), escaped(column.cells[row]));
    }
  }
  return html + "</tr></table></div>\n";
}

std::string render(const Document& document, int level) {
  std::string html;
  for (const Block& block : document)
    html += std::visit([=](const auto& content) { return render(content, level); }, block);
  return html;
}

std::string shell_word(std::string_view word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || "_-+=.,:/@"sv.find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return std::string(word);
  return '\'' + replaced(word, '\'', "'\\''") + '\'';
}

/// Arrays have no names, so a call of the library gives only its options.
void add_settings(Document& document, std::string_view command, const Settings& settings) {
  std::string line = settings.inputs.empty() ? "" : fmt::format(" scoresweep {}", command);
  for (const std::string& input : settings.inputs) line += ' ' + shell_word(input);
  for (const auto& [option, values] : settings.options) {
    if (values.empty()) line += " --" + option;
    for (const std::string& value : values)
      line += fmt::format(" --{}{}{}", option, value.starts_with('-') ? '=' : ' ', shell_word(value));
  }
  document.emplace_back(Heading{"To repeat this run"});
  if (!line.empty()) document.emplace_back(Paragraph{line.substr(1), Paragraph::Tone::command});
  document.emplace_back(Paragraph{fmt::format("scoresweep {}, device {}, {} read.", settings.version, settings.device,
                                              counted(settings.rows_read, "row")),
                                  Paragraph::Tone::aside});
}

/// Says right under the heading whether the gates held.
void add_verdict_of_gates(Document& answer, const Report& report) {
  const Table* gates = report.find("gates");
  if (gates == nullptr) return;
  std::set<std::string> failed;
  for (std::int64_t row = 0; row < gates->size(); ++row) {
    if (gates->cell(row, "passed") != Value(true)) failed.insert(mention(gates->text(row, "gate")));
  }
  answer.emplace(answer.begin() + 1, failed.empty()
                                         ? Paragraph{"Every gate passed."}
                                         : Paragraph{fmt::format("{} failed: {}", counted(std::ssize(failed), "gate"),
                                                                 fmt::join(failed, ", ")),
                                                     Paragraph::Tone::warning});
}

}  // namespace

void require_html() {
  if (*scoresweep_plotly != '\0') return;
  throw SystemError("this build cannot write HTML: it was made without plotly.min.js",
                    "install the Python package plotly, or set -DSCORESWEEP_PLOTLY=FILE, and build again");
}

std::string render_html(Page page, const Report& report) {
  require_html();
  add_leading_notes(page.answer, report.notes);
  add_verdict_of_gates(page.answer, report);
  add_settings(page.numbers, page.command, report.settings);
  std::string tiles;
  for (const auto& [caption, figure] : page.tiles) {
    tiles += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escaped(caption), escaped(figure));
  }
  const TableIndex subjects(report, report.tables.front().name());
  return fmt::format(
      fmt::runtime(+scoresweep_page), fmt::arg("subject", escaped(what_was_evaluated(report.settings, subjects))),
      fmt::arg("answer", render(page.answer, 1)), fmt::arg("tiles", tiles),
      fmt::arg("numbers", render(page.numbers, 2)), fmt::arg("data", replaced(Json(page.data).text, '<', "\\u003c")),
      fmt::arg("style", +scoresweep_style), fmt::arg("plotly", +scoresweep_plotly),
      fmt::arg("script", +scoresweep_script));
}

}  // namespace scoresweep::detail
