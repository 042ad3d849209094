#include "report/unicode.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

namespace scoresweep::detail {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code;  ///< negative for a byte that is not UTF-8
};

Character take_character(std::string_view& text) {
  utf8proc_int32_t code = -1;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  const Character character{text.substr(0, size > 0 ? size : 1), size > 0 ? code : -1};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool controls_layout(utf8proc_int32_t code) {
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  switch (property.bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_FSI:
    case UTF8PROC_BIDI_CLASS_PDF:
    case UTF8PROC_BIDI_CLASS_PDI: return true;
    default:
      return property.category == UTF8PROC_CATEGORY_CC || property.category == UTF8PROC_CATEGORY_ZL ||
             property.category == UTF8PROC_CATEGORY_ZP;
  }
}

std::string spelled_out(const Character& character) {
  switch (character.code) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default:
      return character.bytes.size() == 1 ? fmt::format("\\x{:02x}", static_cast<unsigned char>(character.bytes[0]))
                                         : fmt::format("\\u{:04x}", character.code);
  }
}

template <class Test>
std::string spell_out(std::string_view text, Test is_unwanted) {
  std::string result;
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.code < 0 || is_unwanted(character.code)) {
      result += spelled_out(character);
    } else {
      result += character.bytes;
    }
  }
  return result;
}

/// The longest start of `text` that fits `width`.
std::string_view start_within(std::string_view text, int width) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t size = text.size() - rest.size();
    width -= utf8proc_charwidth(take_character(rest).code);
    if (width < 0) return text.substr(0, size);
  }
  return text;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  return spell_out(text, [](utf8proc_int32_t) { return false; });
}

std::string printable(std::string_view text) { return spell_out(text, controls_layout); }

int display_width(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text).code);
  return width;
}

std::string shorten(std::string_view text, int width) {
  const int whole = display_width(text);
  if (whole <= width) return std::string(text);
  const std::string_view start = start_within(text, (width - 1) / 2);
  const int room = width - 1 - display_width(start);
  std::string_view end = text.substr(start_within(text, whole - room).size());
  if (display_width(end) > room) take_character(end);  // the cut fell inside a wide character
  return fmt::format("{}…{}", start, end);
}

std::vector<std::string> wrap(std::string_view text, int width) {
  std::vector<std::string> lines;
  do {
    std::string_view line = start_within(text, std::max(width, 2));
    const std::size_t space = line.size() < text.size() ? text.rfind(' ', line.size()) : std::string_view::npos;
    const bool at_space = space != std::string_view::npos && space > 0;
    if (at_space) line = line.substr(0, space);
    lines.emplace_back(line);
    text.remove_prefix(line.size() + (at_space ? 1 : 0));
  } while (!text.empty());
  return lines;
}

}  // namespace scoresweep::detail
