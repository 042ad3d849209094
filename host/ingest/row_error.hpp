// Errors about single rows, of which the earliest is reported.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <scoresweep/error.hpp>

#include "ingest/cells.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {

/// What is wrong with a row, without the words that say where it is.
struct RowError {
  Position at;
  std::string cause;
  std::string advice{};
  int slot = -1;                ///< of the column at fault, if it is one
  std::exception_ptr thrown{};  ///< in place of the words, where the error is not a row's
};

/// Keeps the earliest error that any thread reports, so that the error does not depend on timing.
class FirstRowError {
 public:
  void report(RowError row_error) {
    const std::scoped_lock lock(mutex_);
    if (!first_ || std::tie(row_error.at, row_error.slot) < std::tie(first_->at, first_->slot))
      first_ = std::move(row_error);
  }

  [[nodiscard]] bool is_before(Position position) const {
    const std::scoped_lock lock(mutex_);
    return first_ && first_->at < position;
  }

  /// Once no thread reports any more.
  [[nodiscard]] const std::optional<RowError>& get() const { return first_; }

  /// Throws the error, if there is one, for rows that are known by their number alone.
  void throw_by_row() const {
    if (!first_) return;
    if (first_->thrown) std::rethrow_exception(first_->thrown);
    throw InputError(fmt::format("row {}: {}", with_commas(first_->at.row + 1), first_->cause), first_->advice);
  }

 private:
  mutable std::mutex mutex_;
  std::optional<RowError> first_;
};

/// For a column that may have only one `value`: keeps where each of its two earliest values is first seen, and returns
/// whether there are two. Batches come in any order, so the row at fault may be one that another thread has passed.
template <class Seen, class Value>
bool keep_earliest_two(std::vector<Seen>& earliest, Seen seen, Value Seen::* value) {
  const auto known = std::ranges::find(earliest, seen.*value, value);
  if (known == earliest.end()) {
    earliest.push_back(std::move(seen));
  } else if (seen.at < known->at) {
    *known = std::move(seen);
  }
  if (earliest.size() < 2) return false;
  std::ranges::sort(earliest, {}, &Seen::at);
  earliest.resize(2);
  return true;
}

}  // namespace scoresweep::detail
