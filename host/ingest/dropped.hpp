// Accounts for the rows that are left out, for a missing value or for want of a label.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include <scoresweep/report.hpp>

#include "ingest/cells.hpp"
#include "ingest/slices.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

/// Counts the rows that are left out, by --drop-missing or for want of a label, and compares their scores with those of
/// the rest: values are seldom missing at random.
class Dropped {
 public:
  /// Of the finite scores.
  struct Mean {
    long double sum = 0;
    std::int64_t count = 0;
    long double squares = 0;
  };

  struct Comparison {
    std::string model;
    Mean kept{};
    Mean dropped{};
    Mean unlabelled{};  ///< whether or not they count as dropped
  };

  struct Observed {
    std::int64_t kept = 0;
    std::int64_t dropped = 0;
    std::int64_t unlabelled = 0;
    std::vector<Comparison> comparisons{};

    /// Counts the rows that were kept as dropped after all.
    void drop_kept();
  };

  /// `compared` is what the notes call a row's score.
  explicit Dropped(std::string_view compared) : compared_(compared) {}

  /// `models` have a score for every row of the batch. Several threads may call at once.
  void add(std::span<const Model> models, const Rows& kept, const Rows& dropped, const Rows& unlabelled);
  void add(Observed other);
  void drop_kept() { all_.drop_kept(); }

  [[nodiscard]] const Observed& observed() const { return all_; }
  [[nodiscard]] std::int64_t count() const { return all_.dropped; }
  [[nodiscard]] std::vector<Note> notes() const;
  /// A leading note, if the scores of the rows without a label differ from the rest by more than chance.
  [[nodiscard]] std::vector<Note> notes_on_unlabelled() const;

 private:
  static Mean mean_of(const Column& scores, const Rows& rows);

  std::string_view compared_;
  std::mutex mutex_;
  Observed all_;
};

/// Counts how many rows of each slice and stratum have a label, and undoes the sampling by inverse probability weights.
class LabelCoverage {
 public:
  /// With `has_strata`, the last slicing is that of --sampled-by.
  LabelCoverage(const SliceColumns& by, bool has_strata, int workers);

  /// `unlabelled` are among the `rows`. Threads with different `worker` numbers may call at once.
  void add(const SliceColumns& by, const CellBatch& batch, const Rows& rows, const Rows& unlabelled, int worker);

  /// Takes the labelled rows. Weighs them by their strata, which they then lose, and records what was left out. Throws
  /// InputError if a stratum has no label.
  [[nodiscard]] RowSet finish(RowSet labelled) const;

 private:
  struct Count {
    std::int64_t rows = 0;
    std::int64_t unlabelled = 0;
  };

  struct Scratch {
    Slices::Scratch slices;
    std::vector<std::vector<Count>> counts;  ///< by slicing and id
    std::int64_t unlabelled = 0;
  };

  /// For each slicing.
  [[nodiscard]] std::vector<std::map<Slice, Count>> totals() const;
  static RowSet weighed(const RowSet& rows, const std::map<Slice, Count>& strata);

  Slices slices_;
  bool has_strata_;
  std::vector<Scratch> scratch_;
};

}  // namespace scoresweep::detail
