// The options of `classes` that name a column for each class.
#pragma once

#include <string>
#include <vector>

#include "ingest/columns.hpp"

namespace scoresweep::detail {

struct Binding;
struct Selection;

struct ClassColumns {
  enum class Role : std::uint8_t { labels, predicted, scores };

  std::string name;  ///< as typed, which names a model
  Role role{};
  std::vector<Named> columns{};
  std::vector<std::string> classes{};  ///< by column; empty for one column of lists, whose positions are the classes
  bool lower = false;

  [[nodiscard]] bool is_list() const { return classes.empty(); }
};

/// Resolves --label, --pred and --score, once the other options have their columns. Throws InputError.
void bind_classes(const Selection& selection, Binding& binding);

}  // namespace scoresweep::detail
