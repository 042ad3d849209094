#include "monitor/traffic.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "rows/row_set.hpp"

namespace scoresweep::detail {
namespace {

/// One block of rows. A missing score has the greatest key, which no score has.
template <class Key>
struct KeyedBlock {
  static constexpr Key kMissing = std::numeric_limits<Key>::max();

  std::span<const Key> keys;
  const std::int32_t* cells;
  const std::uint64_t* weights;  ///< null where each row counts once

  [[nodiscard]] std::uint64_t weight(std::size_t row) const { return weights != nullptr ? weights[row] : 1; }
};

/// The rows whose keys share some leading digits.
struct Bucket {
  std::uint64_t weight = 0;
  WideKey greatest = kFlagNothing;
};

/// The search for one quantile, which each pass takes one digit further.
struct Search {
  double share = 0;
  WideKey prefix = 0;            ///< the digits so far of the first key that is past the share
  std::uint64_t above = 0;       ///< the weight of the keys before that prefix
  WideKey found = kFlagNothing;  ///< the greatest of those keys
  bool is_over = false;

  void descend(std::span<const Bucket> buckets, std::uint64_t total) {
    for (std::size_t digit = 0; digit < buckets.size(); ++digit) {
      if (buckets[digit].weight == 0) continue;
      if (static_cast<double>(above + buckets[digit].weight) / static_cast<double>(total) > share) {
        prefix = prefix * buckets.size() + digit;
        return;
      }
      above += buckets[digit].weight;
      found = buckets[digit].greatest;
    }
    is_over = true;
  }
};

}  // namespace

Traffic::Traffic(const RowSet& rows, bool weighted, Workers& workers) : rows_(rows), workers_(workers) {
  if (!weighted) return;
  double largest = 0;
  for_each_part(rows, workers, [&](const Dataset& part) {
    const Column weights = part.weights.value_or(Weights{}).values;
    largest = std::max(largest, std::ranges::max(std::span(static_cast<const double*>(weights.data), weights.size)));
  });
  // The sum of all rows then stays below 2^63.
  quantum_exponent_ = std::ilogb(largest) + 1 + std::bit_width<std::uint64_t>(rows.schema.labels.size) - 63;
}

/// Each worker keeps a table of `bytes_per_worker`, so fewer of them take part where those are large.
template <class Visit>
void Traffic::for_each_keyed_block(std::size_t model, std::int64_t bytes_per_worker, Visit visit) const {
  constexpr std::int64_t kMostBytes = 128 << 20;
  const auto most_workers = static_cast<int>(kMostBytes / bytes_per_worker + 1);
  std::optional<Workers> fewer;
  Workers& workers = workers_.count() <= most_workers ? workers_ : fewer.emplace(most_workers);
  const auto read = [&]<class Key>(Key, const Dataset& part, std::int64_t first, std::int64_t count, int worker) {
    std::array<ScoreOf<Key>, kPassRows> scores;
    std::array<Key, kPassRows> keys;
    std::vector<std::uint64_t> weights(quantum_exponent_ ? count : 0);
    const bool lower = part.models.front().lower;
    copy_values(part.models.front().scores.rows(first, count), type_of<ScoreOf<Key>>(), scores.data());
    for (std::int64_t row = 0; row < count; ++row) {
      const Key key = key_of<Key>(scores[row], lower);
      keys[row] = is_nan_key(key) ? KeyedBlock<Key>::kMissing : key;
    }
    if (quantum_exponent_ && part.weights) {
      const double* own = static_cast<const double*>(part.weights->values.data) + first;
      for (std::int64_t row = 0; row < count; ++row) {
        weights[row] = std::max(std::llround(std::ldexp(own[row], -*quantum_exponent_)), 1LL);
      }
    }
    const auto* cells = static_cast<const std::int32_t*>(part.slicings.front().ids.data) + first;
    visit(KeyedBlock<Key>{std::span(keys).first(count), cells, weights.empty() ? nullptr : weights.data()}, worker);
  };
  for_each_block(rows_.select(model, 1, false), workers, [&](const Dataset& part, auto... block) {
    part.models.front().scores.type == Type::float64 ? read(std::uint64_t{}, part, block...)
                                                     : read(std::uint32_t{}, part, block...);
  });
}

std::optional<std::vector<WideKey>> Traffic::quantiles(std::size_t model, std::span<const std::uint8_t> is_chosen,
                                                       std::span<const double> shares) const {
  // Wide digits save passes, but their tables take longer to clear than few rows take to read.
  const int digit_bits = rows_.schema.labels.size < (1 << 21) ? 8 : 16;
  const std::size_t digits = std::size_t{1} << digit_bits;
  constexpr double kSlack = 0x1p-30;  // for the rounding of weights to fixed point
  const int key_bits = rows_.schema.models[model].scores.type == Type::float64 ? 64 : 32;
  std::vector<Search> searches;
  for (const double share : shares) searches.push_back({quantum_exponent_ ? share * (1 + kSlack) : share});
  std::uint64_t total = 0;
  for (int shift = key_bits - digit_bits; shift >= 0; shift -= digit_bits) {
    const bool is_first = total == 0;
    std::vector<WideKey> prefixes;
    std::vector<std::uint8_t> is_searched(digits, is_first ? 1 : 0);  // by leading digit
    for (const Search& search : searches) {
      if (search.is_over || std::ranges::count(prefixes, search.prefix) > 0) continue;
      prefixes.push_back(search.prefix);
      if (!is_first) is_searched[search.prefix >> (key_bits - shift - 2 * digit_bits)] = 1;
    }
    if (prefixes.empty()) break;

    const std::size_t size = prefixes.size() * digits;
    std::vector<std::vector<Bucket>> tables(workers_.count());
    for_each_keyed_block(model, size * sizeof(Bucket), [&](const auto& block, int worker) {
      tables[worker].resize(size);
      Bucket* const table = tables[worker].data();
      for (std::size_t row = 0; row < block.keys.size(); ++row) {
        const WideKey key = block.keys[row];
        if (is_searched[key >> (key_bits - digit_bits)] == 0 || is_chosen[block.cells[row]] == 0 ||
            key == block.kMissing)
          continue;
        const std::size_t place =
            is_first ? 0 : std::ranges::find(prefixes, key >> shift >> digit_bits) - prefixes.begin();
        if (place == prefixes.size()) continue;
        Bucket& bucket = table[place * digits + (key >> shift & (digits - 1))];
        bucket = {bucket.weight + block.weight(row), std::max(bucket.greatest, key)};
      }
    });
    std::vector<Bucket> all(size);
    for (const std::vector<Bucket>& table : tables) {
      for (std::size_t at = 0; at < table.size(); ++at) {
        all[at] = {all[at].weight + table[at].weight, std::max(all[at].greatest, table[at].greatest)};
        total += is_first ? table[at].weight : 0;
      }
    }
    if (total == 0) return std::nullopt;
    for (Search& search : searches) {
      if (search.is_over) continue;
      const std::size_t place = std::ranges::find(prefixes, search.prefix) - prefixes.begin();
      search.descend(std::span(all).subspan(place * digits, digits), total);
    }
  }
  std::vector<WideKey> keys(searches.size());
  std::ranges::transform(searches, keys.begin(), &Search::found);
  return keys;
}

std::vector<double> Traffic::histograms(std::size_t model, std::span<const WideKey> edges) const {
  const std::size_t bins = edges.size() + 2;
  const std::size_t size = rows_.schema.slicings.front().slices.size() * bins;
  std::vector<std::vector<std::uint64_t>> tables(workers_.count());
  for_each_keyed_block(model, size * sizeof(std::uint64_t), [&]<class Key>(const KeyedBlock<Key>& block, int worker) {
    // There are few edges, so comparing with all of them in loops that vectorise beats a binary search.
    const std::span<const Key> keys = block.keys;
    std::array<std::uint32_t, kPassRows> bin_of;
    for (std::size_t row = 0; row < keys.size(); ++row) bin_of[row] = keys[row] == block.kMissing ? 1 : 0;
    for (const WideKey edge : edges) {
      for (std::size_t row = 0; row < keys.size(); ++row) bin_of[row] += keys[row] > static_cast<Key>(edge) ? 1 : 0;
    }
    tables[worker].resize(size);
    std::uint64_t* const table = tables[worker].data();
    for (std::size_t row = 0; row < keys.size(); ++row)
      table[block.cells[row] * bins + bin_of[row]] += block.weight(row);
  });
  std::vector<double> sums(size);
  for (std::size_t at = 0; at < size; ++at) {
    std::uint64_t sum = 0;
    for (const std::vector<std::uint64_t>& table : tables) sum += table.empty() ? 0 : table[at];
    sums[at] = std::ldexp(static_cast<double>(sum), quantum_exponent_.value_or(0));
  }
  return sums;
}

}  // namespace scoresweep::detail
