#include "backend/cpu/transpose.hpp"

#include <array>
#include <cstring>

#include "backend/host/block_readers.hpp"
#include "support/words.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// A row's part seldom starts on a line, so a longer one wastes less of what is fetched.
constexpr std::int64_t kRunBytes = std::int64_t{2} * kCacheLine;
constexpr std::int64_t kMostCopiedBytes = 64 << 20;

std::int64_t bytes_between(const Job& first, const Job& last) {
  return reinterpret_cast<std::intptr_t>(last.scores.data) - reinterpret_cast<std::intptr_t>(first.scores.data);
}

template <class Word>
void copy_columns(std::span<Job> run, std::int64_t rows, Buffer& memory) {
  constexpr std::int64_t kTileRows = kCacheLine / sizeof(Word);
  constexpr std::int64_t kRowsAhead = 2 * kTileRows;
  const std::int64_t pitch = (rows / kTileRows + 1) * kTileRows;
  const std::int64_t step = run.front().scores.stride * static_cast<std::int64_t>(sizeof(Word));
  const std::int64_t reach = bytes_between(run.front(), run.back());
  const auto* const start = static_cast<const char*>(run.front().scores.data);
  Word* const copies = memory.reserve<Word>(pitch * std::ssize(run));
  const auto copy_tile = [&](std::int64_t first, auto count) {
    for (std::int64_t i = 0; i < std::ssize(run); ++i) {
      const char* const from = static_cast<const char*>(run[i].scores.data) + first * step;
      std::array<Word, kTileRows> tile;
      for (std::int64_t row = 0; row < count; ++row) std::memcpy(&tile[row], from + row * step, sizeof(Word));
      std::copy_n(tile.begin(), +count, copies + i * pitch + first);
    }
  };
  std::int64_t first = 0;
  for (; first + kTileRows <= rows; first += kTileRows) {
    for (std::int64_t row = first + kRowsAhead; row < std::min(first + kRowsAhead + kTileRows, rows); ++row) {
      for (const std::int64_t offset : {std::int64_t{0}, reach / 2, reach})
        __builtin_prefetch(start + row * step + offset);
    }
    copy_tile(first, std::integral_constant<std::int64_t, kTileRows>());
  }
  copy_tile(first, rows - first);
  for (std::int64_t i = 0; i < std::ssize(run); ++i) run[i].scores = {copies + i * pitch, run[i].scores.type, rows};
}

}  // namespace

std::vector<std::span<Job>> runs_of_neighbours(std::span<Job> jobs, std::int64_t most) {
  std::vector<std::span<Job>> runs;
  while (!jobs.empty()) {
    const Column& first = jobs.front().scores;
    const std::int64_t room =
        std::min({std::ssize(jobs), most, kMostCopiedBytes / (first.size * size_of(first.type) + 1)});
    const auto is_neighbour = [&](const Job& job) {
      const std::int64_t gap = bytes_between(jobs.front(), job);
      return first.stride != 1 && job.scores.stride == first.stride && job.scores.type == first.type && gap > 0 &&
             gap < kRunBytes;
    };
    std::int64_t size = 1;
    while (size < room && is_neighbour(jobs[size])) ++size;
    runs.push_back(jobs.first(size));
    jobs = jobs.subspan(size);
  }
  return runs;
}

void transpose(std::span<Job> run, std::int64_t rows, Buffer& memory) {
  with_word(size_of(run.front().scores.type), [&]<class Word>(Word) { copy_columns<Word>(run, rows, memory); });
}

}  // namespace scoresweep::detail::cpu
