#pragma once

#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ingest/cells.hpp"

namespace scoresweep::detail {

/// What is wrong with a row, without the words that say where it is.
struct Fault {
  Position at;
  std::string cause;
  std::string advice{};
  int slot = -1;                ///< of the column at fault, if it is one
  std::exception_ptr thrown{};  ///< in place of the words, where the fault is not a row's
};

/// Keeps the earliest fault that any thread reports, so that the error does not depend on timing.
class FirstFault {
 public:
  void report(Fault fault);

  [[nodiscard]] bool is_before(Position position) const;

  /// Once no thread reports any more.
  [[nodiscard]] const std::optional<Fault>& get() const { return first_; }

  /// Throws the fault, if there is one, for rows that are known by their number alone.
  void throw_by_row() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Fault> first_;
};

/// A user's text for a message: in quotes, escaped, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// The first few of `texts`, each in quotes.
std::string list_in_quotes(std::span<const std::string_view> texts, std::size_t most);

}  // namespace scoresweep::detail
