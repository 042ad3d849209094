#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cli/streams.hpp"
#include "report/figures.hpp"

namespace scoresweep::detail {
namespace {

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
