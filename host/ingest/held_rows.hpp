// The inputs of a join, or the table of --truth, held in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/cells.hpp"
#include "ingest/dictionary.hpp"

namespace scoresweep::detail {

/// A copy of cells that outlives their batch. Floating-point cells keep their type, with NaN for null; all others
/// become text, laid out as Arrow's strings are.
struct HeldCells {
  HeldCells(const Cells& cells, bool as_text);

  [[nodiscard]] bool is_text() const { return !offsets.empty(); }
  [[nodiscard]] std::string_view text(std::int64_t row) const {
    return std::string_view(bytes).substr(offsets[row], offsets[row + 1] - offsets[row]);
  }

  std::string bytes;
  std::vector<std::int32_t> offsets;
  int width = 0;  ///< of a floating-point cell
  DecimalMark decimal_mark = DecimalMark::point;
};

/// All rows of one input.
struct HeldRows {
  struct Piece {
    Position start;
    std::int64_t size = 0;
    std::vector<std::int32_t> ids{};
    std::vector<HeldCells> columns{};  ///< by slot
    std::int64_t first_row = 0;        ///< in the input

    [[nodiscard]] std::int64_t bytes() const;
  };

  struct Row {
    std::int32_t piece = -1;  ///< negative for none
    std::int32_t row = 0;
  };

  /// Puts the pieces in order, once all are there.
  void seal();

  [[nodiscard]] const HeldCells& cells(Row row, int slot) const { return pieces[row.piece].columns[slot]; }
  [[nodiscard]] std::int32_t id(Row row) const { return pieces[row.piece].ids[row.row]; }
  [[nodiscard]] std::int64_t number_of(Row row) const { return pieces[row.piece].first_row + row.row; }

  std::vector<Piece> pieces;
  std::int64_t size = 0;
};

/// The sides of a join, whose ids are numbered together.
struct HeldInputs {
  [[nodiscard]] std::string quoted(std::int32_t id) const;
  /// What it takes to number the ids so far, and then to match them.
  [[nodiscard]] std::int64_t bytes_of_ids() const;

  std::vector<HeldRows> inputs;
  std::unique_ptr<IdNumbers> ids = std::make_unique<IdNumbers>();
  std::int32_t no_id = ids->number_of_blank();
};

}  // namespace scoresweep::detail
