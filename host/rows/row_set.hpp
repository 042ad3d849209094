// The rows of an evaluation, wherever they lie. Reading returns a RowSet, and evaluating takes one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <scoresweep/classes.hpp>
#include <scoresweep/dataset.hpp>
#include <scoresweep/evaluator.hpp>

#include "rows/extents.hpp"

namespace scoresweep::detail {

/// Puts notes about the input before those about the results, since they may explain them.
inline void add_input_notes(std::vector<Note>& all, const std::vector<Note>& notes) {
  all.insert(all.begin(), notes.begin(), notes.end());
}

class RowSource;

/// What a report says about the reading of its rows.
struct InputRecord {
  std::int64_t rows_read = 0;
  std::int64_t rows_dropped = 0;
  std::vector<std::string> passed_over{};
  std::vector<Note> notes{};
  /// The rows that were left out for want of a label, overall and by slice. Empty unless labels are late or sampled.
  std::map<Slice, std::int64_t> unlabelled{};

  void add_to(Report& report) const;
};

/// Stored rows that were neighbours in the input. They end where the next run starts.
struct InputRun {
  std::int64_t first_row = 0;
  std::int64_t position = 0;  ///< of that row, had all been stored in the order of the input
};

/// The label of a row of traffic that has none.
constexpr std::uint8_t kNoLabel = 2;

/// Describes rows that were read as traffic, for `monitor`. Their labels may be `kNoLabel`, and their scores NaN. Their
/// one slicing crosses several columns, of which the first is the period.
struct TrafficColumns {
  std::vector<std::vector<std::size_t>> by{};  ///< for each --by, the positions of its columns in that crossing
  std::vector<std::size_t> strata{};           ///< the same for --sampled-by
  bool has_labels = false;
  bool weighs_only_labels = false;  ///< the weights are from --truth, so they say nothing of the other rows
};

struct RowSet {
  enum class Storage : std::uint8_t {
    columns,  ///< `schema` views the rows, in host or device memory
    extents,  ///< the rows are loaded part by part, from disk or host memory
    remote,   ///< the rows lie on other machines, and are swept there
  };

  Dataset schema{};               ///< unless the storage is `columns`, its columns give only their types and sizes
  Extents extents{};              ///< with the columns in the order of `for_each_column`
  std::vector<InputRun> order{};  ///< empty if the rows are stored in the order of the input
  std::shared_ptr<RowSource> remote{};
  CUstream_st* stream = nullptr;          ///< on which device columns are ready
  std::optional<ClassDataset> classes{};  ///< in place of the schema; always in memory
  std::optional<TrafficColumns> traffic{};
  std::set<Type> mixed_types{};  ///< those of any model whose pieces differed in type
  /// Where the rows are the counts of a tally: how many rows were tallied, by cut and then by slice.
  std::vector<std::vector<std::int64_t>> tallied_rows{};
  std::optional<InputRecord> input{};
  std::vector<std::shared_ptr<const void>> owners{};  ///< of the memory and files that the rows are in

  [[nodiscard]] Storage storage() const {
    return remote ? Storage::remote : extents.empty() ? Storage::columns : Storage::extents;
  }
  [[nodiscard]] bool in_memory() const { return storage() == Storage::columns; }

  [[nodiscard]] bool dropped_any() const { return input && input->rows_dropped > 0; }

  /// The same rows as extents. Columns must be in host memory.
  [[nodiscard]] RowSet as_extents() const;

  [[nodiscard]] const std::vector<Slicing>& slicings() const { return classes ? classes->slicings : schema.slicings; }
  [[nodiscard]] std::vector<Type> types() const;
  /// Of one row, in all columns together.
  [[nodiscard]] std::int64_t row_bytes() const;
  /// A view of the same rows with `count` of the models, from `first` on, and with or without the groups.
  [[nodiscard]] RowSet select(std::size_t first, std::size_t count, bool groups) const;
  void drop_last_slicing();
  void drop_costs();
  /// Points the schema at some of the rows, loaded into memory.
  const Dataset& load(const Extents& some, Loader& loader, Workers& workers);
};

/// What evaluating a row takes in host memory, beyond the row itself.
std::int64_t working_bytes(const Dataset& dataset, Device device);

inline std::int64_t bytes_per_row(const Dataset& dataset, Device device) {
  return RowSet{dataset}.row_bytes() + working_bytes(dataset, device);
}

/// Calls `visit` with all rows in host memory: at once if they are held whole, and else a part at a time, in order.
/// The rows must not be remote.
void for_each_part(const RowSet& rows, Workers& workers, const std::function<void(const Dataset& part)>& visit);

/// The same in blocks of at most `kPassRows`, which the workers take in any order.
constexpr std::int64_t kPassRows = 1 << 13;
using VisitBlock = std::function<void(const Dataset& part, std::int64_t first, std::int64_t count, int worker)>;
void for_each_block(const RowSet& rows, Workers& workers, const VisitBlock& visit);

/// The same rows with other weights. `change` gets each part's weights, or ones if there are none.
RowSet reweighed(const RowSet& rows, const std::function<void(const Dataset& part, std::span<double> weights)>& change);

}  // namespace scoresweep::detail
