#include "ingest/class_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <scoresweep/error.hpp>

#include "ingest/slices.hpp"
#include "metrics/values.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

using Role = ClassColumns::Role;

void check_classes_within(const std::vector<std::string>& classes, const std::string& owner,
                          const std::vector<std::string>& others, const std::string& other_owner) {
  const ClassNames known(others);
  for (const std::string& name : classes) {
    if (known.find(name)) continue;
    throw InputError(
        fmt::format("{} has the class {}, but {} has no column for it", owner, in_quotes(name), other_owner),
        "a column's class is what * matches in its name, and case matters; both need the same classes");
  }
}

void check_same_classes(const std::vector<std::string>& a, const std::string& owner_of_a,
                        const std::vector<std::string>& b, const std::string& owner_of_b) {
  check_classes_within(a, owner_of_a, b, owner_of_b);
  check_classes_within(b, owner_of_b, a, owner_of_a);
}

/// The classes that a column of positions has.
std::vector<std::string> classes_in(const Column& ids, const std::vector<std::string>& classes) {
  std::vector<std::uint8_t> occurs(classes.size());
  for (const std::int32_t id : std::span(static_cast<const std::int32_t*>(ids.data), ids.size)) occurs[id] = 1;
  std::vector<std::string> found;
  for (std::size_t id = 0; id < classes.size(); ++id) {
    if (occurs[id] != 0) found.push_back(classes[id]);
  }
  return found;
}

void check_predictions(const ClassDataset& dataset) {
  // The rows need a look only if some class could be a fraction.
  if (std::ranges::none_of(dataset.classes,
                           [](const std::string& name) { return name.find('.') != std::string::npos; }))
    return;
  const std::vector<std::string> labels = classes_in(dataset.labels.front(), dataset.classes);
  for (const ClassModel& model : dataset.models) {
    if (model.scores.empty())
      refuse_scores_as_classes(labels, classes_in(model.predicted.front(), dataset.classes), model.name);
  }
}

}  // namespace

ClassReader::ClassReader(const Selection& selection, const Binding& first, FirstRowError& row_errors)
    : predicted_(first.scores.size()), sets_(first.class_sets), schema_{.multilabel = !first.label} {
  for (const Named& column : first.scores) schema_.models.push_back({column.name});
  for (const ClassColumns& set : sets_) {
    if (set.role != Role::labels) schema_.models.push_back({.name = set.name, .lower = set.lower});
    flags_.emplace_back(selection, row_errors);
    lists_.emplace_back(row_errors);
    if (set.is_list() || sets_.front().is_list()) continue;
    check_same_classes(sets_.front().classes, sets_.front().name, set.classes, set.name);
  }
}

void ClassReader::restart_without(const ModelMask& absent) {
  names_ = std::make_unique<Dictionary>();
  for (std::size_t model = 0; model < schema_.models.size(); ++model)
    schema_.models[model].undefined = !absent.empty() && absent[model] != 0;
}

std::vector<Column>& ClassReader::columns_in(ClassDataset& dataset, std::size_t set) const {
  if (sets_[set].role == Role::labels) return dataset.labels;
  ClassModel& model = dataset.models[model_of(set)];
  return sets_[set].role == Role::scores ? model.scores : model.predicted;
}

/// The columns whose cells name a class.
std::vector<Named> ClassReader::naming_columns(const Binding& binding) const {
  std::vector<Named> columns;
  if (binding.label) columns.push_back(*binding.label);
  for (std::size_t model = 0; model < predicted_; ++model) {
    if (!schema_.models[model].undefined) columns.push_back(binding.scores[model]);
  }
  return columns;
}

/// The set that says which classes there are, and in which order.
std::optional<std::size_t> ClassReader::first_set() const {
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    if (!sets_[set].is_list() || !is_absent_set(set)) return set;
  }
  return std::nullopt;
}

void ClassReader::read(const Binding& binding, RowFilter& filter, Scratch& scratch) {
  const std::vector<Named> naming = naming_columns(binding);
  scratch.names.resize(naming.size());
  for (std::size_t i = 0; i < naming.size(); ++i) filter.required(naming[i], scratch.names[i]);
  scratch.sets.resize(sets_.size());
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const std::vector<Named>& columns = binding.class_sets[index].columns;
    Scratch::Set& own = scratch.sets[index];
    if (is_absent_set(index)) {
      own.columns.clear();
      continue;
    }
    if (sets_[index].is_list()) {
      own.columns = lists_[index].read(columns.front(), filter, own.lists);
      continue;
    }
    own.columns.resize(columns.size());
    own.numbers.resize(columns.size());
    own.flags.resize(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (sets_[index].role == Role::scores) {
        own.columns[i] = filter.scores(columns[i], own.numbers[i]);
      } else {
        flags_[index].read(columns[i], filter, scratch.flag_values, own.flags[i]);
        own.columns[i] = column(own.flags[i]);
      }
    }
  }
}

std::vector<Model> ClassReader::top_scores(std::int64_t rows, Scratch& scratch) const {
  std::vector<Model> models;
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    if (sets_[index].role != Role::scores) continue;
    std::vector<double>& top = scratch.sets[index].top_scores;
    top.assign(rows, NAN);
    for (const Column& scores : scratch.sets[index].columns) {
      for (std::int64_t row = 0; row < scores.size; ++row) {
        const double score = value_at(scores, row);
        top[row] = sets_[index].lower ? std::fmin(top[row], score) : std::fmax(top[row], score);
      }
    }
    models.push_back({sets_[index].name, column(top)});
  }
  return models;
}

bool ClassReader::check_names(const Named& column, RowFilter& filter, const BatchDictionary& names,
                              Scratch& scratch) const {
  constexpr std::size_t kMostListed = 12;
  const std::optional<std::size_t> first = first_set();
  if (!first) return true;
  const ClassColumns& set = sets_[*first];
  const std::size_t count = set.is_list() ? scratch.sets[*first].columns.size() : set.classes.size();
  if (scratch.scored.names().size() != count) scratch.scored = ClassNames(classes_of(*first));
  for (int name = 0; name < names.size(); ++name) {
    if (scratch.scored.find(names.text(name))) continue;
    const std::vector<std::string_view> classes(set.classes.begin(), set.classes.end());
    filter.row_error(
        column, filter.rows()[names.first(name)],
        fmt::format("has the class {}, for which --score {} has no score", in_quotes(names.text(name)), set.name),
        set.is_list() ? fmt::format("the classes of a list are its positions, here 0 to {}", count - 1)
                      : "case matters; the scores are for " + list_in_quotes(classes, kMostListed));
    return false;
  }
  return true;
}

std::optional<ClassDataset> ClassReader::pick(const Binding& binding, RowFilter& filter, Scratch& scratch) {
  const Rows& rows = filter.rows();
  ClassDataset piece = schema_;
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    Scratch::Set& own = scratch.sets[set];
    if (own.columns.empty() && !is_absent_set(set)) return std::nullopt;
    own.picked.resize(own.columns.size());
    std::vector<Column>& columns = columns_in(piece, set);
    for (const Column& values : own.columns) {
      const bool whole = values.stride == 1 && values.size == std::ssize(rows);
      columns.push_back(whole ? values : gather(values, rows, own.picked[columns.size()]));
    }
  }
  const std::vector<Named> naming = naming_columns(binding);
  scratch.ids.resize(naming.size());
  for (std::size_t i = 0; i < naming.size(); ++i) {
    BatchDictionary& names = scratch.names[i];
    if (names.codes().size() != rows.size()) names.read(filter.batch().columns[naming[i].slot], rows);
    if (!check_names(naming[i], filter, names, scratch)) return std::nullopt;
    names_->encode(names, scratch.ids[i]);
  }
  auto ids = scratch.ids.begin();
  if (!piece.multilabel) piece.labels = {column(*ids++)};
  for (ClassModel& model : std::span(piece.models).first(predicted_)) {
    if (!model.undefined) model.predicted = {column(*ids++)};
  }
  return piece;
}

std::vector<std::string> ClassReader::classes_of(std::size_t set, const std::vector<std::string>& labels) const {
  return sets_[set].is_list() ? names_of_positions(lists_[set].width(), labels) : sets_[set].classes;
}

Column ClassReader::renumbered(const Column& ids, std::span<const std::int32_t> new_ids) {
  auto* const out = buffers_.emplace_back().reserve<std::int32_t>(ids.size);
  std::ranges::transform(std::span(static_cast<const std::int32_t*>(ids.data), ids.size), out,
                         [&](std::int32_t id) { return new_ids[id]; });
  return {out, ids.type, ids.size};
}

void ClassReader::finish(ClassDataset& dataset) {
  const std::vector<std::string_view> texts = names_->texts();
  const std::vector<std::string> in_cells(texts.begin(), texts.end());
  std::vector<std::string> spellings = in_cells;
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    std::ranges::move(classes_of(set, in_cells), std::back_inserter(spellings));
  }
  const ClassNames names(spellings);
  const std::optional<std::size_t> first = first_set();
  std::vector<std::int32_t> positions(names.names().size());  // among the dataset's classes
  for (const std::string& spelling : first ? classes_of(*first) : names.names()) {
    const std::int32_t number = names.find(spelling).value_or(0);
    positions[number] = std::ssize(dataset.classes);
    dataset.classes.push_back(names.names()[number]);
  }
  const auto position_of = [&](const std::string& spelling) { return positions[names.find(spelling).value_or(0)]; };
  std::vector<std::int32_t> new_ids(in_cells.size());
  std::ranges::transform(in_cells, new_ids.begin(), position_of);

  schema_.classes = dataset.classes;
  if (!dataset.multilabel) dataset.labels = {renumbered(dataset.labels.front(), new_ids)};
  for (ClassModel& model : std::span(dataset.models).first(predicted_)) {
    model.predicted = model.undefined ? dataset.labels : std::vector{renumbered(model.predicted.front(), new_ids)};
  }
  // Zeros stand in for the columns of a model that has no values.
  static constexpr float kZero = 0;
  const std::vector zeros(dataset.classes.size(), Column{&kZero, Type::float32, dataset.labels.front().size, 0});
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    std::vector<Column>& columns = columns_in(dataset, set);
    const std::vector<Column> stored = std::exchange(columns, zeros);
    if (is_absent_set(set)) continue;
    const std::vector<std::string> own = classes_of(set);
    check_same_classes(dataset.classes, sets_[first.value_or(0)].name, own, sets_[set].name);
    std::vector<std::int32_t> order;
    for (const Column& column : stored) columns[order.emplace_back(position_of(own[order.size()]))] = column;
    if (sets_[set].role == Role::scores) dataset.models[model_of(set)].tie_order = std::move(order);
  }
  if (!first) check_predictions(dataset);
}

std::vector<Note> ClassReader::notes() const {
  return schema_.multilabel ? flags_.front().notes() : notes_on_classes(schema_.classes);
}

}  // namespace scoresweep::detail
