#include "backend/cpu/sweep_job.hpp"

#include "backend/host/reduce.hpp"

namespace scoresweep::detail::cpu {
namespace {

/// Without a receiver of the sweep, every score needs a step only in the range where a number of rows is reached,
/// or in those up to a share of them.
bool needs_every_score(const SweepQuery& query, Counts start, Counts end, Counts total) {
  if (!query.complete || query.on_sweep) return query.complete;
  return std::ranges::any_of(query.objectives, [&](const Objective& objective) {
    if (objective.kind == Objective::Kind::flagged_at_most) return !reaches(objective, start, total);
    return objective.kind == Objective::Kind::flagged_at_least && !reaches(objective, start, total) &&
           reaches(objective, end, total);
  });
}

}  // namespace

RangeCarry SweepContext::carry(std::int64_t job, std::int64_t segment) const {
  if (!query.carry.empty()) return query.carry[job * batch.segment_count() + segment];
  return {{}, totals(job, segment)};
}

void SweepContext::deliver(std::int64_t job, std::int64_t segment, const Sweep& range, std::int64_t first,
                           std::int64_t last) const {
  const std::int64_t sweep = job * batch.segment_count() + segment;
  for (std::int64_t probe = first; probe < last; ++probe) {
    result.probed[sweep * query.probe_count() + probe] = counts_at(range, query.probes[job][probe]);
  }
  if (query.on_sweep) query.on_sweep(sweep, range);
}

template <class Key>
void sweep_job(Pieces<Key>& pieces, const SweepContext& context, std::int64_t job, bool general, Workers& workers) {
  const Bins& bins = context.bins;
  const SweepQuery& query = context.query;
  const std::int64_t first_sweep = job * context.batch.segment_count();
  pieces.partitioner.partition(context.batch, context.batch.jobs[job], bins, workers);
  const KeyMap<Key>& map = pieces.partitioner.map();
  const auto probes = query.probes.empty() ? std::span<const WideKey>() : query.probes[job];
  std::vector<std::uint32_t> probe_cells(probes.size());
  map.apply(std::vector<Key>(probes.begin(), probes.end()).data(), std::ssize(probes), probe_cells.data());
  SweepResult of_ranges(bins.most_ranges() > 1 ? bins.size() : 0, query);
  CalibrationJob calibration = context.calibration_of(job);

  pieces.for_each(bins, context.units(), workers, [&](const auto& visit) {
    if (query.calibration) calibrate(calibration, visit.piece, visit.segment);
    RangeCarry carry = context.carry(job, visit.segment);
    const FixedSums end = carry.start + visit.end.value_or(context.totals(job, visit.segment));
    carry.start = carry.start + visit.start;
    const auto counts = [&](FixedSums sums) { return to_counts(sums, context.units().has_value()); };
    const bool complete = general || needs_every_score(query, counts(carry.start), counts(end), counts(carry.total));
    if (!complete && probes.empty() && rows_in(visit.piece.positives) == 0) return;  // it would have no step
    const Bins::Bin& bin = bins[visit.bin];
    const auto first_probe_in = [&](std::uint32_t range) {
      return first_where(std::ssize(probes), [&](std::int64_t i) {
        return Bins::range_of(probe_cells[i], map.cells, bin.ranges) >= range;
      });
    };
    const std::int64_t first = first_probe_in(bin.range);
    const std::int64_t last = first_probe_in(bin.range + 1);
    const Sweep range =
        visit.ranker.sweep(visit.piece, probes.subspan(first, last - first), complete, carry, context.units());
    const bool whole = bin.ranges == 1;
    reduce(range, query, whole ? context.result : of_ranges, whole ? first_sweep + visit.segment : visit.bin);
    if (query.on_sweep && !workers.wait_for_earlier_tasks(visit.worker)) return;
    context.deliver(job, visit.segment, range, first, last);
  });
  for (std::int64_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].ranges > 1) context.result.extend(first_sweep + bins[bin].segment, of_ranges, bin, query);
  }
}

template void sweep_job(Pieces<std::uint32_t>&, const SweepContext&, std::int64_t, bool, Workers&);
template void sweep_job(Pieces<std::uint64_t>&, const SweepContext&, std::int64_t, bool, Workers&);

}  // namespace scoresweep::detail::cpu
