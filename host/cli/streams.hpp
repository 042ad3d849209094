// Writes to standard output and error, with every failure noticed, and draws the progress bar.
#pragma once

#include <chrono>
#include <exception>
#include <string_view>

#include "cli/interrupt.hpp"
#include "report/document.hpp"

namespace scoresweep::detail {

struct Progress;

/// The reader of standard output has gone, as `head` does. That needs no message.
struct ClosedPipe : std::exception {};

/// False, with `errno` set, if not all could be written.
bool write_all(int descriptor, std::string_view bytes);

/// Throws SystemError or ClosedPipe.
void write_standard_output(std::string_view bytes);

/// Whether a person is watching, on something that can redraw a line.
bool is_terminal(int descriptor);

Display display_of(int descriptor);

/// One line on standard error, if that is a terminal. It appears once a run has proved long, and is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();

  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  bool watched_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
  Cleanup wipe_;
};

}  // namespace scoresweep::detail
