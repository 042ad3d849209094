// Writing to file descriptors, with every failure noticed.
#pragma once

#include <exception>
#include <string_view>

#include "report/document.hpp"

namespace scoresweep::detail {

/// The reader of standard output has gone, as `head` does. That needs no message.
struct ClosedPipe : std::exception {};

/// False, with `errno` set, if not all could be written.
bool write_all(int descriptor, std::string_view bytes);

/// Throws SystemError or ClosedPipe.
void write_standard_output(std::string_view bytes);

/// Whether a person is watching, on something that can redraw a line.
bool is_terminal(int descriptor);

Display display_of(int descriptor);

}  // namespace scoresweep::detail
