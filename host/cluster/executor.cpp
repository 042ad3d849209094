#include "cluster/executor.hpp"

#include <algorithm>
#include <limits>

#include "backend/host/label_totals.hpp"
#include "rows/dataset_columns.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t kFirstScores = 1;  // among the columns

/// Blocks stay small, since a cluster moves thousands of messages as one batch.
std::vector<Extents> blocks_of(const Extents& rows, const RowSet& shape) {
  constexpr std::int64_t kBlockBytes = 128 << 10;
  return runs_of(rows, kBlockBytes / shape.row_bytes() + 1);
}

ShuffleBlock pack(const Dataset& rows, RangeAddress address = {}) {
  ShuffleBlock block{address, {}};
  for_each_column(rows, [&](const Column& column) {
    block.columns.emplace_back(static_cast<const char*>(column.data), column.size * size_of(column.type));
  });
  return block;
}

/// Points the columns of `schema` at those of a block.
const Dataset& unpack(const ShuffleBlock& block, Dataset& schema) {
  auto next = block.columns.begin();
  for_each_column(schema, [&](Column& column) {
    column = {next->data(), column.type, std::ssize(*next) / size_of(column.type)};
    ++next;
  });
  return schema;
}

/// The slices' ids are the last columns.
void renumber_slices(ShuffleBlock& block, const Slices::Ids& common) {
  const auto columns = std::span(block.columns).last(common.size());
  for (std::size_t slicing = 0; slicing < common.size(); ++slicing) {
    std::string& bytes = columns[slicing];
    for (std::int32_t& id :
         std::span(reinterpret_cast<std::int32_t*>(bytes.data()), bytes.size() / sizeof(std::int32_t))) {
      id = common[slicing][id];
    }
  }
}

void add_to_checksum(std::uint64_t& checksum, std::string_view bytes) {
  checksum = 31 * checksum + std::hash<std::string_view>()(bytes);
}

RowStore::Ids ids_of(const Dataset& schema) {
  RowStore::Ids ids;
  for (const Slicing& slicing : schema.slicings) ids.slices.push_back(slicing.slices);
  return ids;
}

}  // namespace

std::int64_t memory_for_task(std::optional<std::int64_t> limit) {
  constexpr std::int64_t kDefaultLimit = 512 << 20;
  return memory_for_rows(limit.value_or(kDefaultLimit));
}

Executor::Executor(Execution execution, std::optional<std::int64_t> memory_limit)
    : device_(device_of_executors(execution.device)),
      memory_(memory_for_task(memory_limit)),
      engine_({device_, std::max(execution.threads, 1)}) {}

void Executor::read(const Selection& selection, const Binding& binding, std::int64_t partition, const Scan& scan,
                    const Send& send) {
  Ingest ingest(selection, binding, {engine_.workers().count(), device_, memory_});
  PartitionSummary summary;
  summary.checksum = partition;
  try {
    scan(ingest, engine_.workers());
  } catch (const InputError& error) {
    summary.refusal = error.what();
  }
  summary.observed = ingest.observed();
  summary.row_error = ingest.errors().get();

  if (!summary.refusal && summary.observed.rows_kept > 0) {
    RowSet rows = ingest.store().finish({.slices = decltype(RowStore::Ids::slices)(binding.by.size())}).as_extents();
    describe(rows, summary);
    add_to_checksum(summary.checksum, to_message(std::pair(summary.observed.slices, summary.observed.absent)));
    for (const Extents& run : blocks_of(rows.extents, rows)) {
      const Dataset& loaded = rows.load(run, loader_, engine_.workers());
      if (loaded.weights) summary.units.add(cpu::count_labels(batch_of(loaded, kOverall), engine_.workers()));
      const std::string bytes = to_message(pack(loaded));
      add_to_checksum(summary.checksum, bytes);
      send(0, bytes);
    }
  }
  send(kSummary, to_message(std::move(summary)));
}

void Executor::describe(RowSet& rows, PartitionSummary& summary) {
  // Enough for a partition that holds whole ranges, as one of sorted rows does.
  constexpr std::int64_t kLeastSamples = 1024;
  constexpr std::int64_t kRowsPerSample = 1 << 15;
  summary.schema = rows.schema;
  summary.order = rows.order;
  const std::int64_t count = std::max(kLeastSamples, rows.schema.labels.size / kRowsPerSample);
  for (std::size_t column = kFirstScores; const Model& model : rows.schema.models) {
    summary.samples.push_back(sample_keys(rows.extents, column++, model, count));
  }
}

void Executor::shuffle(const Layout& layout, const Receive& blocks, const Send& send) {
  RowStore store(device_, memory_ / 2);
  Dataset piece = layout.schema;
  std::optional<std::uint64_t> checksum;
  blocks([&](std::int64_t part, std::string_view bytes) {
    if (part == kSummary) {
      checksum = from_message<PartitionSummary>(bytes).checksum;
    } else {
      store.append(unpack(from_message<ShuffleBlock>(bytes), piece));
    }
  });
  const auto known = std::ranges::find(layout.partitions, checksum, &PlacedPartition::checksum);
  // Either there are no rows, or they are not those that the coordinator heard of. It will miss those, and say why.
  if (known == layout.partitions.end()) return;

  const RowSet all = store.finish(ids_of(layout.schema)).as_extents();
  std::int64_t first_part = 0;
  std::uint64_t turn = known->checksum;
  for (std::size_t model = 0; model < layout.first_keys.size(); ++model) {
    RowSet rows = all.select(model, 1, false);
    const ScoreRanges ranges(rows.extents, rows.types(), kFirstScores, rows.schema.models.front().lower,
                             layout.first_keys[model], memory_ / 2, engine_.workers());
    for (std::size_t range = 0; range < ranges.size(); ++range) {
      const std::int64_t parts = ranges.keys(range).is_one_score() ? layout.tie_parts : 1;
      for (const Extents& run : blocks_of(ranges.rows(range), rows)) {
        ShuffleBlock block = pack(rows.load(run, loader_, engine_.workers()), {model, range});
        renumber_slices(block, known->slice_ids);
        send(first_part + static_cast<std::int64_t>(turn++ % parts), to_message(std::move(block)));
      }
      first_part += parts;
    }
  }
}

Reply Executor::answer(const Layout& layout, const TaskRequest& task, const Receive& blocks) {
  RowStore store(device_, std::numeric_limits<std::int64_t>::max());
  Reply reply;
  std::optional<Dataset> piece;
  blocks([&](std::int64_t, std::string_view bytes) {
    const auto block = from_message<ShuffleBlock>(bytes);
    reply.address = block.address;
    if (!piece) piece = RowSet{layout.schema, {}}.select(block.address.model, 1, false).schema;
    store.append(unpack(block, *piece));
  });
  const Dataset rows = store.finish(ids_of(layout.schema)).schema;
  reply.rows = rows.labels.size;
  const auto batch_for = [&](Cut cut) {
    Batch batch = batch_of(rows, cut);
    batch.units = layout.units;
    return batch;
  };

  if (task.asked.empty()) {
    for (std::size_t cut = 0; cut <= rows.slicings.size(); ++cut) {
      reply.all_counted.push_back(cpu::count_labels(batch_for(cut), engine_.workers()));
    }
  } else {
    const Batch batch = batch_for(task.cut);
    Backend& backend = engine_.backend(device_);
    backend.load(batch);
    reply.result = backend.measure(task.asked[reply.address.model][reply.address.range].viewed());
  }
  return reply;
}

CellReply Executor::count(const Layout& layout, const CellRequest& request, const Receive& blocks) {
  CellReply reply;
  std::vector<std::int64_t> sums(request.sums);
  RowStore store(device_, memory_ / 2);
  Dataset piece = layout.schema;
  blocks([&](std::int64_t part, std::string_view bytes) {
    if (part != kSummary) return store.append(unpack(from_message<ShuffleBlock>(bytes), piece));
    const auto summary = from_message<PartitionSummary>(bytes);
    const auto known = std::ranges::find(layout.partitions, summary.checksum, &PlacedPartition::checksum);
    if (known != layout.partitions.end()) {
      RowSet rows = store.finish(ids_of(layout.schema));
      rows.order = summary.order;
      for (InputRun& run : rows.order) run.position += known->first_row;
      // The rows have the partition's own ids of slices.
      ScoreCells cells = request.cells;
      if (cells.cut != kOverall) {
        cells.grids.clear();
        for (const auto id : known->slice_ids[cells.cut - 1]) cells.grids.push_back(request.cells.grids[id]);
      }
      count_scores(rows, request.model, cells, request.buckets, {request.first_cell, sums}, engine_.workers());
      reply.rows += rows.schema.labels.size;
    }
    store.clear();
  });
  for (std::uint32_t place = 0; place < sums.size(); ++place) {
    if (sums[place] == 0) continue;
    reply.places.push_back(place);
    reply.sums.push_back(sums[place]);
  }
  return reply;
}

}  // namespace scoresweep::detail
