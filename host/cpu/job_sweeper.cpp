#include "cpu/job_sweeper.hpp"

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
std::vector<Masses> JobSweeper<Key>::starts_of_bins(const Errand& errand, Workers& workers) const {
  const Bins& bins = errand.bins;
  const auto mass_in = [&](std::span<const Stretch<Key>> stretches, int unit_exponent) -> Mass {
    if (!errand.batch.weights) return rows_in(stretches);
    Mass sum = 0;
    for (const Stretch<Key>& stretch : stretches) {
      const Stretch<Key>& next = &stretch == &stretches.back() ? stretch : (&stretch)[1];
      sum += sum_mass(stretch.weights, stretch.size, unit_exponent, next.weights);
    }
    return sum;
  };
  std::vector<Masses> starts(bins.size());
  if (bins.most_ranges() == 1) return starts;
  workers.run(bins.size(), [&](std::int64_t bin, int) {
    if (bins[bin].range == 0) return;
    const Piece<Key> above = dealer_.piece(bin - 1);
    starts[bin] = {mass_in(above.positives, errand.census.units.positive_exponent),
                   mass_in(above.negatives, errand.census.units.negative_exponent)};
  });
  for (std::int64_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].range > 0) starts[bin] = starts[bin] + starts[bin - 1];
  }
  return starts;
}

template <class Key>
void JobSweeper<Key>::sweep(const Errand& errand, std::int64_t job, bool complete, Workers& workers) {
  const Bins& bins = errand.bins;
  const Questions& questions = errand.questions;
  const std::int64_t first_sweep = job * errand.batch.segment_count();
  dealer_.deal(errand.batch, errand.batch.jobs[job], bins, workers);
  const std::vector<Masses> starts = starts_of_bins(errand, workers);
  const auto probes = questions.probes.empty() ? std::span<const WideKey>() : questions.probes[job];
  std::vector<std::uint32_t> probe_cells(probes.size());
  dealer_.map().apply(std::vector<Key>(probes.begin(), probes.end()).data(), std::ssize(probes), probe_cells.data());
  const auto units = errand.batch.weights ? std::optional(errand.census.units) : std::nullopt;
  Answers of_ranges(bins.most_ranges() > 1 ? bins.size() : 0, questions);

  const auto sweep_piece = [&](std::int64_t bin, std::int64_t segment, Piece<Key> piece, Ranker<Key>& ranker) {
    if (!complete && probes.empty() && rows_in(piece.positives) == 0) return;  // it would have no step
    const auto first_probe_in = [&](std::uint32_t range) {
      return first_where(std::ssize(probes), [&](std::int64_t i) {
        return Bins::range_of(probe_cells[i], dealer_.map().cells, bins[bin].ranges) >= range;
      });
    };
    const std::int64_t first = first_probe_in(bins[bin].range);
    const std::int64_t last = first_probe_in(bins[bin].range + 1);
    Surroundings surroundings = errand.surroundings(job, segment);
    surroundings.start = surroundings.start + starts[bin];
    const Sweep range = ranker.sweep(piece, probes.subspan(first, last - first), complete, surroundings, units);
    const bool whole = bins[bin].ranges == 1;
    reduce(range, questions, whole ? errand.answers : of_ranges, whole ? first_sweep + segment : bin);
    errand.deliver(job, segment, range, first, last);
  };

  tools_.resize(workers.count());
  Workers in_order(1);
  (questions.on_sweep ? in_order : workers).run(bins.size(), [&](std::int64_t bin, int worker) {
    Tools& tools = tools_[worker];
    if (bins[bin].segments == 1) return sweep_piece(bin, bins[bin].segment, dealer_.piece(bin), tools.ranker);
    tools.unmixer.for_each_segment(
        dealer_.piece(bin), bins[bin].segment, bins[bin].segments,
        [&](std::int64_t segment, Piece<Key> piece) { sweep_piece(bin, segment, piece, tools.ranker); });
  });
  for (std::int64_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].ranges > 1) errand.answers.extend(first_sweep + bins[bin].segment, of_ranges, bin, questions);
  }
}

template class JobSweeper<std::uint32_t>;
template class JobSweeper<std::uint64_t>;

}  // namespace scoresweep::detail::cpu
