#pragma once

#include <deque>
#include <string>
#include <unordered_set>
#include <vector>

#include <scoresweep/classes.hpp>

#include "ingest/binding.hpp"
#include "ingest/dictionary.hpp"
#include "ingest/labels.hpp"
#include "ingest/lists.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail {

/// The part of a Collector that reads the labels, predictions and scores of classes. It lays them out as a binary
/// dataset's labels and models, which is what a store holds, and afterwards sorts those columns out again.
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
    };

    std::vector<Categories> names;  ///< of the label and the predicted classes
    std::vector<std::vector<std::int32_t>> ids;
    std::vector<Set> sets;
    std::vector<std::vector<double>> picked;
    Categories flag_values;
  };

  /// Throws InputError if the options' columns are for different classes.
  ClassReader(const Selection& selection, const Binding& first, FirstFault& faults);

  // Several threads may call the next three at once. What is wrong with a row goes to the screen.
  void read(const Binding& binding, Screen& screen, Scratch& scratch);
  /// Each model's highest score in every row of the batch.
  std::vector<Model> top_scores(std::int64_t rows, Scratch& scratch) const;
  /// Sets the labels and models of `piece` to the screen's rows. False if there was a fault.
  bool pick(const Binding& binding, Screen& screen, Scratch& scratch, Dataset& piece);

  /// What evaluating a row takes in memory, beyond what a binary evaluation of its columns would.
  [[nodiscard]] std::int64_t working_bytes(const Dataset& piece, const Scratch& scratch) const;

  /// The pieces, stored whole, as a dataset that refers to them and to this. Throws InputError.
  ClassDataset finish(const Dataset& stored);
  [[nodiscard]] std::vector<Note> notes() const;

 private:
  [[nodiscard]] std::vector<std::string> classes_of(std::size_t set) const;
  [[nodiscard]] bool has_score(std::string_view name, const Scratch& scratch) const;
  bool check_names(const Named& column, Screen& screen, const Categories& names, const Scratch& scratch) const;
  Column renumbered(const Column& ids, std::span<const std::int32_t> new_ids);

  std::vector<Named> predicted_;
  std::vector<ClassColumns> sets_;
  bool multilabel_;
  std::unordered_set<std::string> scored_;  // the classes of the first set
  std::deque<Labels> flags_;                // by set, as are the lists
  std::deque<ScoreLists> lists_;
  Dictionary names_;
  std::vector<Buffer> buffers_;
};

}  // namespace scoresweep::detail
