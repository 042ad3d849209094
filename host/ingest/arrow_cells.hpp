// Arrow's C data interface as a header and cells. The fields of a struct are columns, with names such as out.score.
#pragma once

#include <arrow/c/abi.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "ingest/cells.hpp"
#include "ingest/columns.hpp"

namespace scoresweep::detail {

/// A structure of the C data interface that releases itself.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

/// `schema` is the struct that describes a record batch.
Header header_of(const ArrowSchema& schema);

/// The columns of a record batch, in the order of its header. They view the batch, which has to outlive them.
class ArrowCells {
 public:
  ArrowCells(const ArrowSchema& schema, const ArrowArray& batch);

  /// Only for a column that the header calls readable.
  [[nodiscard]] const Cells& operator[](int column) const { return columns_[column]; }

 private:
  void add(const ArrowSchema& schema, const ArrowArray& array, std::int64_t first, const Cells& parent);

  std::vector<Cells> columns_;
  std::deque<std::vector<std::uint8_t>> bitmaps_;  // of fields that are also null where their struct is
};

}  // namespace scoresweep::detail
