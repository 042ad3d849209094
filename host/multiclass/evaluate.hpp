// The steps from the rows of a dataset of classes to its results.
#pragma once

#include "engine/engine.hpp"
#include "multiclass/results.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

/// Checks the rows, which must be `classes`, and runs every step. The request must be resolved. Throws InputError or
/// SystemError.
Report evaluate_classes(Engine& engine, const RowSet& rows, ClassRequest request);

/// Throws InputError if the columns' numbers, sizes or types are wrong, or do not suit the request. Reads no row.
void check_shape(const ClassDataset& dataset, const ClassRequest& request);

/// Throws the InputError that names the first bad value in these host columns, which a back end has refused.
[[noreturn]] void explain_invalid_rows(const ClassDataset& dataset);

/// The positions in `classes` of those that the request is limited to, in order. Predicted labels may lack a class
/// altogether, which is then appended.
std::vector<std::int32_t> find_only(const ClassDataset& dataset, const ClassRequest& request,
                                    std::vector<std::string>& classes);

/// Spells the class that each gate names as the dataset does.
void respell_classes(const ClassDataset& dataset, std::vector<Gate>& gates);

/// A batch without truths or jobs. Cut 0 is the overall result, and the others are the slicings.
Batch batch_of(const ClassDataset& dataset, std::size_t cut, CUstream_st* stream);
/// Whether a row is of this class.
Truth truth_of(const ClassDataset& dataset, std::int32_t id);

/// One model being measured.
struct ClassContext {
  Backend& backend;
  Workers& workers;
  const ClassDataset& dataset;
  const ClassModel& model;
  CUstream_st* stream;
  ClassResults& results;
  std::span<ModelSlice> model_slices;  ///< by slice

  [[nodiscard]] Batch rows(std::size_t cut) const { return batch_of(dataset, cut, stream); }
  /// A batch of these classes, each against the rest.
  [[nodiscard]] Batch against_the_rest(std::span<const std::int32_t> ids, std::size_t cut) const;
  /// The model slices of a cut, by segment; null for an empty one.
  [[nodiscard]] std::vector<ModelSlice*> model_slices_in(std::size_t cut) const;
};

/// For multilabel scores, before any other step: each label's threshold, as typed, chosen or carried over.
std::vector<double> label_thresholds(const ClassContext& context);

// The first step fills in the model slices' sums, which the others need, and `tops` unless that is empty.
void count_classes(const ClassContext& context, int unit_exponent, std::span<TopClass> tops = {});
void calibrate_top_class(const ClassContext& context, std::span<const TopClass> tops);
void sweep_classes(const ClassContext& context);
void sweep_class_pairs(const ClassContext& context);
void sweep_micro_average(const ClassContext& context);

/// A model's rows as `accumulate_row` takes them, without weights and slices.
ClassBatch plain_batch_of(const ClassDataset& dataset, const ClassModel& model, const ClassResults& results);
/// Takes a class's areas and points from a measurement of its job.
void keep_sweep(const Measurement& measured, std::size_t job, SliceRef place, ClassSums& sums);

/// The type that holds all of a model's scores.
Type common_type(const std::vector<Column>& scores);

/// Whether even a class without true rows is swept.
inline bool needs_every_sweep(const ClassRequest& request) { return !request.at.empty() || request.on_curve; }

/// The bootstrap of one class against another takes its edges from the sweeps against the rest.
inline bool resamples_pairs(const ClassRequest& request) { return request.ovo && request.uncertainty.may_resample(); }

/// What is asked of each class against the rest.
Request binary_request(const ClassRequest& request);

}  // namespace scoresweep::detail
