#include <algorithm>
#include <map>
#include <tuple>

#include "algorithms.cuh"
#include "rows.cuh"
#include "totals.hpp"

namespace scoresweep::detail::gpu {
namespace {

struct LabelTest {
  Column labels;
  double positive;
  bool binary;  ///< any other label must be 0
};

/// Classes against the rest share their labels, which are uploaded once.
struct DistinctLabels {
  std::vector<Column> columns;
  std::vector<std::size_t> of_truth;

  explicit DistinctLabels(const Batch& batch) {
    std::map<std::tuple<const void*, Type, std::int64_t>, std::size_t> seen;
    for (const Truth& truth : batch.truths) {
      const auto [entry, added] =
          seen.try_emplace({truth.labels.data, truth.labels.type, truth.labels.stride}, columns.size());
      if (added) columns.push_back(truth.labels);
      of_truth.push_back(entry->second);
    }
  }
};

void upload_into(Arena& arena, Uploader& uploader, std::span<Column> columns, std::int64_t rows) {
  std::int64_t bytes = 0;
  for (Column& column : columns) {
    column.size = rows;
    bytes += upload_bytes(column, rows);
  }
  uploader.start(columns, arena.take<std::byte>(bytes));
}

std::vector<LabelTest> upload_labels(Context& context, Uploader& uploader, const Batch& batch) {
  DistinctLabels labels(batch);
  upload_into(context.scratch, uploader, labels.columns, batch.rows);
  std::vector<LabelTest> tests;
  for (const Truth& truth : batch.truths) {
    const Column& column = labels.columns[labels.of_truth[tests.size()]];
    tests.push_back({column, static_cast<double>(truth.positive_class.value_or(1)), !truth.positive_class});
  }
  return tests;
}

/// The usual labels, a byte of 0 or 1 each, four at a time.
__device__ Marks mark_bytes(const Pack<std::uint32_t, kRowsPerWord / 4> bytes, int* invalid) {
  constexpr std::uint32_t kLowBits = 0x0101'0101;
  constexpr std::uint32_t kLowBitsToTopByte = 0x0102'0408;
  Marks marks = 0;
  std::uint32_t all = 0;
  SCORESWEEP_UNROLL
  for (int i = 0; i < kRowsPerWord / 4; ++i) {
    all |= bytes.values[i];
    marks |= ((bytes.values[i] & kLowBits) * kLowBitsToTopByte >> 24) << 4 * i;
  }
  if ((all & ~kLowBits) != 0) set_flag(invalid);
  return marks;
}

__device__ Marks mark_word(const LabelTest test, std::int64_t word, std::int64_t rows, int* invalid) {
  const std::int64_t first = word * kRowsPerWord;
  const int count = static_cast<int>(std::min<std::int64_t>(rows - first, int{kRowsPerWord}));
  if (count == kRowsPerWord && test.binary && size_of(test.labels.type) == 1 && has_packs(test.labels)) {
    return mark_bytes(static_cast<const Pack<std::uint32_t, kRowsPerWord / 4>*>(test.labels.data)[word], invalid);
  }
  return with_reader(test.labels, [&](auto read) {
    Marks marks = 0;
    bool others = false;
    for (int i = 0; i < count; ++i) {
      const auto label = static_cast<double>(read(first + i));
      marks |= Marks{label == test.positive} << i;
      others |= label != 0 && label != 1;
    }
    if (others && test.binary) set_flag(invalid);
    return marks;
  });
}

void mark_positives(Context& context, Arena& resident, const std::vector<LabelTest>& label_tests, Rows& rows) {
  int* invalid = context.invalid();
  const LabelTest* tests = context.send(label_tests);
  const std::int64_t count = rows.count;
  const std::int64_t words = rows.words;
  const std::int64_t all_words = std::ssize(label_tests) * words;
  auto* marks = resident.take<Marks>(all_words);
  for_each_index(context, all_words,
                 [=] __device__(std::int64_t i) { marks[i] = mark_word(tests[i / words], i % words, count, invalid); });
  rows.marks = marks;
  rows.marked_before = prefix_sums(context, all_words, resident.take<Count>(all_words + 1),
                                   [=] __device__(std::int64_t i) -> Count { return __popc(marks[i]); });
}

/// Without weights or segments, a truth's positives give its totals.
__host__ __device__ Masses plain_totals(std::int64_t rows, Count positives) {
  return {positives, static_cast<Count>(rows) - positives};
}

void count_positives(Context& context, const Rows& rows, std::span<Count> host, Masses* totals) {
  Count* positives = context.receive(host.data(), std::ssize(host));
  for_each_index(context, std::ssize(host), [=] __device__(std::int64_t truth) {
    const Count found = rows.marked_before[(truth + 1) * rows.words] - rows.marked_before[truth * rows.words];
    positives[truth] = found;
    if (!rows.weighted && !rows.segmented) totals[truth] = plain_totals(rows.count, found);
  });
}

}  // namespace

LoadBytes load_bytes(const Batch& batch, std::int64_t rows) {
  const std::int64_t truths = std::ssize(batch.truths);
  const std::int64_t words = truths * divide_up(rows, kRowsPerWord);
  LoadBytes bytes;
  bytes.resident = words * (sizeof(Marks) + sizeof(Count)) + truths * batch.segment_count() * sizeof(Masses);
  if (batch.weights) bytes.resident += upload_bytes(*batch.weights, rows);
  if (batch.segments) bytes.resident += upload_bytes(batch.segments->ids, rows);
  bytes.scratch = words + truths * (sizeof(LabelTest) + sizeof(Count));
  if (batch.weights || batch.segments) bytes.scratch += totals_bytes(truths, batch.segment_count());
  for (const Column& labels : DistinctLabels(batch).columns) bytes.scratch += upload_bytes(labels, rows);
  return bytes;
}

LoadedRows load_rows(Context& context, Uploader& uploader, Arena& resident, const Batch& batch, bool with_census) {
  const std::int64_t truths = std::ssize(batch.truths);
  const std::int64_t segments = batch.segment_count();
  const std::int64_t reported = with_census ? segments : 0;
  LoadedRows loaded{{.count = batch.rows,
                     .words = divide_up(batch.rows, kRowsPerWord),
                     .weighted = batch.weights.has_value(),
                     .segmented = batch.segments.has_value(),
                     .weights = batch.weights.value_or(Column{}),
                     .ids = batch.segments.value_or(Segments{}).ids,
                     .segments = segments},
                    {{}, std::vector<Masses>(truths * reported), std::vector<std::int64_t>(reported, batch.rows)},
                    std::vector<Count>(truths)};
  auto& [rows, census, positives] = loaded;
  const std::vector<LabelTest> tests = upload_labels(context, uploader, batch);
  if (rows.weighted) upload_into(resident, uploader, {&rows.weights, 1}, rows.count);
  if (rows.segmented) upload_into(resident, uploader, {&rows.ids, 1}, rows.count);
  uploader.finish_before(context.stream);

  auto* totals = resident.take<Masses>(truths * segments);
  rows.totals = totals;
  mark_positives(context, resident, tests, rows);
  count_positives(context, rows, positives, totals);
  if (rows.weighted) rows.units = batch.units ? *batch.units : find_units(context, rows, truths);
  census.units = batch.units.value_or(rows.units);
  const bool is_plain = !rows.weighted && !rows.segmented;
  if (!is_plain) {
    context.fetch(census.rows.data(), add_up_totals(context, rows, truths, totals), reported);
    context.fetch(census.totals.data(), totals, truths * reported);
  }
  context.wait();
  for (std::int64_t i = 0; is_plain && i < truths * reported; ++i) {
    census.totals[i] = plain_totals(batch.rows, positives[i]);
  }
  return loaded;
}

}  // namespace scoresweep::detail::gpu
