// Divides --memory-limit among rows, results, groups, joins and readers. Results stay in memory whatever the limit, and
// grow with the models times the slices, so they are counted first.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include <scoresweep/report.hpp>
#include <scoresweep/request.hpp>

namespace scoresweep::detail {

/// The size of the results of a binary evaluation, which is known before any sweep.
class ResultSize {
 public:
  explicit ResultSize(const Request& request);

  /// Without notes. `slices` leaves out the overall result.
  [[nodiscard]] std::int64_t bytes(std::int64_t models, std::int64_t slices) const;
  /// With as many notes as there can be.
  [[nodiscard]] std::int64_t most_bytes(std::int64_t models, std::int64_t slices) const;

  /// Throws InputError, which says what to reduce, if the results cannot fit where rows may take `memory`.
  void check(std::int64_t models, std::int64_t slices, std::int64_t memory) const;

 private:
  std::int64_t thresholds_;
  std::int64_t bins_;
  std::int64_t points_;       // rules times scenarios
  std::int64_t sweep_bytes_;  // of the results for one model in one slice
};

std::int64_t count_slices(const std::vector<Slicing>& slicings);

/// What each slice takes, whatever is measured in it: its name, its totals, and their copies.
constexpr std::int64_t kSliceBytes = 700;

/// Counts results as they are made, where their size depends on the data, as that of notes does.
struct ResultMemory {
  std::int64_t memory = std::numeric_limits<std::int64_t>::max();  ///< that rows may take
  std::int64_t models = 0;
  std::int64_t slices = 0;
  std::int64_t used = 0;

  /// These throw InputError once the results do not fit.
  void add(std::int64_t bytes);
  void add(std::span<const Note> notes);
};

/// Shares out memory while rows are read. Rows can wait on disk, so they get what the rest leaves. Several threads may
/// call at once.
class MemoryBudget {
 public:
  enum class Use : std::uint8_t { reader, join, groups, truth };

  /// With a `request`, room is kept for its results too.
  explicit MemoryBudget(std::int64_t memory, const Request* request = nullptr);

  /// Says that a use takes this much in all. Throws InputError if the uses do not fit together.
  void claim(Use use, std::int64_t bytes);
  /// The same for the results of the slices that have been found so far.
  void claim_results(std::int64_t models, std::int64_t slices);

  [[nodiscard]] std::int64_t for_rows() const;

 private:
  [[nodiscard]] std::int64_t claimed() const;

  std::int64_t memory_;
  std::optional<ResultSize> result_size_;
  std::array<std::atomic<std::int64_t>, 4> claims_{};  // by use
  std::atomic<std::int64_t> results_ = 0;
};

}  // namespace scoresweep::detail
