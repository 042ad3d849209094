// What passes between the coordinator of a cluster and its executors. The cluster carries it as opaque bytes.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <scoresweep/error.hpp>

#include "engine/ranges.hpp"
#include "ingest/ingest.hpp"
#include "rows/row_source.hpp"
#include "uncertainty/bootstrap/score_cells.hpp"

namespace scoresweep {

inline auto fields(Model& model) { return std::tie(model.name, model.scores, model.lower, model.undefined); }
inline auto fields(Slicing& slicing) { return std::tie(slicing.ids, slicing.slices); }
inline auto fields(Dataset& dataset) {
  return std::tie(dataset.labels, dataset.models, dataset.weights, dataset.slicings);
}

namespace detail {

inline auto fields(RowError& row_error) {
  return std::tie(row_error.at, row_error.cause, row_error.advice, row_error.slot);
}
inline auto fields(Labels::FirstSeen& seen) { return std::tie(seen.at, seen.spelling, seen.text); }
inline auto fields(Labels::Observed& seen) { return std::tie(seen.positives, seen.negatives); }
inline auto fields(Dropped::Comparison& means) {
  return std::tie(means.model, means.kept, means.dropped, means.unlabelled);
}
inline auto fields(Dropped::Observed& sums) {
  return std::tie(sums.kept, sums.dropped, sums.unlabelled, sums.comparisons);
}
inline auto fields(Slices::Observed& seen) { return std::tie(seen.keys, seen.spellings); }
inline auto fields(Ingest::Observed& all) {
  return std::tie(all.rows_read, all.rows_matched, all.rows_kept, all.labels, all.dropped, all.slices, all.matches,
                  all.absent);
}
inline auto fields(LabelTotals& counted) { return std::tie(counted.units, counted.totals, counted.rows); }
inline auto fields(CalibrationSums& sums) {
  return std::tie(sums.binning, sums.moments, sums.large_losses, sums.range_bits);
}
inline auto fields(SweepResult& result) {
  return std::tie(result.areas, result.best_points, result.probed, result.hulls, result.calibration);
}
inline auto fields(Buckets& buckets) { return std::tie(buckets.count, buckets.seed); }
inline auto fields(ScoreGrid& grid) { return std::tie(grid.edges, grid.quanta, grid.first_cell); }
inline auto fields(ScoreCells& cells) {
  return std::tie(cells.cut, cells.order, cells.units, cells.calibration, cells.grids);
}

/// The version and a hash of the sources.
std::string_view build_name();

/// What follows the name of the build. Throws SystemError if the message is from another build.
inline std::string_view content_of(std::string_view message) {
  const std::string_view sender = message.substr(0, message.find('\n'));
  if (sender == build_name() && sender.size() < message.size()) return message.substr(sender.size() + 1);
  const bool is_named = !sender.empty() && std::ranges::all_of(sender, [](unsigned char c) { return std::isgraph(c); });
  throw SystemError(fmt::format("the cluster runs two builds of scoresweep: {} and {}", build_name(),
                                is_named ? sender : "an earlier one"),
                    "install the same wheel on the driver and on every executor");
}

/// Calls `copy(place, bytes)` with each part of a value, to write or to read it. Takes plain values, strings, vectors,
/// optionals and pairs, and any type for which `fields(value)` ties the members.
template <class T, class Copy>
void transfer(T& value, const Copy& copy) {
  if constexpr (requires { fields(value); }) {
    std::apply([&](auto&... members) { (transfer(members, copy), ...); }, fields(value));
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    copy(&value, sizeof value);
  } else if constexpr (std::ranges::range<T>) {
    std::size_t size = value.size();
    transfer(size, copy);
    value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      if (size > 0) copy(value.data(), size * sizeof value.front());
    } else {
      for (auto& item : value) transfer(item, copy);
    }
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(present, copy);
    if (present) transfer(value ? *value : value.emplace(), copy);
  } else {
    transfer(value.first, copy);
    transfer(value.second, copy);
  }
}

template <class T>
std::string to_message(T value) {
  std::string message = std::string(build_name()) + '\n';
  transfer(value,
           [&](const void* place, std::size_t bytes) { message.append(static_cast<const char*>(place), bytes); });
  return message;
}

template <class T>
T from_message(std::string_view message) {
  std::string_view unread = content_of(message);
  T value{};
  transfer(value, [&](void* place, std::size_t bytes) {
    if (bytes > unread.size()) throw std::length_error("a message from another process is cut short");
    unread.remove_prefix(unread.copy(static_cast<char*>(place), bytes));
  });
  return value;
}

/// One partition of the input, as the coordinator needs to know it.
struct PartitionSummary {
  Ingest::Observed observed;
  std::optional<RowError> row_error{};
  std::optional<std::string> refusal{};  ///< the words of any InputError that ended the reading
  Dataset schema{};                      ///< without the slices' values
  CommonUnits units{};
  std::vector<std::vector<WideKey>> samples{};  ///< by model, in order
  std::vector<InputRun> order{};                ///< of the rows in its blocks
  std::uint64_t checksum = 0;                   ///< a hash of the partition's number and rows

  friend auto fields(PartitionSummary& self) {
    return std::tie(self.observed, self.row_error, self.refusal, self.schema, self.units, self.samples, self.order,
                    self.checksum);
  }
};

/// A partition of the input, as the coordinator has placed it among the others.
struct PlacedPartition {
  std::uint64_t checksum = 0;
  std::int64_t first_row = 0;
  Slices::Ids slice_ids;  ///< the common ones

  friend auto fields(PlacedPartition& self) { return std::tie(self.checksum, self.first_row, self.slice_ids); }
};

/// How all rows are shared out, to parts that each fit one executor.
struct Layout {
  Dataset schema;
  WeightUnits units;
  std::vector<std::vector<WideKey>> first_keys;  ///< of each model's ranges
  std::int64_t tie_parts = 1;                    ///< over which the rows of one score are spread
  std::vector<PlacedPartition> partitions;

  friend auto fields(Layout& self) {
    return std::tie(self.schema, self.units, self.first_keys, self.tie_parts, self.partitions);
  }
};

/// One model's range of scores.
struct RangeAddress {
  std::size_t model = 0;
  std::size_t range = 0;
};

/// Some rows, column by column.
struct ShuffleBlock {
  RangeAddress address;  ///< once they are shuffled
  std::vector<std::string> columns;

  friend auto fields(ShuffleBlock& self) { return std::tie(self.address, self.columns); }
};

/// What a part is asked. `query` views the other two only after `viewed`.
struct RangeQuery {
  SweepQuery query;
  std::vector<WideKey> probes{};
  std::vector<RangeCarry> carry{};

  static RangeQuery copy_of(const SweepQuery& asked) {
    const auto probes = asked.probes.empty() ? std::span<const WideKey>() : asked.probes.front();
    return {asked, {probes.begin(), probes.end()}, {asked.carry.begin(), asked.carry.end()}};
  }

  [[nodiscard]] SweepQuery viewed() const {
    SweepQuery asked = query;
    asked.probes.assign(probes.empty() ? 0 : 1, probes);
    asked.carry = carry;
    return asked;
  }

  friend auto fields(RangeQuery& self) {
    SweepQuery& asked = self.query;
    return std::tie(asked.areas, asked.objectives, asked.hull, asked.complete, asked.calibration, self.probes,
                    self.carry);
  }
};

/// One pass over all parts.
struct TaskRequest {
  Cut cut = kOverall;
  std::vector<std::vector<RangeQuery>> asked;  ///< by model and range; none to take the label totals of every cut

  friend auto fields(TaskRequest& self) { return std::tie(self.cut, self.asked); }
};

struct Reply {
  RangeAddress address;
  std::int64_t rows = 0;
  std::vector<LabelTotals> all_counted{};  ///< overall, then by each slicing
  SweepResult result{};

  friend auto fields(Reply& self) { return std::tie(self.address, self.rows, self.all_counted, self.result); }
};

/// One pass over the partitions as they were read, for a window of a bootstrap's table.
struct CellRequest {
  std::size_t model = 0;
  ScoreCells cells;
  Buckets buckets;
  std::int64_t first_cell = 0;
  std::size_t sums = 0;

  friend auto fields(CellRequest& self) {
    return std::tie(self.model, self.cells, self.buckets, self.first_cell, self.sums);
  }
};

struct CellReply {
  std::int64_t rows = 0;
  std::vector<std::uint32_t> places{};  ///< in the window, of the sums that are not zero
  std::vector<std::int64_t> sums{};

  friend auto fields(CellReply& self) { return std::tie(self.rows, self.places, self.sums); }
};

}  // namespace detail
}  // namespace scoresweep
