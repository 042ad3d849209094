// Users' names may hold anything: wide letters, escape sequences, bytes that are not UTF-8.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scoresweep::detail {

/// Spells out each byte that is not UTF-8, as `\xe9`, so that different names stay different.
std::string valid_utf8(std::string_view text);

/// Also spells out what would move the cursor or reorder a line, as `\n`, `\x1b` or `\u202e`.
std::string printable(std::string_view text);

// These three take printable text.

/// The columns that the text takes up in a terminal.
int display_width(std::string_view text);

/// Cuts out the middle, since names tend to differ at their ends.
std::string shorten(std::string_view text, int width);

/// Breaks lines at spaces, and within a word only if it is longer than a line.
std::vector<std::string> wrap(std::string_view text, int width);

}  // namespace scoresweep::detail
