#include "io/read_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ingest/ingest.hpp"
#include "io/join.hpp"
#include "io/scan.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {
namespace {

/// A file of a join has only some of the columns, but always the id.
ReadOptions read_options(const FileJob& job) {
  const Selection& selection = job.selection;
  std::vector<std::string> names = {selection.join};
  if (selection.join.empty()) {
    names = selection.score;
    names.insert(names.end(), selection.pred.begin(), selection.pred.end());
    if (!selection.label.empty() || !selection.counts.empty()) {
      names.push_back(selection.label.empty() ? selection.counts : selection.label);
    }
  }
  const auto share_named = [names](const Columns& columns) {
    double found = 0;
    for (const std::string& name : names) found += columns.share_found(name);
    return found / static_cast<double>(names.size());
  };
  return {share_named, job.block_bytes, job.inputs.size() == 1 ? Workers(job.execution.threads).count() : 1};
}

Header with_fields(Header header, std::span<const Field> more) {
  header.fields.insert(header.fields.end(), more.begin(), more.end());
  return header;
}

/// The table of --truth is read as a job of its own, before the inputs.
class TruthFiles {
 public:
  explicit TruthFiles(const FileJob& job)
      : job_{
            .inputs = job.selection.truth.empty() ? std::vector<InputFile>() : list_inputs({job.selection.truth}).files,
            .selection = job.selection,
            .execution = job.execution},
        options_(read_options(job_)) {
    for (; first_file_ < std::ssize(job_.inputs); ++first_file_) {
      first_ = std::make_unique<Source>(job_.inputs[first_file_], options_);
      if (first_->is_blank()) continue;
      fields_ = fields_of_truth(job.selection, Columns(first_->header(), name_of(job_.inputs[first_file_])));
      return;
    }
    if (first_) throw InputError(fmt::format("--truth {} is empty", job.selection.truth));
  }

  /// What an input's header gains. Once the table is read, that is only what it holds.
  [[nodiscard]] std::span<const Field> fields() const { return fields_; }

  void read_into(TruthTable& table, Workers& workers) {
    FirstRowError row_errors;
    scan(job_, workers, row_errors, [&](int file) -> Feed {
      if (file < first_file_) return {};
      auto source = file == first_file_ ? std::move(first_) : std::make_unique<Source>(job_.inputs[file], options_);
      if (source->is_blank()) return {};
      TruthTable::Part part = table.bind(Columns(source->header(), name_of(job_.inputs[file])));
      source->select(part.columns);
      return {std::move(source), [&table, part](const CellBatch& batch, int) { table.add(part, batch); }};
    });
    table.seal([&](int file, std::int64_t row) { return place_of(job_.inputs[file], row); });
    std::erase_if(fields_, [&](const Field& field) { return !table.holds(field.name); });
  }

 private:
  FileJob job_;
  ReadOptions options_;
  int first_file_ = 0;
  std::unique_ptr<Source> first_;
  std::vector<Field> fields_;
};

/// Resolves the selection again, now that all keys of a file are known: a glob may match more than it did.
void check_late_columns(const Selection& selection, const Binding& used, Header header) {
  const Binding whole(selection, Columns(std::move(header), used.columns.input()));
  for (int slot = 0; slot < std::ssize(whole.columns.wanted()); ++slot) {
    const std::string& name = whole.columns.field(slot).name;
    if (used.columns.find(name)) continue;
    throw InputError(fmt::format("{}: the key {} matches a glob, but is missing from the first rows",
                                 used.columns.input(), in_quotes(name)),
                     "name the columns in full; --drop-missing leaves out the rows that lack one");
  }
}

struct BoundSource {
  std::unique_ptr<Source> source;
  std::shared_ptr<Binding> binding{};  ///< null for a blank source
};

BoundSource open_bound(const FileJob& job, const ReadOptions& options, int file, std::span<const Field> of_truth) {
  BoundSource bound{std::make_unique<Source>(job.inputs[file], options)};
  if (bound.source->is_blank()) return {};
  if (bound.source->header().tally) {
    throw InputError(fmt::format("{} is a tally, not rows with labels", name_of(job.inputs[file])),
                     "name only tallies, and leave out --label and --score");
  }
  bound.binding = std::make_shared<Binding>(
      job.selection, Columns(with_fields(bound.source->header(), of_truth), name_of(job.inputs[file])));
  bound.source->select(bound.binding->columns);
  return bound;
}

/// The threads that read are cut down until their buffers take at most an eighth of the memory limit.
int reading_threads(const Execution& execution, std::int64_t memory_limit, const Reader& reader) {
  const int threads = Workers(execution.threads).count();
  return static_cast<int>(std::clamp<std::int64_t>(memory_limit / 8 / reader.part_bytes(), 1, threads));
}

/// An empty part is usual in an export, but a job that failed may have left it too.
void record_blanks(const FileJob& job, std::span<const std::uint8_t> is_blank, InputRecord& input) {
  std::vector<std::string>& blanks = input.passed_over;
  for (std::size_t file = 0; file < is_blank.size(); ++file) {
    if (is_blank[file] != 0) blanks.push_back(name_of(job.inputs[file]));
  }
  if (blanks.empty()) return;
  const std::vector<std::string_view> names(blanks.begin(), blanks.end());
  add_input_notes(input.notes, {{"empty files give no rows: " + list_in_quotes(names, 3)}});
}

RowSet read_stacked(const FileJob& job, std::int64_t memory, const Request* request) {
  const ReadOptions options = read_options(job);
  TruthFiles truth(job);
  // The first input with columns settles the models and the slices.
  BoundSource first;
  int first_file = -1;
  while (!first.binding && ++first_file < std::ssize(job.inputs)) {
    first = open_bound(job, options, first_file, truth.fields());
  }
  if (!first.binding) throw InputError(fmt::format("{} is empty: the input has no rows", name_of(job.inputs.front())));
  const Binding model = *first.binding;

  Workers workers(reading_threads(job.execution, memory, first.source->reader()));
  Ingest ingest(job.selection, model, {workers.count(), job.execution.device, memory, request});
  if (!job.selection.truth.empty()) truth.read_into(ingest.truth(), workers);
  std::vector<std::uint8_t> is_blank(job.inputs.size(), 1);
  scan(job, workers, ingest.errors(), [&](int file) -> Feed {
    if (file < first_file) return {};
    BoundSource bound = file == first_file ? std::move(first) : open_bound(job, options, file, truth.fields());
    if (!bound.binding) return {};
    is_blank[file] = 0;
    ingest.store().budget().claim(MemoryBudget::Use::reader, bound.source->reader().part_bytes());
    if (file != first_file) bound.binding->align_with(model);
    return {std::move(bound.source),
            [&, binding = bound.binding](const CellBatch& batch, int worker) { ingest.add(*binding, batch, worker); },
            [&, binding = bound.binding](Header header) {
              check_late_columns(job.selection, *binding, with_fields(std::move(header), truth.fields()));
            }};
  });
  RowSet rows = ingest.finish();
  if (rows.input) record_blanks(job, is_blank, *rows.input);
  return rows;
}

}  // namespace

RowSet read_rows(const FileJob& job, std::int64_t memory, const Request* request) {
  return job.selection.join.empty() || !job.selection.truth.empty()
             ? read_stacked(job, memory, request)
             : read_joined(job, read_options(job), memory, request);
}

}  // namespace scoresweep::detail
