// Stores rows as they are read, and spills them to disk when they outgrow memory.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "rows/memory_budget.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

/// Gathers rows that arrive in pieces: in memory while they and their evaluation fit there, and else on disk.
class RowStore {
 public:
  /// The ids of slices and groups are handed out while reading, so what they stand for is known only at the end.
  struct Ids {
    std::vector<std::vector<Slice>> slices{};  ///< for each slicing, in any order
    std::int64_t groups = 0;
    bool sort_slices = false;  ///< into the order of the tables, if the rows are in memory
  };

  /// Sorts pieces into the order of the input.
  using Rank = std::array<std::int64_t, 3>;

  /// `request` is that of the evaluation to come, if its results could take much of the `memory`.
  RowStore(Device device, std::int64_t memory, const Request* request = nullptr)
      : device_(device), budget_(memory, request) {}

  MemoryBudget& budget() { return budget_; }

  /// Copies contiguous host rows; several threads may call at once. Binary labels are uint8, ids int32 and weights
  /// float64. Every piece has the same models and optional columns, but a model's type may differ: it widens to hold
  /// them all.
  void append(const Dataset& piece, Rank rank = {});
  /// The same for classes. Their rows must stay in memory: if they do not fit, this throws InputError.
  void append(const ClassDataset& piece, Rank rank);

  /// Forgets every piece. No other call may be under way.
  void clear();

  /// After the last piece, of which there must be one. The result refers to this store.
  RowSet finish(Ids ids);

 private:
  /// `planning` is held on entry. `working_bytes` is what evaluating one of these rows takes.
  void add(const std::vector<Column>& piece, std::int64_t working_bytes, Rank rank,
           std::unique_lock<std::mutex>& planning);
  /// Where the piece goes in memory. Null if it goes to disk.
  std::optional<std::int64_t> make_room(const std::vector<Column>& piece);
  void widen(std::size_t column, Type own);
  void spill();
  [[nodiscard]] std::vector<InputRun> input_order() const;

  Device device_;
  MemoryBudget budget_;
  std::mutex planning_;        // guards all but the buffers' contents
  std::shared_mutex copying_;  // held alone to move the buffers or to change a column's type
  RowSet rows_;                // its dataset is the first piece, until `finish` points it at the columns
  std::vector<Column> columns_;
  std::int64_t working_bytes_ = 0;                     // the most of any piece
  std::vector<std::pair<Rank, std::int64_t>> pieces_;  // with their sizes, as they are stored
  std::vector<Buffer> buffers_;
  std::int64_t capacity_ = 0;
  std::unique_ptr<ScratchFile> file_;
  std::exception_ptr failure_;  // of making room, which may have stopped half way
};

}  // namespace scoresweep::detail
