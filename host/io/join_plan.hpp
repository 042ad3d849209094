// Binds the selection to the columns of several inputs.
#pragma once

#include <vector>

#include "ingest/binding.hpp"
#include "io/read_rows.hpp"

namespace scoresweep::detail {

/// Which input gives each column of a join. Throws InputError.
struct JoinPlan {
  struct Origin {
    int file = 0;
    int slot = 0;  ///< in that file

    bool operator==(const Origin&) const = default;
  };

  enum class Form : std::uint8_t { none, as_read, text };

  JoinPlan(const FileJob& job, const std::vector<Header>& headers);

  /// False for a score column that several inputs have: each of its models has a slot of its own.
  [[nodiscard]] bool is_used(int slot) const { return !origins[slot].empty(); }

  /// Whether the slot holds labels that are positive or negative, and not the names of classes.
  [[nodiscard]] bool is_label(int slot) const;

  /// How each slot of an input is held. Those that are compared with other inputs' are text.
  [[nodiscard]] std::vector<Form> forms(int file) const;

  std::vector<Columns> inputs;               ///< with the id in slot 0
  Binding binding;                           ///< of the joined rows
  std::vector<std::vector<Origin>> origins;  ///< by slot of the joined rows; where there are several, they must agree
  std::vector<bool> lower;                   ///< by score

 private:
  std::vector<Origin> find_origins(const std::string& name, const Wanted& use);
  void split_shared_scores(const FileJob& job);
  void split_shared_sets(const FileJob& job);
  bool are_classes_;
};

}  // namespace scoresweep::detail
