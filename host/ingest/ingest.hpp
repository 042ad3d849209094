// The one way from batches of cells to the rows of an evaluation. Files, joins, frames and clusters all feed an Ingest.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <shared_mutex>
#include <vector>

#include "ingest/binding.hpp"
#include "ingest/class_reader.hpp"
#include "ingest/dictionary.hpp"
#include "ingest/dropped.hpp"
#include "ingest/labels.hpp"
#include "ingest/slices.hpp"
#include "ingest/truth_table.hpp"
#include "rows/row_store.hpp"

namespace scoresweep::detail {

/// Checks and encodes batches, and stores their rows.
class Ingest {
 public:
  /// All that is known of binary rows, apart from the rows.
  struct Observed {
    std::int64_t rows_read = 0;
    std::int64_t rows_matched = 0;
    std::int64_t rows_kept = 0;
    Labels::Observed labels{};
    Dropped::Observed dropped{};
    Slices::Observed slices{};
    WhereMatches matches{};
    ModelMask absent{};
  };

  struct Resources {
    int workers = 1;
    Device device = Device::cpu;
    std::int64_t memory = 0;
    const Request* request = nullptr;  ///< of the binary evaluation to come, whose results need memory too
  };

  /// `first` is the binding of the first input. `lower` says which of its scores are mirrored, where their names do
  /// not.
  Ingest(const Selection& selection, const Binding& first, Resources resources,
         const std::optional<std::vector<bool>>& lower = {});
  ~Ingest();

  /// Threads with different `worker` numbers may call at once. What is wrong with a row goes to `errors()`.
  void add(const Binding& binding, CellBatch batch, int worker);

  FirstRowError& errors() { return errors_; }
  RowStore& store() { return *store_; }
  /// With --truth, this must be filled and sealed before the first batch.
  TruthTable& truth() { return *truth_; }

  /// After the last batch, if there was no error. Throws InputError if no row is left.
  RowSet finish();

  // The rest is for a cluster, whose rows stay with the Ingest of each partition.
  [[nodiscard]] Observed observed() const;
  [[nodiscard]] std::int64_t rows_read() const { return rows_read_; }
  /// Takes in the observations about the next rows, which another ingest holds. Returns the ids of its slices here.
  Slices::Ids add_observed(const Binding& binding, Observed next);
  /// The models that have had no score so far. Only rows that lack exactly these are kept.
  [[nodiscard]] const ModelMask& absent() const { return absent_; }
  /// As `finish`, but returns only what the ids stand for, and the record.
  std::pair<RowStore::Ids, InputRecord> finish_elsewhere();

 private:
  struct Scratch;

  std::shared_lock<std::shared_mutex> settle_absent(const ModelMask& in_batch);
  void narrow_absent(const ModelMask& in_more_rows);
  void read_labelled(const Binding& binding, int worker);
  void read_traffic(const Binding& binding, Scratch& scratch);
  void read_scores(const Binding& binding, Scratch& scratch) const;
  [[nodiscard]] WhereMatches matches() const;
  void append(const Binding& binding, Scratch& scratch);
  [[noreturn]] void refuse_no_rows() const;
  RowStore::Ids take_ids();
  [[nodiscard]] InputRecord record(const std::vector<Note>& look_alikes, InputRecord record = {}) const;

  const Selection& selection_;
  FirstRowError errors_;
  std::shared_ptr<RowStore> store_;
  Labels labels_;
  Slices slices_;
  std::unique_ptr<IdNumbers> groups_ = std::make_unique<IdNumbers>();
  Dropped dropped_;
  Dropped labelled_traffic_{"score"};  // compares the labelled rows of traffic with the rest
  std::unique_ptr<TruthTable> truth_;
  std::optional<LabelCoverage> coverage_;  // where rows without a label are left out, and not dropped
  std::optional<TrafficColumns> traffic_;
  std::shared_ptr<ClassReader> classes_;
  std::vector<Scratch> scratch_;
  std::vector<Condition> where_;
  WhereMatches matches_elsewhere_;
  std::shared_mutex absent_mutex_;  // held alone to change the next two
  ModelMask absent_;
  ModelMask left_out_;  // the same, but empty while every model is absent: those rows are simply dropped
  std::atomic<std::int64_t> rows_read_ = 0;
  std::atomic<std::int64_t> rows_matched_ = 0;
  std::atomic<std::int64_t> rows_kept_ = 0;
};

}  // namespace scoresweep::detail
