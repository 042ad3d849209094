#include "rows/partition.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "backend/host/block_readers.hpp"
#include "support/sampling.hpp"
#include "support/sorted.hpp"
#include "support/words.hpp"

namespace scoresweep::detail {
namespace {

/// One thread's memory.
struct Sorter {
  Loader loader;
  Buffer places;
  std::vector<Buffer> sorted;

  /// The rows in order of part. `ends` becomes where each part ends.
  std::vector<Column> sort(const Extents& run, std::span<const Type> types, const Partition::Assign& assign,
                           std::vector<std::uint32_t>& ends) {
    Workers alone(1);
    std::vector<Column> columns = loader.load(run, types, alone);
    const std::span place(places.reserve<std::uint32_t>(columns.front().size), columns.front().size);
    assign(columns, place.data());
    for (const std::uint32_t part : place) ++ends[part];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    for (std::uint32_t& part : place) part = ends[part]++;

    sorted.resize(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      with_word(size_of(columns[i].type), [&]<class Word>(Word) {
        const auto* from = static_cast<const Word*>(columns[i].data);
        Word* const to = sorted[i].reserve<Word>(columns[i].size);
        for (const std::uint32_t row : place) to[row] = *from++;
        columns[i].data = to;
      });
    }
    return columns;
  }
};

template <class Key>
std::vector<WideKey> sample_as(const Extents& rows, std::size_t scores, bool lower, std::int64_t count) {
  std::vector<std::int64_t> chosen(count);
  const std::int64_t total = rows_in(rows);
  for (std::int64_t i = 0; i < count; ++i) chosen[i] = sampled_row(i, total);
  std::ranges::sort(chosen);

  std::vector<WideKey> keys;
  auto extent = rows.begin();
  for (std::int64_t passed = 0; const std::int64_t row : chosen) {
    while (row >= passed + extent->rows()) passed += extent++->rows();
    ScoreOf<Key> score = 0;
    extent->part(row - passed, 1).read(scores, type_of<ScoreOf<Key>>(), &score);
    keys.push_back(key_of<Key>(score, lower));
  }
  std::ranges::sort(keys);
  return keys;
}

template <class Key>
void assign_ranges(const Job& job, const std::vector<WideKey>& first_keys, std::uint32_t* ranges) {
  std::array<Key, cpu::kBlockRows> keys;
  cpu::RowRange{0, job.scores.size}.for_each_block([&](const cpu::RowRange block) {
    cpu::read_keys(job, block, keys.data());
    // One halving at a time for all rows, which leaves no branch to mispredict and no chain to wait on.
    std::uint32_t* const found = ranges + block.first;
    std::fill_n(found, block.count, 0);
    for (std::uint32_t left = first_keys.size(); left > 1; left -= left / 2) {
      const WideKey* const middles = first_keys.data() + left / 2;
      for (std::int64_t i = 0; i < block.count; ++i)
        found[i] += (left / 2) & -std::uint32_t{middles[found[i]] <= keys[i]};
    }
  });
}

}  // namespace

Partition::Partition(const Extents& rows, std::span<const Type> types, std::size_t count, const Assign& assign,
                     std::int64_t memory, Workers& workers)
    : parts(count) {
  // A run that fits a cache sorts faster, but each part's share of it should still be worth a read.
  constexpr std::int64_t kRowsInCache = 1 << 17;
  constexpr std::int64_t kRowsPerRead = 1 << 14;
  std::int64_t bytes_per_row = sizeof(std::uint32_t);
  for (const Type type : types) bytes_per_row += 2 * size_of(type);
  const std::int64_t wanted = std::max(kRowsInCache, std::ssize(parts) * kRowsPerRead);
  const std::vector<Extents> runs =
      runs_of(rows, std::clamp<std::int64_t>(memory / workers.count() / bytes_per_row, 1024, wanted));

  std::vector<Sorter> sorters(workers.count());
  std::vector<std::vector<std::uint32_t>> ends(runs.size());
  std::vector<std::optional<Extent>> written(runs.size());
  workers.run(std::ssize(runs), [&](std::int64_t run, int worker) {
    if (const std::size_t next = run + workers.count(); next < runs.size())
      std::ranges::for_each(runs[next], &Extent::prefetch);
    ends[run].resize(count);
    written[run].emplace(sorters[worker].sort(runs[run], types, assign, ends[run]), *file);
  });
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::uint32_t part = 0, start = 0; part < count; start = ends[run][part++]) {
      if (const auto& extent = written[run]; extent && ends[run][part] > start) {
        parts[part].push_back(extent->part(start, ends[run][part] - start));
      }
    }
  }
}

std::vector<WideKey> sample_keys(const Extents& rows, std::size_t scores, const Model& model, std::int64_t count) {
  const auto sample = model.scores.type == Type::float64 ? sample_as<std::uint64_t> : sample_as<std::uint32_t>;
  return sample(rows, scores, model.lower, count);
}

/// Cuts at quantiles of a sample. A score that many rows share gets a range of its own, which need never be held whole.
std::vector<WideKey> choose_first_keys(std::int64_t rows, std::int64_t most_rows,
                                       const std::function<std::vector<WideKey>(std::int64_t count)>& sample) {
  // A range aims at three quarters of its limit, and 256 samples put its size within 6% of that, or seldom 20%.
  constexpr std::int64_t kSamplesPerRange = 256;
  const std::int64_t ranges = rows / (most_rows - most_rows / 4) + 1;
  const std::vector<WideKey> keys = sample(ranges * kSamplesPerRange);
  std::vector<WideKey> first_keys = {0};
  for (std::size_t i = kSamplesPerRange; i < keys.size(); i += kSamplesPerRange) {
    first_keys.push_back(keys[i]);
    if (keys[i + kSamplesPerRange / 16] == keys[i]) first_keys.push_back(keys[i] + 1);
  }
  sort_distinct(first_keys);
  return first_keys;
}

ScoreRanges::ScoreRanges(const Extents& rows, std::span<const Type> types, std::size_t scores, bool lower,
                         std::vector<WideKey> first_keys, std::int64_t memory, Workers& workers)
    : first_keys_(std::move(first_keys)),
      partition_(
          rows, types, first_keys_.size(),
          [&](std::span<const Column> columns, std::uint32_t* ranges) {
            const auto assign =
                types[scores] == Type::float64 ? assign_ranges<std::uint64_t> : assign_ranges<std::uint32_t>;
            assign({columns[scores], lower}, first_keys_, ranges);
          },
          memory, workers) {}

}  // namespace scoresweep::detail
