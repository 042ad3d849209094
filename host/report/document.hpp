// What a report says, apart from how it looks. All text is plain: each renderer escapes it.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace scoresweep::detail {

struct Heading {
  std::string text;
};

struct Paragraph {
  enum class Tone : std::uint8_t { plain, finding, aside, warning, command };

  std::string text;
  Tone tone = Tone::plain;
};

struct Listing {
  enum class Kind : std::uint8_t {
    group,   ///< a caption that neighbouring rows share; only as the first column
    name,    ///< says which row this is, and may be shortened to fit
    key,     ///< says which row this is, and is never shortened
    phrase,  ///< aligned left, and never shortened
    figure,  ///< aligned right, and never shortened
  };
  struct Column {
    std::string title;
    Kind kind = Kind::figure;
    std::vector<std::string> cells{};
  };

  std::vector<Column> columns;  ///< of equal length
};

using Block = std::variant<Heading, Paragraph, Listing>;
using Document = std::vector<Block>;

struct Display {
  int width = 100;
  bool colour = false;
};

std::string render_terminal(const Document& document, Display display);

/// GitHub-flavoured.
std::string render_markdown(const Document& document);

}  // namespace scoresweep::detail
