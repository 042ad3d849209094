#include "backend/cpu/partitioner.hpp"

#include <array>
#include <bit>
#include <numeric>

namespace scoresweep::detail::cpu {
namespace {

/// A worker takes this many pages at once, so that threads seldom meet at the counter or write side by side.
constexpr std::int64_t kPagesTogether = 64;

/// One value of each row on its way to the buckets. Those are fetched too, being more than the hardware can follow.
template <class T, class Widest = T>
struct Payload : Upcoming<Widest> {
  const T* block;
  T* buckets;

  void store(std::int64_t row, std::int64_t slot) const {
    constexpr std::int64_t kPerLine = kCacheLine / sizeof(T);
    buckets[slot] = block[row];
    __builtin_prefetch(buckets + slot + kPerLine, 1);
  }
};

/// Notes where each row went.
struct SlotRecorder {
  std::uint32_t* places;

  void fetch(std::int64_t first, int /*count*/) const { __builtin_prefetch(places + first + kBlockRows, 1); }
  void store(std::int64_t row, std::int64_t slot) const { places[row] = slot; }
};

}  // namespace

template <class Key>
void Partitioner<Key>::partition(const Batch& batch, const Job& job, const Bins& bins, Workers& workers,
                                 Tagging tagging) {
  map_ = {};
  if (bins.size() == 1 && !batch.weights && !batch.segments && !tagging.is_asked()) return split(batch, job);
  if (bins.most_ranges() > 1) sample_scores(job, bins.most_ranges());

  // Each worker leaves a page of every bucket partly empty, so many buckets get small pages.
  const std::int64_t tasks = batch.rows / kPartRows + 1;
  const std::int64_t buckets = 2 * bins.size();
  const std::int64_t open_pages = (buckets + kPagesTogether) * std::min<std::int64_t>(workers.count(), tasks);
  page_rows_ = std::clamp<std::int64_t>(std::bit_floor<std::uint64_t>(batch.rows / open_pages / 4), 32, kBlockRows);
  pages_.assign(batch.rows / page_rows_ + open_pages, {});
  pages_taken_ = 0;
  const std::int64_t capacity = std::ssize(pages_) * page_rows_ + kPadding;
  key_memory_.reserve<Key>(capacity);
  weights_ = batch.weights ? weight_memory_.reserve<double>(capacity) : nullptr;
  segments_ = bins.any_shared() ? segment_memory_.reserve<std::uint32_t>(capacity) : nullptr;
  tags_ = tagging.is_asked() ? tag_memory_.reserve<std::uint32_t>(capacity) : nullptr;
  if (tagging.places != nullptr && capacity > UINT32_MAX) throw std::bad_alloc();

  std::vector<ThreadState> states(workers.count());
  workers.run(tasks, [&](std::int64_t task, int worker) {
    states[worker].ends.resize(buckets);
    partition_rows(batch, job, bins, tagging, RowRange{0, batch.rows}.part(task, tasks), states[worker]);
  });
  for (const ThreadState& state : states) {
    for (const std::int64_t end : state.ends) {
      if (end % page_rows_ != 0) pages_[end / page_rows_].size = end % page_rows_;
    }
  }
  gather_pages(buckets);
}

/// With only the two classes to tell apart, vector instructions do it faster.
template <class Key>
void Partitioner<Key>::split(const Batch& batch, const Job& job) {
  Key* const positives = key_memory_.reserve<Key>(2 * (batch.rows + kPadding));
  Key* const negatives = positives + batch.rows + kPadding;
  std::array<Key, kBlockRows> keys;
  std::array<std::uint8_t, kBlockRows> flags;
  std::int64_t found = 0;
  RowRange{0, batch.rows}.for_each_block([&](RowRange rows) {
    read_keys(job, rows, keys.data());
    read_flags(batch.truths[job.truth], rows, flags.data());
    found += split_keys(keys.data(), flags.data(), rows.count, positives + found, negatives + rows.first - found);
  });
  row_spans_ = {{.keys = negatives, .size = batch.rows - found}, {.keys = positives, .size = found}};
  first_span_ = {0, 1, 2};
}

template <class Key>
void Partitioner<Key>::sample_scores(const Job& job, int ranges) {
  constexpr int kSamplesPerRange = 16;
  constexpr int kZones = 1 << 13;
  const std::vector<Key> sample = sample_keys<Key>(job, std::max(kSamplesPerRange * ranges, 256));
  // A stray score far from the rest would leave them all in one zone.
  const std::size_t strays = kSamplesPerRange / 2;
  map_.fit(std::span(sample).subspan(strays, sample.size() - 2 * strays), kZones);
}

template <class Key>
std::int64_t Partitioner<Key>::take_page(std::uint32_t bucket, ThreadState& state) {
  if (state.next_page % kPagesTogether == 0)
    state.next_page = pages_taken_.fetch_add(kPagesTogether, std::memory_order_relaxed);
  const std::int64_t page = state.next_page++;
  pages_[page] = {bucket, static_cast<std::uint32_t>(page_rows_)};
  return page * page_rows_;
}

template <class Key>
void Partitioner<Key>::partition_rows(const Batch& batch, const Job& job, const Bins& bins, Tagging tagging,
                                      RowRange part, ThreadState& state) {
  std::array<Key, kBlockRows> keys;
  std::array<std::uint8_t, kBlockRows> flags;
  std::array<std::uint32_t, kBlockRows> buckets;
  std::array<std::uint32_t, kBlockRows> segments;
  std::array<double, kBlockRows> weights;
  const auto next_slot = [&, ends = state.ends.data(), edge = page_rows_ - 1](std::int64_t row) {
    std::int64_t slot = ends[buckets[row]];
    if ((slot & edge) == 0) [[unlikely]]
      slot = take_page(buckets[row], state);
    ends[buckets[row]] = slot + 1;
    return slot;
  };
  part.for_each_block([&](RowRange rows) {
    const std::int64_t count = rows.count;
    read_keys(job, rows, keys.data());
    read_flags(batch.truths[job.truth], rows, flags.data());
    if (batch.weights) read_weights(*batch.weights, rows, weights.data());
    if (batch.segments) read_segments(*batch.segments, rows, segments.data());
    map_.apply(keys.data(), count, buckets.data());
    bins.find_buckets(map_.cells, batch.segments ? segments.data() : nullptr, flags.data(), count, buckets.data());

    const auto with_weights = [&](auto... payloads) {
      if (!batch.weights) return scatter(count, next_slot, payloads...);
      scatter(count, next_slot, payloads..., Payload<double>{{*batch.weights, rows}, weights.data(), weights_});
    };
    const auto with_segments = [&](auto... payloads) {
      if (!batch.segments) return with_weights(payloads...);
      const Upcoming<std::int64_t> ids(batch.segments->ids, rows);
      if (segments_ == nullptr) return with_weights(payloads..., ids);
      with_weights(payloads..., Payload<std::uint32_t, std::int64_t>{ids, segments.data(), segments_});
    };
    const Payload<Key> own{{job.scores, rows}, keys.data(), key_memory_.data<Key>()};
    if (tagging.places != nullptr) return with_segments(own, SlotRecorder{tagging.places + rows.first});
    if (tagging.tags == nullptr) return with_segments(own);
    with_segments(
        own, Payload<std::uint32_t>{{{tagging.tags, Type::int32, batch.rows}, rows}, tagging.tags + rows.first, tags_});
  });
}

template <class Key>
void Partitioner<Key>::gather_pages(std::int64_t buckets) {
  // Pages that were taken and never used are empty spans of the first bucket.
  const std::span pages(pages_.data(), pages_taken_);
  first_span_.assign(buckets + 2, 0);
  for (const Page& page : pages) ++first_span_[page.bucket + 2];
  std::partial_sum(first_span_.begin(), first_span_.end(), first_span_.begin());
  row_spans_.resize(pages.size());
  for (std::int64_t slot = 0; const Page& page : pages) {
    row_spans_[first_span_[page.bucket + 1]++] = {key_memory_.data<Key>() + slot, weights_ ? weights_ + slot : nullptr,
                                                  segments_ ? segments_ + slot : nullptr, page.size,
                                                  tags_ ? tags_ + slot : nullptr};
    slot += page_rows_;
  }
}

template class Partitioner<std::uint32_t>;
template class Partitioner<std::uint64_t>;

}  // namespace scoresweep::detail::cpu
