#include "encoding.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>

#include "cpu/rows.hpp"
#include "driver/slice_order.hpp"
#include "frame.hpp"
#include "ingest/id_numbers.hpp"
#include "ingest/labels.hpp"
#include "ingest/slices.hpp"

namespace scoresweep::detail::python {
namespace {

/// What a thread needs to find the distinct values of a piece of one column.
template <class Code>
struct Desk {
  Screen screen;
  Categories categories{};
  std::vector<Code> codes{};
};

/// Fills `codes` piece by piece: `encode(column, desk)` sets the desk's codes, or reports a fault.
template <class Code, class Encode>
void encode_column(const std::string& name, const Cells& cells, Workers& workers, FirstFault& faults,
                   std::span<Code> codes, Encode encode) {
  Columns columns({{{name}}}, name);
  const Named column = columns.one(name, name, true);
  std::vector<Desk<Code>> desks(workers.count(), {Screen(faults, false)});
  const CellBatch all{{}, cells.size, {cells}};
  share_out({&all, 1}, workers, faults, [&](const CellBatch& piece, int worker) {
    Desk<Code>& desk = desks[worker];
    desk.screen.start(piece, columns, {});
    encode(column, desk);
    std::ranges::copy(desk.codes, codes.begin() + piece.start.row);
  });
}

/// The values themselves, if they can serve as ids below `limit`. Ids that no row has do no harm.
std::optional<Groups> as_ids(Array& array, std::int64_t limit, Workers& workers, CUstream_st* stream) {
  const std::optional<Column> in_place = array.view();
  const Cells& cells = array.cells(stream);
  if (!in_place || cells.kind != Cells::Kind::signed_integer) return std::nullopt;
  const auto too_large = static_cast<std::uint64_t>(std::min(limit, 2 * cells.size));
  // All bits together are a bound, and quicker to find than the largest id. A negative one sets the highest.
  std::atomic<std::uint64_t> bound = 0;
  cpu::share_rows(workers, cells.size, [&](cpu::RowRange part) {
    if (bound >= too_large) return;
    bound |= with_integers(cells, [part](const auto* ids) {
      return static_cast<std::uint64_t>(
          std::reduce(ids + part.first, ids + part.first + part.count, std::int64_t{0}, std::bit_or<std::int64_t>()));
    });
  });
  if (bound >= too_large) return std::nullopt;
  return Groups{*in_place, static_cast<std::int64_t>(bound) + 1};
}

std::optional<Slicing> as_slicing(NamedArray& column, Workers& workers, CUstream_st* stream) {
  constexpr std::int64_t kMostNumbered = 1 << 12;
  const std::optional<Groups> ids = as_ids(column.second, kMostNumbered, workers, stream);
  if (!ids) return std::nullopt;
  Slicing slicing{ids->ids, {}};
  for (std::int64_t id = 0; id < ids->count; ++id) slicing.slices.push_back({{column.first, std::to_string(id)}});
  return slicing;
}

}  // namespace

Column Encoder::labels(Array& labels, const Selection& selection) {
  FirstFault faults;
  Labels reader(selection, faults);
  const auto codes = allocate<std::uint8_t>(labels.size());
  encode_column("label", labels.cells(stream_), workers_, faults, codes,
                [&](const Named& named, auto& desk) { reader.read(named, desk.screen, desk.categories, desk.codes); });
  std::ranges::move(reader.notes(), std::back_inserter(notes_));
  return column(codes);
}

std::vector<Slicing> Encoder::slicings(Crossings& by) {
  if (by.empty()) return {};
  if (by.size() == 1 && by.front().size() == 1) {
    if (std::optional<Slicing> numbered = as_slicing(by.front().front(), workers_, stream_))
      return {std::move(*numbered)};
  }
  CellBatch all{.size = by.front().front().second.size()};
  SliceColumns columns;
  std::vector<std::span<std::int32_t>> ids;
  for (std::vector<NamedArray>& crossed : by) {
    columns.emplace_back();
    for (auto& [name, array] : crossed) {
      columns.back().push_back({name, static_cast<int>(all.columns.size())});
      all.columns.push_back(array.cells(stream_));
    }
    ids.push_back(allocate<std::int32_t>(all.size));
  }
  Slices slices(columns);
  std::vector<std::pair<Rows, Slices::Scratch>> desks(workers_.count());
  share_out({&all, 1}, workers_, FirstFault(), [&](const CellBatch& piece, int worker) {
    auto& [rows, scratch] = desks[worker];
    while (std::ssize(rows) < piece.size) rows.push_back(static_cast<std::int32_t>(rows.size()));
    rows.resize(piece.size);
    slices.encode(columns, piece, rows, scratch);
    for (std::size_t i = 0; i < ids.size(); ++i) std::ranges::copy(scratch.ids[i], ids[i].begin() + piece.start.row);
  });

  std::vector<std::vector<Slice>> listed = slices.list();
  std::ranges::move(notes_on_look_alikes(listed), std::back_inserter(notes_));
  std::vector<Slicing> slicings;
  slicings.reserve(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    sort_slices(listed[i], ids[i]);
    slicings.push_back({column(ids[i]), std::move(listed[i])});
  }
  return slicings;
}

Groups Encoder::groups(Array& groups) {
  if (const std::optional<Groups> numbered =
          as_ids(groups, std::numeric_limits<std::int32_t>::max(), workers_, stream_))
    return *numbered;
  FirstFault faults;
  IdNumbers numbers;
  const auto ids = allocate<std::int32_t>(groups.size());
  encode_column("group", groups.cells(stream_), workers_, faults, ids, [&](const Named& named, auto& desk) {
    desk.screen.required(named);
    if (!desk.screen.failed())
      numbers.encode(desk.screen.batch().columns.front(), desk.screen.rows(), desk.categories, desk.codes);
  });
  return {column(ids), numbers.size()};
}

void Encoder::annotate(Report& report) const {
  report.notes.insert(report.notes.begin(), notes_.begin(), notes_.end());
}

}  // namespace scoresweep::detail::python
