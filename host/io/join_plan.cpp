#include "io/join_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace scoresweep::detail {
namespace {

std::vector<Columns> columns_with_id(const FileJob& job, std::vector<Header> headers) {
  std::vector<Columns> inputs;
  for (std::size_t file = 0; file < headers.size(); ++file) {
    headers[file].complete = true;  // a key that no input shows yet could be in any of them
    inputs.emplace_back(std::move(headers[file]), name_of(job.inputs[file])).one(job.selection.join, "join", true);
  }
  return inputs;
}

/// Every input's columns, but those that an earlier input has too. A glob does not match the id.
Columns all_columns(const std::vector<Columns>& inputs) {
  Header all;
  std::set<std::string> known = {std::string(kFileColumn)};
  for (const Columns& input : inputs) {
    std::set<std::string> own;
    for (Field field : input.header().fields) {
      if (known.contains(fold(field.name))) continue;
      own.insert(fold(field.name));
      if (field.name == input.field(0).name) field.origin = Field::Origin::added;
      all.fields.push_back(std::move(field));
    }
    known.merge(own);
  }
  return {std::move(all), "the join"};
}

/// The names of the files without their extensions; with their folders, where that is what tells them apart.
std::vector<std::string> model_names(const std::vector<InputFile>& files,
                                     const std::vector<JoinPlan::Origin>& origins) {
  std::vector<std::string> names;
  for (int detail = 0; std::set(names.begin(), names.end()).size() < origins.size() && detail < 3; ++detail) {
    names.clear();
    for (const JoinPlan::Origin& origin : origins) {
      std::filesystem::path path = files[origin.file].path;
      if (detail < 2) path = uncompressed(path).replace_extension();
      names.push_back(detail == 0 ? path.filename() : path);
    }
  }
  return names;
}

}  // namespace

JoinPlan::JoinPlan(const FileJob& job, const std::vector<Header>& headers)
    : inputs(columns_with_id(job, headers)),
      binding(job.selection, all_columns(inputs)),
      are_classes_(job.selection.classes) {
  for (int slot = 0; slot < std::ssize(binding.columns.wanted()); ++slot) {
    origins.push_back(find_origins(binding.columns.name(slot), binding.columns.wanted()[slot]));
  }
  split_shared_scores(job);
  split_shared_sets(job);
}

bool JoinPlan::is_label(int slot) const {
  return are_classes_ ? !binding.label && std::ranges::count(binding.class_sets.front().columns, slot, &Named::slot) > 0
                      : binding.label && binding.label->slot == slot;
}

std::vector<JoinPlan::Form> JoinPlan::forms(int file) const {
  std::vector<Form> forms(inputs[file].wanted().size());
  for (const std::vector<Origin>& several : origins) {
    for (const Origin origin : several) {
      if (origin.file != file) continue;
      forms[origin.slot] = std::max(forms[origin.slot], several.size() > 1 ? Form::text : Form::as_read);
    }
  }
  return forms;
}

std::vector<JoinPlan::Origin> JoinPlan::find_origins(const std::string& name, const Wanted& use) {
  std::vector<Origin> found;
  for (int file = 0; file < std::ssize(inputs); ++file) {
    if (inputs[file].has(name)) found.push_back({file, inputs[file].one(name, "join", use.repeats, use.list).slot});
  }
  return found;
}

void JoinPlan::split_shared_scores(const FileJob& job) {
  const std::vector<Named> columns = std::exchange(binding.scores, {});
  const auto is_shared = [this](const Named& column) { return origins[column.slot].size() > 1; };
  const bool several_shared = std::ranges::count_if(columns, is_shared) > 1;
  std::vector<std::string> column_of;  // by model
  for (const Named& column : columns) {
    const std::vector<Origin> own = origins[column.slot];
    const std::vector<std::string> names = model_names(job.inputs, own);
    for (std::size_t index = 0; index < own.size(); ++index) {
      const bool clashes = several_shared || std::ranges::count(columns, names[index], &Named::name) > 0;
      const std::string name = clashes ? names[index] + '.' + column.name : names[index];
      binding.scores.push_back(own.size() == 1 ? column : Named{name, static_cast<int>(origins.size())});
      if (own.size() > 1) origins.push_back({own[index]});
      column_of.push_back(column.name);
    }
    if (own.size() == 1) continue;
    if (column.slot < binding.first_score_slot) {
      throw InputError(
          fmt::format("several inputs have the score {}, so no other option can use it", in_quotes(column.name)));
    }
    origins[column.slot].clear();
  }
  // --lower names a column, or one file's model of it.
  std::map<std::string, bool> named;
  for (std::size_t model = 0; model < column_of.size(); ++model)
    named[column_of[model]] = named[binding.scores[model].name] = false;
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const auto& entry : named) names.push_back(entry.first);
  const std::vector<bool> is_lower = find_lower(job.selection, names);
  for (std::size_t index = 0; index < names.size(); ++index) named[names[index]] = is_lower[index];
  for (std::size_t model = 0; model < column_of.size(); ++model) {
    lower.push_back(named[column_of[model]] || named[binding.scores[model].name]);
  }
}

void JoinPlan::split_shared_sets(const FileJob& job) {
  const std::vector<ClassColumns> sets = std::exchange(binding.class_sets, {});
  const auto is_shared = [this](const ClassColumns& set) {
    return set.role != ClassColumns::Role::labels &&
           std::ranges::any_of(set.columns, [this](const Named& column) { return origins[column.slot].size() > 1; });
  };
  const bool several_shared = std::ranges::count_if(sets, is_shared) > 1 || !binding.scores.empty();
  std::vector<int> split_slots;
  for (const ClassColumns& set : sets) {
    if (!is_shared(set)) {
      binding.class_sets.push_back(set);
      continue;
    }
    const std::vector<Origin> files = origins[set.columns.front().slot];
    const std::vector<std::string> names = model_names(job.inputs, files);
    for (std::size_t index = 0; index < files.size(); ++index) {
      ClassColumns& own = binding.class_sets.emplace_back(set);
      own.name = several_shared ? names[index] + '.' + set.name : names[index];
      for (Named& column : own.columns) {
        if (column.slot < binding.first_score_slot ||
            !std::ranges::equal(origins[column.slot], files, {}, &Origin::file, &Origin::file)) {
          throw InputError(fmt::format("several inputs have columns of {}, but {} is not one in each of them", set.name,
                                       in_quotes(column.name)),
                           "each of them is a model, and needs a column of its own for every class");
        }
        origins.push_back({origins[column.slot][index]});
        split_slots.push_back(std::exchange(column.slot, static_cast<int>(origins.size() - 1)));
      }
    }
  }
  for (const int slot : split_slots) origins[slot].clear();
}

}  // namespace scoresweep::detail
