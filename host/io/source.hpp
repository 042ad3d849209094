#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/evaluate_files.hpp"
#include "io/reader.hpp"

namespace scoresweep::detail {

/// An input as messages call it.
std::string name_of(const InputFile& file);

/// An open input, whose columns are its own, those of its folders, and @file. Throws InputError.
class Source {
 public:
  /// `file` has to outlive this.
  Source(const InputFile& file, const ReadOptions& options);

  [[nodiscard]] Header header() const;

  /// JSON Lines without a line have no columns either, and are no error.
  [[nodiscard]] bool is_blank() const;

  /// Once, before the first part.
  void select(const Columns& columns);

  /// Sets the slots that the reader leaves.
  void add_constants(CellBatch& batch) const;

  [[nodiscard]] Reader& reader() const { return *reader_; }

 private:
  const InputFile& file_;
  std::unique_ptr<Reader> reader_;
  std::vector<std::pair<int, std::string_view>> constants_;  // with their slots
};

}  // namespace scoresweep::detail
