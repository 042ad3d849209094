#include "cpu/sweep_job.hpp"

#include "cpu/reduce.hpp"

namespace scoresweep::detail::cpu {

Surroundings Errand::surroundings(std::int64_t job, std::int64_t segment) const {
  if (!questions.surroundings.empty()) return questions.surroundings[job * batch.segment_count() + segment];
  return {{}, census.totals[batch.jobs[job].truth * batch.segment_count() + segment]};
}

void Errand::deliver(std::int64_t job, std::int64_t segment, const Sweep& range, std::int64_t first,
                     std::int64_t last) const {
  const std::int64_t sweep = job * batch.segment_count() + segment;
  for (std::int64_t probe = first; probe < last; ++probe) {
    answers.probed[sweep * questions.probe_count() + probe] = counts_at(range, questions.probes[job][probe]);
  }
  if (questions.on_sweep) questions.on_sweep(sweep, range);
}

template <class Key>
void sweep_job(Pieces<Key>& pieces, const Errand& errand, std::int64_t job, bool complete, Workers& workers) {
  const Bins& bins = errand.bins;
  const Questions& questions = errand.questions;
  const std::int64_t first_sweep = job * errand.batch.segment_count();
  pieces.dealer.deal(errand.batch, errand.batch.jobs[job], bins, workers);
  const KeyMap<Key>& map = pieces.dealer.map();
  const auto probes = questions.probes.empty() ? std::span<const WideKey>() : questions.probes[job];
  std::vector<std::uint32_t> probe_cells(probes.size());
  map.apply(std::vector<Key>(probes.begin(), probes.end()).data(), std::ssize(probes), probe_cells.data());
  Answers of_ranges(bins.most_ranges() > 1 ? bins.size() : 0, questions);

  Workers in_order(1);
  pieces.for_each(bins, errand.units(), questions.on_sweep ? in_order : workers, [&](const auto& visit) {
    if (!complete && probes.empty() && rows_in(visit.piece.positives) == 0) return;  // it would have no step
    const Bins::Bin& bin = bins[visit.bin];
    const auto first_probe_in = [&](std::uint32_t range) {
      return first_where(std::ssize(probes), [&](std::int64_t i) {
        return Bins::range_of(probe_cells[i], map.cells, bin.ranges) >= range;
      });
    };
    const std::int64_t first = first_probe_in(bin.range);
    const std::int64_t last = first_probe_in(bin.range + 1);
    Surroundings surroundings = errand.surroundings(job, visit.segment);
    surroundings.start = surroundings.start + visit.start;
    const Sweep range =
        visit.ranker.sweep(visit.piece, probes.subspan(first, last - first), complete, surroundings, errand.units());
    const bool whole = bin.ranges == 1;
    reduce(range, questions, whole ? errand.answers : of_ranges, whole ? first_sweep + visit.segment : visit.bin);
    errand.deliver(job, visit.segment, range, first, last);
  });
  for (std::int64_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].ranges > 1) errand.answers.extend(first_sweep + bins[bin].segment, of_ranges, bin, questions);
  }
}

template void sweep_job(Pieces<std::uint32_t>&, const Errand&, std::int64_t, bool, Workers&);
template void sweep_job(Pieces<std::uint64_t>&, const Errand&, std::int64_t, bool, Workers&);

}  // namespace scoresweep::detail::cpu
