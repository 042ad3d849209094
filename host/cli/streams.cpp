#include "cli/streams.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include <scoresweep/error.hpp>

#include "io/read_rows.hpp"
#include "report/figures.hpp"

namespace scoresweep::detail {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

constexpr std::chrono::milliseconds kQuietStart{1000};
constexpr std::chrono::milliseconds kBetweenDraws{100};
constexpr std::string_view kWipeLine = "\r\x1b[K";
constexpr int kBarWidth = 24;

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(std::min(seconds, 1e9)));
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

bool all_read(const Progress& progress) { return progress.share_read.value_or(0) >= 1; }

std::string describe(const Progress& progress, double seconds) {
  const auto rows = static_cast<double>(progress.rows);
  std::string pace = fmt::format("{} rows, {} rows/s", abbreviated(rows), abbreviated(rows / seconds));
  const double share = std::min(progress.share_read.value_or(0), 1.0);
  if (share <= 0) return pace;
  return fmt::format("[{:<{}}] {:3}%  {}, {}", std::string(static_cast<int>(share * kBarWidth), '#'), kBarWidth,
                     static_cast<int>(share * 100), pace,
                     all_read(progress) ? "evaluating" : clock_time(seconds * (1 - share) / share) + " left");
}

}  // namespace

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = write(descriptor, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // a parent may hand us a pipe that does not block
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void write_standard_output(std::string_view bytes) {
  if (write_all(STDOUT_FILENO, bytes)) return;
  if (errno == EPIPE) throw ClosedPipe();
  throw SystemError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

Display display_of(int descriptor) {
  Display display;
  display.colour = is_terminal(descriptor) && environment("NO_COLOR").empty();
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    display.width = std::min<int>(size.ws_col, display.width);
  }
  return display;
}

ProgressBar::ProgressBar()
    : watched_(is_terminal(STDERR_FILENO)), next_draw_(start_ + kQuietStart), wipe_([this] {
        if (drawn_) write_all(STDERR_FILENO, kWipeLine);
      }) {}

void ProgressBar::update(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (!watched_ || (now < next_draw_ && !(drawn_ && all_read(progress)))) return;
  next_draw_ = now + kBetweenDraws;
  const std::string line = describe(progress, std::chrono::duration<double>(now - start_).count());
  const auto lock = defer_interrupts();
  drawn_ = true;
  // A line that wraps cannot be redrawn.
  write_all(STDERR_FILENO, fmt::format("{}{:.{}}", kWipeLine, line, display_of(STDERR_FILENO).width - 1));
}

}  // namespace scoresweep::detail
