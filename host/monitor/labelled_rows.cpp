#include "monitor/labelled_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "metrics/values.hpp"
#include "rows/row_set.hpp"
#include "rows/row_store.hpp"
#include "rows/unit_weights.hpp"
#include "support/memory.hpp"

namespace scoresweep::detail {
namespace {

/// Calls `visit(part, rows, position)` with the labelled rows of each block. The rows of a block were neighbours in the
/// input, from that position on.
template <class Visit>
void for_each_labelled(const RowSet& traffic, Workers& workers, Visit visit) {
  const std::vector<InputRun> order = traffic.order.empty() ? std::vector<InputRun>(1) : traffic.order;
  std::vector<std::int64_t> rows(kPassRows);
  std::int64_t before = 0;
  for_each_part(traffic, workers, [&](const Dataset& part) {
    const auto* labels = static_cast<const std::uint8_t*>(part.labels.data);
    for (std::int64_t first = 0, end = 0; first < part.labels.size; first = end) {
      const auto next = std::ranges::upper_bound(order, before + first, {}, &InputRun::first_row);
      end = std::min({first + kPassRows, part.labels.size, next == order.end() ? INT64_MAX : next->first_row - before});
      std::size_t count = 0;
      for (std::int64_t row = first, last = end; row < last; ++row) {
        rows[count] = row;
        count += labels[row] != kNoLabel ? 1 : 0;
      }
      visit(part, std::span(rows).first(count), next[-1].position + before + first - next[-1].first_row);
    }
    before += part.labels.size;
  });
}

std::int32_t cell_of(const Dataset& part, std::int64_t row) {
  return static_cast<const std::int32_t*>(part.slicings.front().ids.data)[row];
}

double weight_of(const Dataset& part, std::int64_t row) {
  return part.weights ? value_at(part.weights->values, row) : 1;
}

}  // namespace

LabelledRows::LabelledRows(Engine& engine, const RowSet& traffic, const TrafficLayout& layout,
                           std::span<const double> rows_in_cell)
    : counts(layout.pairs()),
      heaviest(layout.pairs()),
      is_undefined(layout.periods.size()),
      engine_(engine),
      traffic_(traffic),
      layout_(layout),
      factors_(layout.cells(), 1) {
  std::vector<std::int64_t> labelled(layout.cells());
  std::vector<double> greatest(layout.cells());
  std::vector<double> absent(layout.cells());  // rows whose weight from --truth is zero
  const auto count = [&](const Dataset& part, const auto& rows, std::int64_t) {
    for (const std::int64_t row : rows) {
      const std::int32_t cell = cell_of(part, row);
      const double weight = weight_of(part, row);
      labelled[cell] += weight > 0 ? 1 : 0;
      absent[cell] += weight > 0 ? 0 : 1;
      greatest[cell] = std::max(greatest[cell], weight);
    }
  };
  for_each_labelled(traffic.select(0, 0, false), engine.workers(), count);
  std::vector<std::pair<double, double>> strata(layout.stratum_of.size());  // all rows, and the labelled ones
  for (std::size_t cell = 0; cell < layout.stratum_of.size(); ++cell) {
    strata[layout.stratum_of[cell]].first += rows_in_cell[cell] - absent[cell];
    strata[layout.stratum_of[cell]].second += static_cast<double>(labelled[cell]);
  }
  for (std::size_t cell = 0; cell < layout.stratum_of.size(); ++cell) {
    const auto [rows, with_label] = strata[layout.stratum_of[cell]];
    factors_[cell] = with_label > 0 ? rows / with_label : 0;
    if (with_label == 0 && rows > 0) is_undefined[layout.period_of[cell]] = 1;
  }
  layout.for_each_pair([&](std::size_t cell, std::size_t pair) {
    counts[pair] += labelled[cell];
    // A cell without a label could have had one of its stratum's weight.
    heaviest[pair] = std::max(heaviest[pair], (labelled[cell] > 0 ? greatest[cell] : 1) * factors_[cell]);
  });
}

std::optional<RowSet> LabelledRows::gather(std::size_t model, bool only_reference) const {
  const Dataset& schema = traffic_.schema;
  const std::int64_t held = traffic_.in_memory() ? schema.labels.size * traffic_.row_bytes() : 0;
  const auto store = std::make_shared<RowStore>(Device::cpu, left_for_rows(engine_.memory(), held));

  // A cut's ids count its pairs from the first of them.
  RowStore::Ids ids{.groups = schema.groups.value_or(Groups{}).count};
  std::vector<std::vector<std::int32_t>> id_of_cell;
  for (const std::vector<std::int32_t>& cut :
       std::span(layout_.slice_of).first(only_reference ? 0 : layout_.slice_of.size())) {
    const auto [least, greatest] = std::ranges::minmax(cut);
    std::vector<Slice>& slices = ids.slices.emplace_back();
    for (std::size_t pair = layout_.pair(least, 0); pair < layout_.pair(greatest + 1, 0); ++pair)
      slices.push_back(slice_of_pair(pair));
    std::vector<std::int32_t>& own = id_of_cell.emplace_back();
    for (std::size_t cell = 0; cell < cut.size(); ++cell)
      own.push_back(layout_.pair(cut[cell] - least, layout_.period_of[cell]));
  }

  const Type type = schema.models[model].scores.type;
  std::vector<std::uint8_t> labels;
  std::vector<double> scores(kPassRows);  // room for that many of any type
  std::vector<double> weights;
  std::vector<std::int32_t> groups;
  std::vector<std::vector<std::int32_t>> slice_ids(id_of_cell.size());
  bool has_rows = false;
  const auto append = [&](const Dataset& part, const auto& rows, std::int64_t position) {
    labels.clear();
    weights.clear();
    groups.clear();
    for (std::vector<std::int32_t>& own : slice_ids) own.clear();
    for (const std::int64_t row : rows) {
      const std::int32_t cell = cell_of(part, row);
      const std::size_t period = layout_.period_of[cell];
      const double score = value_at(part.models.front().scores, row);
      const double weight = weight_of(part, row) * factors_[cell];
      if (std::isnan(score) || weight == 0 || is_undefined[period] != 0 ||
          (only_reference && period >= layout_.reference))
        continue;
      put_score(score, type, reinterpret_cast<char*>(scores.data()) + labels.size() * size_of(type));
      labels.push_back(value_at<std::uint8_t>(part.labels, row));
      weights.push_back(weight);
      if (part.groups) groups.push_back(value_at<std::int32_t>(part.groups->ids, row));
      for (std::size_t cut = 0; cut < slice_ids.size(); ++cut) slice_ids[cut].push_back(id_of_cell[cut][cell]);
    }
    if (labels.empty()) return;
    Dataset piece{column(labels), {schema.models[model]}};
    piece.models.front().scores = {scores.data(), type, std::ssize(labels)};
    if (part.weights || !layout_.stratum_of.empty())
      piece.weights = Weights{column(weights), are_zeros_and_ones(column(weights))};
    for (const std::vector<std::int32_t>& own : slice_ids) piece.slicings.push_back({column(own), {}});
    if (part.groups) piece.groups = Groups{column(groups)};
    store->append(piece, {position});  // so that no interval depends on the pace of the threads that read
    has_rows = true;
  };
  for_each_labelled(traffic_.select(model, 1, true), engine_.workers(), append);
  if (!has_rows) return std::nullopt;
  RowSet rows = store->finish(std::move(ids));
  rows.owners = {store};
  return rows;
}

}  // namespace scoresweep::detail
