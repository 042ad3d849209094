// Renders a document as aligned text for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <utility>

#include "report/document.hpp"
#include "report/unicode.hpp"

namespace scoresweep::detail {
namespace {

using Kind = Listing::Kind;

constexpr int kGap = 2;  // before every column, the first included
constexpr int kNarrowestName = 16;
constexpr int kNarrowestDisplay = 60;
constexpr int kMostLinesOfName = 4;

// Select Graphic Rendition codes.
constexpr std::string_view kPlain;
constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kYellow = "33";
constexpr std::string_view kCyan = "36";
constexpr std::string_view kBoldCyan = "1;36";

/// A column of a listing with its text made printable, and the room that it gets.
struct Strip {
  Kind kind;
  std::vector<std::string> title;  ///< on one or two lines
  std::vector<std::string> cells;
  int width = 0;
  int indent = 0;  ///< sets the rows off from the captions of their groups
  bool wraps = false;

  [[nodiscard]] int least_width() const { return kind == Kind::name ? std::min(width, kNarrowestName) : width; }
};

int widest(std::span<const std::string> texts) {
  int width = 0;
  for (const std::string& text : texts) width = std::max(width, display_width(text));
  return width;
}

/// A title that is wider than its cells goes on two lines, unless there is room to spare.
Strip measure(const Listing::Column& column, bool fold_title) {
  Strip strip{column.kind, {printable(column.title)}, {}};
  for (const std::string& cell : column.cells) strip.cells.push_back(printable(cell));
  const int cells_width = widest(strip.cells);
  const std::string title = strip.title.front();
  for (std::size_t space = title.find(' '); fold_title && space != std::string::npos;
       space = title.find(' ', space + 1)) {
    const std::vector folded{title.substr(0, space), title.substr(space + 1)};
    if (std::max(widest(folded), cells_width) < widest(strip.title)) strip.title = folded;
  }
  strip.width = std::max(cells_width, widest(strip.title));
  return strip;
}

template <class Width>
int total_width(std::span<const Strip> strips, Width width) {
  int total = 0;
  for (const Strip& strip : strips) total += kGap + strip.indent + std::invoke(width, strip);
  return total;
}

/// Whether shortening would make two different names look alike.
bool shortening_confuses(const Strip& strip) {
  std::map<std::string, std::string_view> seen;
  return std::ranges::any_of(strip.cells, [&](const std::string& cell) {
    return seen.try_emplace(shorten(cell, strip.width), cell).first->second != cell;
  });
}

void narrow_names(std::vector<Strip>& strips, int width) {
  const auto slack = [](const Strip& strip) { return strip.width - strip.least_width(); };
  for (Strip& strip : strips) strip.width = std::min(strip.width, width);
  while (total_width(strips, &Strip::width) > width) {
    Strip& roomiest = *std::ranges::max_element(strips, {}, slack);
    if (slack(roomiest) == 0) break;
    --roomiest.width;
  }
  for (Strip& strip : strips) strip.wraps = strip.kind == Kind::name && shortening_confuses(strip);
}

std::vector<std::string> lines_of(const Strip& strip, std::size_t row) {
  const std::string& cell = strip.cells[row];
  if (!strip.wraps) return {shorten(cell, strip.width)};
  return wrap(shorten(cell, kMostLinesOfName * strip.width), strip.width);
}

class Page {
 public:
  explicit Page(Display display) : width_(std::max(display.width, kNarrowestDisplay)), colour_(display.colour) {}

  std::string take() { return std::move(text_); }

  void operator()(const Heading& heading) {
    if (!text_.empty()) text_ += '\n';
    add_wrapped(printable(heading.text), "", kBoldCyan);
    after_listing_ = false;
  }

  void operator()(const Paragraph& paragraph) {
    using Tone = Paragraph::Tone;
    const std::string text = printable(paragraph.text);
    switch (paragraph.tone) {
      case Tone::finding:
        text_ += '\n';
        add_wrapped(text, "  ", kBold);
        break;
      case Tone::aside: add_wrapped(text, "  ", kDim); break;
      case Tone::warning: add_wrapped(text, "  - ", kYellow); break;
      case Tone::command:
      case Tone::plain: add_wrapped(text, "  ", kPlain); break;
    }
  }

  void operator()(const Listing& listing) {
    const bool grouped = listing.columns.front().kind == Kind::group;
    const auto measure_all = [&](bool fold_titles) {
      std::vector<Strip> strips;
      for (const auto& column : std::span(listing.columns).subspan(grouped ? 1 : 0)) {
        strips.push_back(measure(column, fold_titles));
      }
      if (grouped) strips.front().indent = kGap;
      return strips;
    };
    std::vector<Strip> strips = measure_all(false);
    if (total_width(strips, &Strip::width) > width_) strips = measure_all(true);
    add_in_parts(strips, grouped ? std::span(listing.columns.front().cells) : std::span<const std::string>());
  }

 private:
  void add_line(std::string line, std::string_view style) {
    line.erase(line.find_last_not_of(' ') + 1);
    text_ += colour_ && !style.empty() ? fmt::format("\x1b[{}m{}\x1b[0m\n", style, line) : line + '\n';
  }

  void add_wrapped(std::string_view text, std::string lead, std::string_view style) {
    for (const std::string& line : wrap(text, width_ - static_cast<int>(lead.size()))) {
      add_line(lead + line, style);
      lead.assign(lead.size(), ' ');
    }
  }

  /// Columns that do not fit go on in a further table, which repeats those that name the rows.
  void add_in_parts(std::span<const Strip> strips, std::span<const std::string> groups) {
    const auto names_rows = [](const Strip& strip) { return strip.kind == Kind::name || strip.kind == Kind::key; };
    const std::size_t keys = std::find_if(strips.rbegin(), strips.rend(), names_rows).base() - strips.begin();
    std::size_t next = keys;
    do {
      std::vector part(strips.begin(), strips.begin() + keys);
      while (next < strips.size() &&
             (part.size() == keys || total_width(part, &Strip::least_width) + kGap + strips[next].width <= width_)) {
        part.push_back(strips[next++]);
      }
      narrow_names(part, width_);
      add_table(part, groups);
    } while (next < strips.size());
  }

  void add_table(std::span<const Strip> strips, std::span<const std::string> groups) {
    if (std::exchange(after_listing_, true)) text_ += '\n';
    std::size_t title_lines = 1;
    for (const Strip& strip : strips) title_lines = std::max(title_lines, strip.title.size());
    add_row(strips, kDim, [&](const Strip& strip) {
      std::vector<std::string> lines(title_lines - strip.title.size());
      lines.insert(lines.end(), strip.title.begin(), strip.title.end());
      return lines;
    });
    for (std::size_t row = 0; row < strips.front().cells.size(); ++row) {
      const bool new_group = !groups.empty() && (row == 0 || groups[row] != groups[row - 1]);
      if (new_group) add_line("  " + shorten(printable(groups[row]), width_ - kGap), kCyan);
      add_row(strips, kPlain, [&](const Strip& strip) {
        const bool repeats = &strip == &strips.front() && strip.kind == Kind::name && row > 0 && !new_group &&
                             strip.cells[row] == strip.cells[row - 1];
        return repeats ? std::vector<std::string>() : lines_of(strip, row);
      });
    }
  }

  template <class Lines>
  void add_row(std::span<const Strip> strips, std::string_view style, Lines lines_in) {
    std::vector<std::string> lines;
    int start = 0;
    for (const Strip& strip : strips) {
      start += kGap + strip.indent;
      const std::vector<std::string> cell = lines_in(strip);
      lines.resize(std::max(lines.size(), cell.size()));
      for (std::size_t line = 0; line < cell.size(); ++line) {
        const int indent = strip.kind == Kind::figure ? strip.width - display_width(cell[line]) : 0;
        lines[line].append(std::max(start + indent - display_width(lines[line]), 1), ' ').append(cell[line]);
      }
      start += strip.width;
    }
    for (std::string& line : lines) add_line(std::move(line), style);
  }

  int width_;
  bool colour_;
  bool after_listing_ = false;
  std::string text_;
};

}  // namespace

std::string render_terminal(const Document& document, Display display) {
  Page page(display);
  for (const Block& block : document) std::visit(page, block);
  return page.take();
}

}  // namespace scoresweep::detail
