// Renders a document as Markdown.
#include <fmt/format.h>

#include <cctype>

#include "report/document.hpp"
#include "report/unicode.hpp"

namespace scoresweep::detail {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// Whether the character at `position` could be read as markup or as the start of a link.
bool is_markup(std::string_view text, std::size_t position) {
  const std::string_view before = text.substr(0, position);
  const std::string_view after = text.substr(position + 1);
  switch (text[position]) {
    case '_': return before.empty() || after.empty() || !is_alphanumeric(before.back()) || !is_alphanumeric(after[0]);
    case ':': return after.starts_with("//");
    case '.': return before.ends_with("www");
    case '#': return before.empty() && !after.empty();
    default: return std::string_view("\\`*[]|~$").find(text[position]) != std::string_view::npos;
  }
}

std::string escaped(std::string_view raw) {
  const std::string text = printable(raw);
  std::string result;
  for (std::size_t position = 0; position < text.size(); ++position) {
    const char c = text[position];
    const bool compares = text.compare(position + 1, 2, "= ") == 0;
    if (c == '&') {
      result += "&amp;";
    } else if ((c == '<' || c == '>') && !compares) {
      result += c == '<' ? "&lt;" : "&gt;";
    } else {
      if (is_markup(text, position)) result += '\\';
      result += c;
    }
  }
  return result;
}

std::string render(const Heading& heading) { return fmt::format("### {}\n", escaped(heading.text)); }

std::string render(const Paragraph& paragraph) {
  const std::string text = escaped(paragraph.text);
  switch (paragraph.tone) {
    case Paragraph::Tone::finding: return fmt::format("**{}**\n", text);
    case Paragraph::Tone::aside: return fmt::format("*{}*\n", text);
    case Paragraph::Tone::warning: return fmt::format("- {}\n", text);
    case Paragraph::Tone::command: return fmt::format("    {}\n", printable(paragraph.text));
    default: return text + '\n';
  }
}

std::string render(const Listing& listing) {
  std::string text;
  const auto add_line = [&](auto cell_of) {
    for (const Listing::Column& column : listing.columns) text += fmt::format("| {} ", cell_of(column));
    text += "|\n";
  };
  add_line([](const Listing::Column& column) { return escaped(column.title); });
  add_line([](const Listing::Column& column) { return column.kind == Listing::Kind::figure ? "---:" : "---"; });
  for (std::size_t row = 0; row < listing.columns.front().cells.size(); ++row) {
    add_line([row](const Listing::Column& column) { return escaped(column.cells[row]); });
  }
  return text;
}

}  // namespace

std::string render_markdown(const Document& document) {
  std::string text;
  for (const Block& block : document) {
    if (!text.empty()) text += '\n';
    text += std::visit([](const auto& content) { return render(content); }, block);
  }
  return text;
}

}  // namespace scoresweep::detail
