// The plain back end that the others are held to. It shares the formulas with them, and no sweep code.
#include <algorithm>
#include <cmath>
#include <map>

#include "backend/backend.hpp"
#include "metrics/placements.hpp"

namespace scoresweep::detail {
namespace {

class Reference : public Backend {
 public:
  Census load(const Batch& batch) override {
    batch_ = &batch;
    census_ = {batch.units.value_or(find_units()), std::vector<Masses>(batch.truths.size() * batch.segment_count()),
               std::vector<std::int64_t>(batch.segment_count())};
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      census_.rows[segment(row)] += weight(row) > 0 ? 1 : 0;
      for (std::size_t truth = 0; truth < batch.truths.size(); ++truth) {
        Masses& total = census_.totals[truth * batch.segment_count() + segment(row)];
        total = total + masses(batch.truths[truth], row);
      }
    }
    return census_;
  }

  Answers measure(const Questions& questions) override {
    Answers answers;
    std::int64_t index = 0;
    std::vector<double> first_placements(questions.paired ? batch_->rows : 0);
    for (std::size_t job = 0; job < batch_->jobs.size(); ++job) {
      const std::vector<Row> rows = sorted_rows(batch_->jobs[job]);
      auto row = rows.begin();
      for (std::int64_t segment = 0; segment < batch_->segment_count(); ++segment, ++index) {
        const Masses own_total = census_.totals[batch_->jobs[job].truth * batch_->segment_count() + segment];
        const auto [start, total] =
            questions.surroundings.empty() ? Surroundings{{}, own_total} : questions.surroundings[index];
        const auto first_row = row;
        std::vector<WideKey> key;
        std::vector<double> tp, fp_above, fp;
        for (Masses sum = start; row != rows.end() && row->segment == segment;) {
          key.push_back(key_for(batch_->jobs[job], row->score));
          fp_above.push_back(counts(sum).fp);
          for (const Row first = *row; row != rows.end() && row->segment == segment && row->score == first.score;
               ++row) {
            sum = sum + row->masses;
          }
          tp.push_back(counts(sum).tp);
          fp.push_back(counts(sum).fp);
        }
        const Sweep sweep{key.data(),      tp.data(),     fp_above.data(), fp.data(),
                          std::ssize(key), counts(start), counts(total)};
        if (questions.on_sweep) questions.on_sweep(index, sweep);
        answer(questions, job, sweep, answers);
        if (questions.paired) answers.disagreements.push_back(compare(job, sweep, {first_row, row}, first_placements));
      }
    }
    if (questions.calibration) answers.calibration = calibrate(*questions.calibration);
    return answers;
  }

  KeyedMasses judge(const ClassBatch& batch) override {
    const ClassRows rows = batch.host_rows();
    std::map<std::int64_t, Mass> sums;
    const auto add = [&](std::int64_t key, double amount) { sums[key] += mass_of(amount, batch.unit_exponent); };
    for (std::int64_t row = 0; row < batch.size(); ++row) {
      if (!judge_row(rows, row, add)) throw InvalidRows();
    }
    KeyedMasses listed;
    for (const auto& [key, mass] : sums) listed.push_back({key, mass});
    return listed;
  }

 private:
  struct Row {
    std::int64_t segment;
    double score;
    Masses masses;
    std::int64_t number;
  };

  static bool is_positive(const Truth& truth, std::int64_t row) {
    const double label = value_at(truth.labels, row);
    if (!truth.positive_class && label != 0 && label != 1) throw InvalidRows();
    return label == static_cast<double>(truth.positive_class.value_or(1));
  }

  [[nodiscard]] double weight(std::int64_t row) const {
    const double weight = batch_->weights ? value_at(*batch_->weights, row) : 1;
    if (!std::isfinite(weight) || weight < 0) throw InvalidRows();
    return weight;
  }

  [[nodiscard]] std::int64_t segment(std::int64_t row) const {
    const std::int64_t id = batch_->segments ? value_at<std::int64_t>(batch_->segments->ids, row) : 0;
    if (id < 0 || id >= batch_->segment_count()) throw InvalidRows();
    return id;
  }

  [[nodiscard]] Units find_units() const {
    if (!batch_->weights) return {};
    double positive = 0;
    double negative = 0;
    for (const Truth& truth : batch_->truths) {
      for (std::int64_t row = 0; row < batch_->rows; ++row) {
        double& largest = is_positive(truth, row) ? positive : negative;
        largest = std::max(largest, weight(row));
      }
    }
    return {unit_exponent(positive), unit_exponent(negative)};
  }

  [[nodiscard]] Masses masses(const Truth& truth, std::int64_t row) const {
    const bool positive = is_positive(truth, row);
    const int exponent = positive ? census_.units.positive_exponent : census_.units.negative_exponent;
    const Mass mass = batch_->weights ? mass_of(weight(row), exponent) : 1;
    return positive ? Masses{mass, 0} : Masses{0, mass};
  }

  [[nodiscard]] Counts counts(Masses masses) const { return to_counts(masses, batch_->weights.has_value()); }

  [[nodiscard]] std::vector<Row> sorted_rows(const Job& job) const {
    std::vector<Row> rows;
    for (std::int64_t row = 0; row < batch_->rows; ++row) {
      const double score = value_at(job.scores, row);
      if (std::isnan(score)) throw InvalidRows();
      if (weight(row) > 0) rows.push_back({segment(row), score, masses(batch_->truths[job.truth], row), row});
    }
    std::ranges::sort(rows, [&](const Row& a, const Row& b) {
      if (a.segment != b.segment) return a.segment < b.segment;
      return job.lower ? a.score < b.score : a.score > b.score;
    });
    return rows;
  }

  [[nodiscard]] CalibrationSums calibrate(Binning binning) const {
    CalibrationSums sums(binning, std::ssize(batch_->jobs), batch_->segment_count());
    for (std::int64_t index = 0; index < std::ssize(batch_->jobs); ++index) {
      const Job& job = batch_->jobs[index];
      const Forecaster forecaster(binning, job.scores.type, job.lower);
      for (std::int64_t row = 0; row < batch_->rows; ++row) {
        if (weight(row) == 0) continue;
        const double score = value_at(job.scores, row);
        const int flag = is_positive(batch_->truths[job.truth], row) ? 1 : 0;
        const double share = share_of_unit(weight(row), census_.units.exponent(flag == 1));
        const Forecast forecast = forecaster.forecast(score, flag == 1);
        const std::int64_t bin = forecaster.bin(binning.logits ? forecast.probability : score);
        const std::int64_t sweep = index * batch_->segment_count() + segment(row);
        Mass* sum = &sums.moments[((sweep * binning.bins + bin) * 2 + flag) * kMoments];
        for (const double term : forecast.moments(share)) *sum++ += nearest_limbs(term).mass();
        if (forecast.loss >= Binning::kLargeLoss) {
          sums.large_losses[(sweep * binning.tiers() + forecast.tier()) * 2 + flag] += forecast.large_loss(share);
        }
        if (!binning.logits && (score < 0 || score > 1)) {
          sums.reach[index] = std::max(sums.reach[index], Forecaster::reach(score));
        }
      }
    }
    return sums;
  }

  static WideKey key_for(const Job& job, double score) {
    if (job.scores.type == Type::float64) return key_of<std::uint64_t>(score, job.lower);
    return key_of<std::uint32_t>(static_cast<float>(score), job.lower);
  }

  Counts compare(std::size_t job, const Sweep& sweep, std::span<const Row> rows, std::vector<double>& first) const {
    long double positives = 0;
    long double negatives = 0;
    for (const Row& row : rows) {
      const double own = placement(sweep, slot_of(sweep, key_for(batch_->jobs[job], row.score)), row.masses.tp > 0);
      if (job == 0) first[row.number] = own;
      const double square = (own - first[row.number]) * (own - first[row.number]);
      positives += square * counts(row.masses).tp;
      negatives += square * counts(row.masses).fp;
    }
    return {static_cast<double>(positives), static_cast<double>(negatives)};
  }

  static void answer(const Questions& questions, std::size_t job, const Sweep& sweep, Answers& answers) {
    for (const Area& area : questions.areas) {
      // Short runs keep the rounding error of a long sum small.
      constexpr std::int64_t kRun = 4096;
      Mean sum;
      for (std::int64_t i = 0; i < sweep.size; i += kRun) {
        sum = sum + sum_area(area, sweep, i, std::min(i + kRun, sweep.size));
      }
      answers.areas.push_back(sum);
    }
    for (const Goal& goal : questions.goals) {
      answers.choices.push_back(goal.is_search() ? search(goal, sweep) : scan(goal, sweep, 0, sweep.size));
    }
    for (std::int64_t probe = 0; probe < questions.probe_count(); ++probe) {
      answers.probed.push_back(counts_at(sweep, questions.probes[job][probe]));
    }
    if (questions.hull) {
      auto& points = answers.hulls.emplace_back();
      for (std::int64_t i = 0; i < sweep.size; ++i) points.push_back(sweep.at(i));
    }
  }

  const Batch* batch_ = nullptr;
  Census census_;
};

}  // namespace

std::unique_ptr<Backend> make_reference_backend() { return std::make_unique<Reference>(); }

}  // namespace scoresweep::detail
