#include "ingest/dropped.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include <scoresweep/error.hpp>

#include "ingest/row_error.hpp"
#include "metrics/values.hpp"
#include "rows/row_set.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

void merge(Dropped::Mean& total, const Dropped::Mean& part) {
  total = {total.sum + part.sum, total.count + part.count, total.squares + part.squares};
}

double value(const Dropped::Mean& mean) { return static_cast<double>(mean.sum / mean.count); }

/// Whether two means are over two standard errors apart, were the rows shared out between them at random.
bool differ(const Dropped::Mean& a, const Dropped::Mean& b) {
  constexpr long double kRounding = 1e-12;
  if (a.count == 0 || b.count == 0) return false;
  Dropped::Mean all = a;
  merge(all, b);
  const long double spread = std::max(all.squares - all.sum * all.sum / all.count, kRounding * all.squares);
  const long double gap = a.sum / a.count - b.sum / b.count;
  return gap * gap > 4 * spread / (all.count - 1) * (1.0L / a.count + 1.0L / b.count);
}

/// A slice is named by the shortest spelling that occurs, which the labelled rows alone may lack.
Slice plainly(Slice slice) {
  for (auto& [column, value] : slice) {
    if (value) value = plain_spelling(*value);
  }
  return slice;
}

[[noreturn]] void refuse_stratum(const Slice& stratum, std::int64_t rows) {
  std::string name;
  for (const auto& [column, value] : stratum) {
    name += fmt::format("{}{}={}", name.empty() ? "" : ", ", column, value ? in_quotes(*value) : "null");
  }
  throw InputError(fmt::format("--sampled-by: no row with {} has a label, of {}", name, with_commas(rows)),
                   "nothing can stand for those rows: label a sample of them, or leave them out with --where");
}

}  // namespace

void Dropped::Observed::drop_kept() {
  dropped += std::exchange(kept, 0);
  for (Comparison& means : comparisons) merge(means.dropped, std::exchange(means.kept, {}));
}

Dropped::Mean Dropped::mean_of(const Column& scores, const Rows& rows) {
  return with_reader(scores, [&](auto score_at) {
    constexpr double kAgainstOverflow = 0x1p-32;
    double sum = 0;
    double squares = 0;
    std::int64_t count = 0;
    for (const std::int32_t row : rows) {
      const auto score = static_cast<double>(score_at(row));
      const double scaled = std::isfinite(score) ? score * kAgainstOverflow : 0;
      sum += scaled;
      squares += scaled * scaled;
      count += std::isfinite(score) ? 1 : 0;
    }
    return Mean{static_cast<long double>(sum) / kAgainstOverflow, count,
                static_cast<long double>(squares) / kAgainstOverflow / kAgainstOverflow};
  });
}

void Dropped::add(std::span<const Model> models, const Rows& kept, const Rows& dropped, const Rows& unlabelled) {
  std::vector<Comparison> own;
  for (const Model& model : models) {
    own.push_back(
        {model.name, mean_of(model.scores, kept), mean_of(model.scores, dropped), mean_of(model.scores, unlabelled)});
  }
  add({std::ssize(kept), std::ssize(dropped), std::ssize(unlabelled), std::move(own)});
}

void Dropped::add(Observed other) {
  const std::scoped_lock lock(mutex_);
  all_.kept += other.kept;
  all_.dropped += other.dropped;
  all_.unlabelled += other.unlabelled;
  for (std::size_t index = 0; index < std::min(all_.comparisons.size(), other.comparisons.size()); ++index) {
    merge(all_.comparisons[index].kept, other.comparisons[index].kept);
    merge(all_.comparisons[index].dropped, other.comparisons[index].dropped);
    merge(all_.comparisons[index].unlabelled, other.comparisons[index].unlabelled);
  }
  if (all_.comparisons.empty()) all_.comparisons = std::move(other.comparisons);
}

std::vector<Note> Dropped::notes() const {
  if (all_.dropped == 0) return {};
  const double percent = 100 * static_cast<double>(all_.dropped) / static_cast<double>(all_.dropped + all_.kept);
  std::vector<Note> notes = {{fmt::format("--drop-missing left out {} of {} rows ({:.3g}%)", with_commas(all_.dropped),
                                          with_commas(all_.dropped + all_.kept), percent)}};
  for (const auto& [model, kept, dropped, unlabelled] : all_.comparisons) {
    if (dropped.count == 0 || kept.count == 0) continue;
    notes.push_back({fmt::format("the mean {} is {:.4g} in the dropped rows that have one ({}), and {:.4g} in the rest",
                                 compared_, value(dropped), with_commas(dropped.count), value(kept)),
                     model});
  }
  if (notes.size() == 1) notes.front().message += ", which have no scores to compare with the rest";
  return notes;
}

std::vector<Note> Dropped::notes_on_unlabelled() const {
  for (const auto& [model, kept, dropped, unlabelled] : all_.comparisons) {
    if (!differ(kept, unlabelled)) continue;
    return {{.message = fmt::format(
                 "figures that need labels hold only for the {} labelled rows, which are no random sample: their mean "
                 "{} is {:.3g}, against {:.3g} in the {} without a label. If rows were labelled at different rates, "
                 "such as by the logged decision, name that column with --sampled-by",
                 with_commas(all_.kept), compared_, value(kept), value(unlabelled), with_commas(all_.unlabelled)),
             .model = model,
             .leads = true}};
  }
  return {};
}

LabelCoverage::LabelCoverage(const SliceColumns& by, bool has_strata, int workers)
    : slices_(by), has_strata_(has_strata), scratch_(workers) {}

void LabelCoverage::add(const SliceColumns& by, const CellBatch& batch, const Rows& rows, const Rows& unlabelled,
                        int worker) {
  Scratch& scratch = scratch_[worker];
  scratch.unlabelled += std::ssize(unlabelled);
  slices_.encode(by, batch, rows, scratch.slices);
  scratch.counts.resize(by.size());
  for (std::size_t slicing = 0; slicing < by.size(); ++slicing) {
    const std::vector<std::int32_t>& ids = scratch.slices.ids[slicing];
    std::vector<Count>& counts = scratch.counts[slicing];
    counts.resize(std::max<std::size_t>(counts.size(), std::ranges::max(ids) + 1));
    for (std::size_t at = 0, next = 0; at < rows.size(); ++at) {
      const int lacks_label = next < unlabelled.size() && unlabelled[next] == rows[at] ? 1 : 0;
      next += lacks_label;
      ++counts[ids[at]].rows;
      counts[ids[at]].unlabelled += lacks_label;
    }
  }
}

std::vector<std::map<Slice, LabelCoverage::Count>> LabelCoverage::totals() const {
  const std::vector<std::vector<Slice>> slicings = slices_.list();
  std::vector<std::map<Slice, Count>> totals(slicings.size());
  for (std::size_t slicing = 0; slicing < slicings.size(); ++slicing) {
    for (std::size_t id = 0; id < slicings[slicing].size(); ++id) {
      Count& total = totals[slicing][plainly(slicings[slicing][id])];
      for (const Scratch& scratch : scratch_) {
        if (scratch.counts.empty() || id >= scratch.counts[slicing].size()) continue;
        total.rows += scratch.counts[slicing][id].rows;
        total.unlabelled += scratch.counts[slicing][id].unlabelled;
      }
    }
  }
  return totals;
}

RowSet LabelCoverage::weighed(const RowSet& rows, const std::map<Slice, Count>& strata) {
  for (const auto& [stratum, count] : strata) {
    if (count.unlabelled == count.rows) refuse_stratum(stratum, count.rows);
  }
  std::vector<double> factors;
  for (const Slice& stratum : rows.slicings().back().slices) {
    const Count count = strata.at(plainly(stratum));
    factors.push_back(static_cast<double>(count.rows) / static_cast<double>(count.rows - count.unlabelled));
  }
  RowSet result = reweighed(rows, [&](const Dataset& part, std::span<double> weights) {
    const auto* ids = static_cast<const std::int32_t*>(part.slicings.back().ids.data);
    for (std::size_t row = 0; row < weights.size(); ++row) weights[row] *= factors[ids[row]];
  });
  result.drop_last_slicing();
  return result;
}

RowSet LabelCoverage::finish(RowSet labelled) const {
  const std::vector<std::map<Slice, Count>> counted = totals();
  RowSet rows = has_strata_ ? weighed(labelled, counted.back()) : std::move(labelled);
  InputRecord& input = rows.input ? *rows.input : rows.input.emplace();
  std::int64_t& overall = input.unlabelled[{}];
  for (const Scratch& scratch : scratch_) overall += scratch.unlabelled;
  for (std::size_t slicing = 0; slicing < rows.slicings().size(); ++slicing) {
    for (const Slice& slice : rows.slicings()[slicing].slices) {
      input.unlabelled[slice] = counted[slicing].at(plainly(slice)).unlabelled;
    }
    for (const auto& [slice, count] : counted[slicing]) {
      if (count.unlabelled < count.rows) continue;
      input.unlabelled[slice] = count.rows;
      input.notes.push_back({.message = "no row has a label, so the tables leave the slice out", .slice = slice});
    }
  }
  return rows;
}

}  // namespace scoresweep::detail
