#include "encoding.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>
#include <ranges>

#include "backend/host/block_readers.hpp"
#include "call.hpp"
#include "frame.hpp"
#include "ingest/dictionary.hpp"
#include "ingest/labels.hpp"
#include "ingest/slices.hpp"
#include "metrics/values.hpp"
#include "rows/slice_order.hpp"

namespace scoresweep::detail::python {
namespace {

/// What a thread needs to find the distinct values of a piece of one column.
template <class Code>
struct PieceScratch {
  RowFilter filter;
  BatchDictionary categories{};
  std::vector<Code> codes{};
};

/// Fills `codes` piece by piece: `encode(column, scratch)` sets the scratch's codes, or reports an error.
template <class Code, class Encode>
void encode_column(const std::string& name, const Cells& cells, Workers& workers, FirstRowError& row_errors,
                   std::span<Code> codes, Encode encode) {
  Columns columns({{{name}}}, name);
  const Named column = columns.one(name, name, true);
  std::vector<PieceScratch<Code>> scratches(workers.count(), {RowFilter(row_errors, false)});
  const CellBatch all{{}, cells.size, {cells}};
  share_out({&all, 1}, workers, row_errors, [&](const CellBatch& piece, int worker) {
    PieceScratch<Code>& scratch = scratches[worker];
    scratch.filter.start(piece, columns, {});
    encode(column, scratch);
    std::ranges::copy(scratch.codes, codes.begin() + piece.start.row);
  });
}

}  // namespace

/// The values themselves, if they can serve as ids below `limit`. Ids that no row has do no harm.
std::optional<Groups> Encoder::as_ids(Array& array, std::int64_t limit) {
  const std::optional<Column> in_place = array.view();
  if (!in_place || !array.has_signed_integers()) return std::nullopt;
  const auto too_large = static_cast<std::uint64_t>(std::min(limit, 2 * array.size()));
  if (array.device_integers()) {
    const auto [least, greatest] = engine_.gpu().range_of(*in_place, stream_);
    if (least < 0 || static_cast<std::uint64_t>(greatest) >= too_large) return std::nullopt;
    return Groups{*in_place, greatest + 1};
  }
  const Cells& cells = array.cells(stream_);
  // All bits together are a bound, and quicker to find than the largest id. A negative one sets the highest.
  std::atomic<std::uint64_t> bound = 0;
  cpu::share_rows(workers_, cells.size, [&](cpu::RowRange part) {
    if (bound >= too_large) return;
    bound |= with_integers(cells, [part](const auto* ids) {
      return static_cast<std::uint64_t>(
          std::reduce(ids + part.first, ids + part.first + part.count, std::int64_t{0}, std::bit_or<std::int64_t>()));
    });
  });
  if (bound >= too_large) return std::nullopt;
  return Groups{*in_place, static_cast<std::int64_t>(bound) + 1};
}

std::optional<Slicing> Encoder::as_slicing(std::vector<NamedArray>& crossed) {
  constexpr std::int64_t kMostNumbered = 1 << 12;
  auto& [name, array] = crossed.front();
  const std::optional<Groups> ids = crossed.size() == 1 ? as_ids(array, kMostNumbered) : std::nullopt;
  if (!ids) return std::nullopt;
  Slicing slicing{ids->ids, {}};
  slicing.slices.reserve(ids->count);
  for (std::int64_t id = 0; id < ids->count; ++id) slicing.slices.push_back({{name, std::to_string(id)}});
  return slicing;
}

/// The GPU numbers the distinct rows, and the host names one row of each.
std::optional<Slicing> Encoder::number_on_gpu(const std::vector<NamedArray>& crossed) {
  std::vector<Column> columns;
  for (const auto& [name, array] : crossed) {
    const std::optional<Column> integers = array.device_integers();
    if (!integers) return std::nullopt;
    columns.push_back(*integers);
  }
  const std::optional<Numbering> numbering = engine_.gpu().number_rows(columns, true, stream_);
  if (!numbering) {
    Call::note_download(kGpuIsShortOfMemory);
    return std::nullopt;
  }
  Crossings distinct(1);
  for (const auto& [name, array] : crossed) {
    distinct.front().emplace_back(name, array.holding(numbering->values[distinct.front().size()]));
  }
  Slicing named = std::move(number_on_host(distinct).front());
  Slicing slicing{on_gpu_.emplace_back(numbering->ids).values, {}};
  for (std::int64_t number = 0; number < numbering->count; ++number) {
    slicing.slices.push_back(std::move(named.slices[value_at<std::int64_t>(named.ids, number)]));
  }
  return slicing;
}

/// A valid column writes all its negatives alike, so the first tells whether they are 0.
std::optional<Column> Encoder::zeros_and_ones(const Array& array) {
  const std::optional<Column> labels = array.view();
  if (!labels || labels->size == 0) return labels;
  if (labels->memory == Memory::device) return zeros_and_ones_on_gpu(*labels);
  if (array.has_booleans()) {  // NumPy takes any byte but 0 as true
    const auto* bytes = static_cast<const std::uint8_t*>(labels->data);
    std::uint8_t bits = 0;
    for (std::int64_t row = 0; row < labels->size; ++row) bits |= bytes[row * labels->stride];
    return bits <= 1 ? labels : std::nullopt;
  }
  const bool has_zeros = with_reader(*labels, [size = labels->size](auto read) {
    std::int64_t row = 0;
    while (row < size && read(row) == 1) ++row;
    return row == size || read(row) == 0;
  });
  return has_zeros ? labels : std::nullopt;
}

std::optional<Column> Encoder::zeros_and_ones_on_gpu(const Column& labels) {
  constexpr std::int64_t kSampled = 1024;
  if (labels.type == Type::uint8) return labels;
  // Nearly always a few rows tell how negatives are written, which saves a pass over all of them.
  const std::int64_t step = std::max<std::int64_t>(labels.size / kSampled, 1);
  const Column sample{labels.data, labels.type, labels.size / step, labels.stride * step, labels.memory};
  std::int64_t least = engine_.gpu().range_of(sample, stream_).least;
  if (least == 1 && step > 1) least = engine_.gpu().range_of(labels, stream_).least;
  if (least != -1) return labels;
  const std::optional<DeviceColumn> converted = engine_.gpu().from_signs(labels, stream_);
  if (converted) return on_gpu_.emplace_back(*converted).values;
  Call::note_download(kGpuIsShortOfMemory);  // or else a label is invalid, and the call ends in an error
  return std::nullopt;
}

Column Encoder::labels(Array& labels, const Selection& selection) {
  if (const auto numbers = selection.positive.empty() ? zeros_and_ones(labels) : std::nullopt) return *numbers;
  FirstRowError row_errors;
  Labels reader(selection, row_errors);
  const auto codes = allocate<std::uint8_t>(labels.size());
  encode_column("label", labels.cells(stream_), workers_, row_errors, codes, [&](const Named& named, auto& scratch) {
    reader.read(named, scratch.filter, scratch.categories, scratch.codes);
  });
  std::ranges::move(reader.notes(), std::back_inserter(notes_));
  return column(codes);
}

std::vector<Slicing> Encoder::slicings(Crossings& by) {
  const auto is_on_gpu = [](const NamedArray& column) { return column.second.device_integers().has_value(); };
  std::vector<Slicing> slicings;
  if (by.size() == 1 || std::ranges::all_of(std::views::join(by), is_on_gpu)) {
    std::int64_t count = 0;
    for (std::vector<NamedArray>& crossed : by) {
      std::optional<Slicing> slicing = as_slicing(crossed);
      if (!slicing) slicing = number_on_gpu(crossed);
      if (!slicing) break;
      count += std::ssize(slicing->slices);
      if (count > kMostSlices) break;
      slicings.push_back(std::move(*slicing));
    }
  }
  return slicings.size() == by.size() ? slicings : number_on_host(by);
}

std::vector<Slicing> Encoder::number_on_host(Crossings& by) {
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
  std::vector<std::pair<Rows, Slices::Scratch>> scratches(workers_.count());
  share_out({&all, 1}, workers_, FirstRowError(), [&](const CellBatch& piece, int worker) {
    auto& [rows, scratch] = scratches[worker];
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
  if (const std::optional<Groups> ids = as_ids(groups, std::numeric_limits<std::int32_t>::max())) return *ids;
  if (const std::optional<Column> integers = groups.device_integers()) {
    if (const std::optional<Numbering> numbering = engine_.gpu().number_rows({&*integers, 1}, false, stream_)) {
      return {on_gpu_.emplace_back(numbering->ids).values, numbering->count};
    }
    Call::note_download(kGpuIsShortOfMemory);
  }
  FirstRowError row_errors;
  IdNumbers numbers;
  const auto ids = allocate<std::int32_t>(groups.size());
  encode_column("group", groups.cells(stream_), workers_, row_errors, ids, [&](const Named& named, auto& scratch) {
    scratch.filter.required(named);
    if (!scratch.filter.failed())
      numbers.encode(scratch.filter.batch().columns.front(), scratch.filter.rows(), scratch.categories, scratch.codes);
  });
  return {column(ids), numbers.size()};
}

}  // namespace scoresweep::detail::python
