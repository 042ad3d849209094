// The one pass over the rows that a bootstrap needs. Each row, or each group, goes to a random bucket, and adds its
// weight to some cells of a table. Replicates then draw buckets in place of rows.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backend/host/block_readers.hpp"
#include "rows/row_set.hpp"
#include "rows/row_source.hpp"

namespace scoresweep::detail {

/// The `index`th output of SplitMix64 (Steele et al., 2014).
inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
  return bits ^ bits >> 31;
}

/// Which bucket each row is in. That follows from the seed and the row's position in the input, or the position of the
/// first row of its group.
struct Buckets {
  int count = 0;  ///< a power of two
  std::uint64_t seed = 0;
  std::vector<std::uint16_t> of_group{};  ///< empty without groups

  [[nodiscard]] std::uint32_t of(std::uint64_t bits) const { return bits & (count - 1); }
};

/// Reads the rows only if they have groups. Their columns must be in host memory or on disk.
Buckets assign_buckets(const RowSet& rows, std::uint64_t seed, Workers& workers);

/// Cells are summed in integers, which repeat in any order. This is how many quanta a weight of 1 can have, if rows
/// that weigh `total` are each to add up to 64 times their weight.
double quanta_for(double total);

/// Some neighbouring cells of a table.
struct CellWindow {
  std::int64_t first = 0;
  std::span<std::int64_t> sums;  ///< by cell, then by bucket
};

/// Up to `cpu::kBlockRows` rows, on their way into a table. They are numbered from 0.
class RowBlock {
 public:
  RowBlock(const Buckets& buckets, CellWindow window) : buckets_(buckets), window_(window) {}

  void read(const Dataset& dataset, Cut cut, cpu::RowRange range, std::int64_t position);

  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  [[nodiscard]] cpu::RowRange range() const { return range_; }  ///< within `dataset`
  [[nodiscard]] std::uint32_t segment(std::int64_t row) const { return segments_[row]; }
  [[nodiscard]] double weight(std::int64_t row) const { return weights_[row]; }

  /// Adds `quanta` times the row's weight to a cell, unless that lies outside the window.
  void add(std::int64_t row, std::int64_t cell, double quanta) {
    const std::uint64_t start = (cell - window_.first) * buckets_.count;
    if (start >= window_.sums.size()) return;
    if (are_counts_ && weights_[row] != 1) return spread(row, &window_.sums[start], quanta);
    window_.sums[start + buckets_.of(bits_[row])] += static_cast<std::int64_t>(weights_[row] * quanta);
  }

 private:
  void spread(std::int64_t row, std::int64_t* sums, double quanta) const;

  const Buckets& buckets_;
  CellWindow window_;
  const Dataset* dataset_ = nullptr;
  cpu::RowRange range_;
  bool are_counts_ = false;
  std::array<std::uint64_t, cpu::kBlockRows> bits_{};
  std::array<std::uint32_t, cpu::kBlockRows> segments_{};
  std::array<double, cpu::kBlockRows> weights_{};
};

/// Has `add` put every block of the rows into the window. Threads call it at once.
void count_cells(const RowSet& rows, const Buckets& buckets, Cut cut, const std::function<void(RowBlock&)>& add,
                 CellWindow window, Workers& workers);

/// The finished table. It keeps only the buckets of each cell that are not empty.
class BucketSums {
 public:
  /// Counting takes a part of `memory`, and more passes if the cells do not fit in that.
  BucketSums(int buckets, std::int64_t memory) : buckets_(buckets), memory_(memory) {}

  /// Appends cells, which `count` numbers from 0. Returns the number of the first.
  std::int64_t append(std::int64_t cells, const std::function<void(CellWindow)>& count);

  [[nodiscard]] int buckets() const { return buckets_; }
  [[nodiscard]] std::int64_t cells() const { return std::ssize(starts_) - 1; }
  /// Equal for equal tables.
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

  /// Calls `visit(bucket, quanta)`.
  template <class Visit>
  void for_each_in(std::int64_t cell, Visit visit) const {
    for (std::int64_t i = starts_[cell]; i < starts_[cell + 1]; ++i) visit(owners_[i], quanta_[i]);
  }

 private:
  int buckets_;
  std::int64_t memory_;
  std::uint64_t fingerprint_ = 0;
  std::vector<std::int64_t> starts_{0};  // by cell, and then the end
  std::vector<std::uint16_t> owners_;
  std::vector<double> quanta_;
};

/// How the sum of some cells is shared among the buckets.
class BucketShares {
 public:
  explicit BucketShares(const BucketSums& sums) : sums_(sums), shares_(sums.buckets()) {}

  BucketShares& add(std::int64_t cell, double factor = 1);

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] int occupied() const { return occupied_; }
  /// Kish's effective number of the buckets.
  [[nodiscard]] double effective_count() const { return total_ > 0 ? total_ * total_ / squares_ : 0; }
  /// The variance over the mean. That is the quanta of one row or, where rows come in groups, of what a group adds.
  [[nodiscard]] double dispersion() const { return total_ > 0 ? squares_ / total_ - total_ / sums_.buckets() : 0; }

 private:
  const BucketSums& sums_;
  std::vector<double> shares_;
  double total_ = 0;
  double squares_ = 0;
  int occupied_ = 0;
};

}  // namespace scoresweep::detail
