#include "frame.hpp"

#include <fmt/format.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <deque>
#include <system_error>

#include <scoresweep/error.hpp>

#include "array.hpp"
#include "ingest/arrow_cells.hpp"
#include "ingest/lists.hpp"
#include "support/text.hpp"

namespace scoresweep::detail::python {
namespace {

constexpr const char* kInputName = "the frame";

class ArrowFrame : public Frame {
 public:
  explicit ArrowFrame(nb::handle capsule)
      : capsule_(nb::borrow(capsule)),
        stream_(static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"))) {
    if (stream_ == nullptr) throw nb::python_error();
    check(stream_->get_schema(stream_, &schema_));
    if (std::string_view(schema_.format) != "+s") throw nb::type_error("one column is no frame: give the scores too");
  }

  [[nodiscard]] Columns columns() const override { return {header_of(schema_), kInputName}; }

  std::vector<CellBatch> next() override {
    constexpr std::int64_t kEnoughRows = 1 << 18;  // to keep every thread busy
    constexpr std::size_t kMostBatches = 1 << 10;
    cells_.clear();
    arrays_.clear();
    std::vector<CellBatch> batches;
    for (const std::int64_t first = rows_; !ended_ && rows_ - first < kEnoughRows && batches.size() < kMostBatches;) {
      Checkpoint::pass();
      ArrowArray& array = arrays_.emplace_back();
      check(stream_->get_next(stream_, &array));
      ended_ = array.release == nullptr;
      if (ended_ || array.length == 0) continue;
      const ArrowCells& cells = cells_.emplace_back(schema_, array);
      CellBatch& batch = batches.emplace_back(Position{.row = rows_}, array.length);
      for (const Wanted& column : wanted()) batch.columns.push_back(has(column) ? cells[column.field] : Cells{});
      rows_ += array.length;
    }
    return batches;
  }

 private:
  void check(int status) const {
    if (status == 0) return;
    const char* cause = stream_->get_last_error(stream_);
    const std::string message =
        "reading the frame failed: " + (cause != nullptr ? cause : std::generic_category().message(status));
    if (status == EINVAL) throw InputError(message);
    throw SystemError(message);
  }

  nb::object capsule_;  // releases the stream
  ArrowArrayStream* stream_;
  Owned<ArrowSchema> schema_;
  std::deque<Owned<ArrowArray>> arrays_;
  std::deque<ArrowCells> cells_;
  std::int64_t rows_ = 0;
  bool ended_ = false;
};

/// Only the columns that are used are ever looked at.
class ArrayFrame : public Frame {
 public:
  ArrayFrame(nb::handle names, nb::object array_at) : array_at_(std::move(array_at)) {
    for (const nb::handle name : names) header_.fields.push_back({nb::cast<std::string>(name)});
  }

  [[nodiscard]] Columns columns() const override { return {header_, kInputName}; }

  void select(const Columns& columns) override {
    Frame::select(columns);
    CellBatch& batch = unread_.emplace_back();
    for (const Wanted& wanted : columns.wanted()) {
      if (!has(wanted)) {
        batch.columns.emplace_back();
        continue;
      }
      const auto [array, length] =
          nb::cast<std::pair<Array, int>>(array_at_(wanted.field, wanted.repeats, wanted.list));
      Cells cells = arrays_.emplace_back(array).cells(nullptr);
      if (length > 0) {
        cells = {.kind = Cells::Kind::list,
                 .scale = length,
                 .size = cells.size / length,
                 .items = std::make_shared<Cells>(cells)};
      }
      batch.columns.push_back(cells);
      batch.size = batch.columns.front().size;
      check_size(header_.fields[wanted.field].name, cells.size, columns.field(0).name, batch.size);
    }
  }

  std::vector<CellBatch> next() override { return std::exchange(unread_, {}); }

 private:
  Header header_;
  nb::object array_at_;
  std::vector<Array> arrays_;
  std::vector<CellBatch> unread_;
};

}  // namespace

std::unique_ptr<Frame> Frame::of(nb::handle source) {
  if (nb::isinstance<nb::capsule>(source)) return std::make_unique<ArrowFrame>(source);
  return std::make_unique<ArrayFrame>(nb::object(source[0]), source[1]);
}

void share_out(std::span<const CellBatch> batches, Workers& workers, const FirstRowError& row_errors,
               const AddBatch& add) {
  constexpr std::int64_t kPieceRows = 1 << 14;
  std::vector<std::pair<const CellBatch*, std::int64_t>> starts;
  for (const CellBatch& batch : batches) {
    for (std::int64_t first = 0; first < batch.size; first += kPieceRows) starts.emplace_back(&batch, first);
  }
  workers.run(std::ssize(starts), [&](std::int64_t index, int worker) {
    const auto [batch, first] = starts[index];
    CellBatch piece{batch->at(first), std::min(kPieceRows, batch->size - first)};
    for (const Cells& cells : batch->columns) piece.columns.push_back(cells.rows(first, piece.size));
    if (!row_errors.is_before(piece.start)) add(piece, worker);
  });
  row_errors.throw_by_row();
}

void scan(Frame& frame, Workers& workers, const FirstRowError& row_errors, const AddBatch& add) {
  for (auto batches = frame.next(); !batches.empty(); batches = frame.next()) {
    share_out(batches, workers, row_errors, [&](CellBatch piece, int worker) {
      take_items(frame.wanted(), piece);
      add(piece, worker);
    });
  }
}

void check_size(std::string_view name, std::int64_t size, std::string_view first_name, std::int64_t first_size) {
  if (size == first_size) return;
  throw InputError(fmt::format("{} has {} rows, but {} has {}", in_quotes(name), with_commas(size),
                               in_quotes(first_name), with_commas(first_size)));
}

}  // namespace scoresweep::detail::python
