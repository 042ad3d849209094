#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "driver/row_store.hpp"
#include "ingest/binding.hpp"
#include "ingest/class_reader.hpp"
#include "ingest/dropped.hpp"
#include "ingest/id_numbers.hpp"
#include "ingest/labels.hpp"
#include "ingest/slices.hpp"

namespace scoresweep::detail {

using Evaluate = std::function<Report(StoredRows)>;

/// Turns batches into the rows of an evaluation, and hands them to a store.
class Collector {
 public:
  /// All that is known of binary rows, apart from the rows.
  struct Findings {
    std::int64_t rows_read = 0;
    std::int64_t rows_matched = 0;
    std::int64_t rows_kept = 0;
    Labels::Findings labels{};
    Dropped::Findings dropped{};
    Slices::Findings slices{};
  };

  /// `first` is the binding of the first input, and `lower` says which of its scores are mirrored.
  Collector(const Selection& selection, const Binding& first, const std::vector<bool>& lower, int workers,
            RowStore& store, FirstFault& faults);
  ~Collector();

  /// Threads with different `worker` numbers may call at once. What is wrong with a row goes to the faults.
  void add(const Binding& binding, const CellBatch& batch, int worker);

  /// After the last batch, if there was no fault. Throws InputError if no row is left.
  Report evaluate(const Evaluate& evaluate_rows);

  [[nodiscard]] Findings findings() const;
  [[nodiscard]] std::int64_t rows_read() const { return rows_read_; }
  /// Takes in the findings about the next rows, which another collector holds. Returns the ids of its slices here.
  Slices::Ids add_findings(const Binding& binding, const Findings& next);
  /// As `evaluate`, but leaves the store aside.
  Report evaluate_elsewhere(const std::function<Report(RowStore::Ids)>& evaluate_rows);

 private:
  struct Scratch;

  void append(const Binding& binding, Scratch& scratch);
  [[noreturn]] void refuse_no_rows() const;

  const Selection& selection_;
  RowStore& store_;
  Labels labels_;
  Slices slices_;
  std::unique_ptr<IdNumbers> groups_ = std::make_unique<IdNumbers>();  // freed before the evaluation
  Dropped dropped_;
  std::optional<ClassReader> classes_;
  std::vector<Scratch> scratch_;
  std::atomic<std::int64_t> rows_read_ = 0;
  std::atomic<std::int64_t> rows_matched_ = 0;
  std::atomic<std::int64_t> rows_kept_ = 0;
};

}  // namespace scoresweep::detail
