// Reads the columns of multiclass and multilabel models.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <scoresweep/classes.hpp>

#include "ingest/binding.hpp"
#include "ingest/dictionary.hpp"
#include "ingest/labels.hpp"
#include "ingest/lists.hpp"
#include "multiclass/names.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {

/// Under --drop-missing, a model without a single score is absent: it is undefined, and costs the others no rows.
/// This marks such models, predicted classes before sets of columns. It is empty while that is not known yet.
using ModelMask = std::vector<std::uint8_t>;

/// The part of an Ingest that reads the labels, predictions and scores of classes.
class ClassReader {
 public:
  /// A thread's working memory.
  struct Scratch {
    struct Set {
      std::vector<Column> columns;  ///< with a value for every row of the batch
      std::vector<Numbers> numbers;
      std::vector<std::vector<std::uint8_t>> flags;
      ScoreLists::Scratch lists;
      std::vector<double> top_scores;
      std::vector<std::vector<double>> picked;
    };

    std::vector<BatchDictionary> names;  ///< of the label and the predicted classes
    std::vector<std::vector<std::int32_t>> ids;
    std::vector<Set> sets;
    BatchDictionary flag_values;
    ClassNames scored;  ///< the classes that have a score, once they are known
  };

  /// Throws InputError if the options' columns are for different classes.
  ClassReader(const Selection& selection, const Binding& first, FirstRowError& row_errors);

  /// Forgets the rows so far, and from here on neither reads nor stores these models. No other call may be under way.
  void restart_without(const ModelMask& absent);

  // Several threads may call the next three at once. What is wrong with a row goes to the filter.
  void read(const Binding& binding, RowFilter& filter, Scratch& scratch);
  /// Each model's highest score in every row of the batch.
  std::vector<Model> top_scores(std::int64_t rows, Scratch& scratch) const;
  /// The labels and models of the filter's rows; none if there was an error. Classes are numbered as they were met, and
  /// each model's columns are in the order of its input.
  std::optional<ClassDataset> pick(const Binding& binding, RowFilter& filter, Scratch& scratch);

  /// Gives the pieces, stored whole, their classes, in one order. They then refer to this. Throws InputError.
  void finish(ClassDataset& dataset);
  [[nodiscard]] std::vector<Note> notes() const;

 private:
  [[nodiscard]] std::size_t model_of(std::size_t set) const { return predicted_ + set - (schema_.multilabel ? 1 : 0); }
  [[nodiscard]] bool is_absent_set(std::size_t set) const {
    return sets_[set].role != ClassColumns::Role::labels && schema_.models[model_of(set)].undefined;
  }
  std::vector<Column>& columns_in(ClassDataset& dataset, std::size_t set) const;
  [[nodiscard]] std::vector<Named> naming_columns(const Binding& binding) const;
  [[nodiscard]] std::optional<std::size_t> first_set() const;
  [[nodiscard]] std::vector<std::string> classes_of(std::size_t set, const std::vector<std::string>& labels = {}) const;
  bool check_names(const Named& column, RowFilter& filter, const BatchDictionary& names, Scratch& scratch) const;
  Column renumbered(const Column& ids, std::span<const std::int32_t> new_ids);

  std::size_t predicted_;  // the models that are one column of classes, which come first
  std::vector<ClassColumns> sets_;
  ClassDataset schema_;       // the models, without their columns
  std::deque<Labels> flags_;  // by set, as are the lists
  std::deque<ScoreLists> lists_;
  std::unique_ptr<Dictionary> names_ = std::make_unique<Dictionary>();
  std::vector<Buffer> buffers_;
};

}  // namespace scoresweep::detail
