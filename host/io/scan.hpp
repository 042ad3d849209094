// Reads many files in parallel, and hands their batches on.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/row_error.hpp"
#include "io/formats/reader.hpp"
#include "io/inputs.hpp"
#include "io/read_rows.hpp"
#include "support/workers.hpp"

namespace scoresweep::detail {

/// An open input, whose columns are its own, those of its folders, and @file. Throws InputError.
class Source {
 public:
  /// `file` has to outlive this.
  Source(const InputFile& file, const ReadOptions& options);

  [[nodiscard]] Header header() const;

  /// Whether it is text without a single line, as the empty parts of an export are.
  [[nodiscard]] bool is_blank() const;

  /// Once, before the first part.
  void select(const Columns& columns);

  /// Sets the slots that the reader leaves, and takes the wanted items of lists.
  void complete(CellBatch& batch) const;

  [[nodiscard]] Reader& reader() const { return *reader_; }

 private:
  const InputFile& file_;
  std::unique_ptr<Reader> reader_;
  std::vector<Wanted> wanted_;
  std::vector<std::pair<int, std::string_view>> constants_;  // with their slots
};

/// A source whose columns are selected, and what becomes of its rows.
struct Feed {
  std::unique_ptr<Source> source{};                           ///< null to skip the input
  std::function<void(const CellBatch&, int worker)> take{};   ///< called by several threads at once
  std::function<void(Header)> finish = [](const Header&) {};  ///< with all its columns, if the header was incomplete
};

/// Reads the job's inputs on all workers, across files and within them, and holds one part for each worker at most.
/// Stops at the earliest error and throws it, with its file and row. An input that has changed is an error too.
void scan(const FileJob& job, Workers& workers, FirstRowError& row_errors, const std::function<Feed(int file)>& open);

/// "in.csv, row 1,234"
std::string place_of(const InputFile& file, std::int64_t row);

}  // namespace scoresweep::detail
