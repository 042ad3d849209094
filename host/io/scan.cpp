#include "io/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <list>
#include <mutex>
#include <numeric>

#include "ingest/lists.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// 0 if an input has no size.
std::int64_t total_bytes(const std::vector<InputFile>& inputs) {
  std::int64_t total = 0;
  for (const InputFile& input : inputs) {
    std::error_code error;
    total += static_cast<std::int64_t>(std::filesystem::file_size(input.path, error));
    if (error || input.path == "-") return 0;
  }
  return total;
}

class Scan {
 public:
  Scan(const FileJob& job, FirstRowError& row_errors, const std::function<Feed(int)>& open)
      : job_(job),
        row_errors_(row_errors),
        open_(open),
        part_rows_(job.inputs.size()),
        total_bytes_(total_bytes(job.inputs)) {}

  /// Whether it is over sooner than threads could start.
  [[nodiscard]] bool is_small() const { return total_bytes_ > 0 && total_bytes_ < std::int64_t(job_.block_bytes / 4); }

  /// If this worker's own bookkeeping runs out of memory, the others must not wait for the file that it holds.
  void work(int worker) {
    try {
      read_parts(worker);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      abandoned_ = true;
      changed_.notify_all();
      throw;
    }
  }

  void read_parts(int worker) {
    std::unique_lock lock(mutex_);
    while (File* file = claim(lock)) {
      Position at{file->index, std::ssize(part_rows_[file->index])};
      part_rows_[file->index].push_back(0);
      lock.unlock();
      Part part;
      attempt(at, [&] {
        Checkpoint::pass();
        part = fetch(*file);
      });
      lock.lock();
      file->fetching = false;
      file->ended = !part;
      changed_.notify_all();
      if (part) {
        lock.unlock();
        attempt(at, [&] { decode(*file, part, at, worker); });
        part = nullptr;
        lock.lock();
        part_rows_[at.file][at.part] = at.row;
      }
      if (--file->users == 0 && file->ended) close(*file, lock);
    }
  }

  void throw_first_error() const {
    const std::optional<RowError>& row_error = row_errors_.get();
    if (!row_error) return;
    if (row_error->thrown) std::rethrow_exception(row_error->thrown);
    const std::vector<std::int64_t>& parts = part_rows_[row_error->at.file];
    const std::int64_t row = std::accumulate(parts.begin(), parts.begin() + row_error->at.part, row_error->at.row);
    throw InputError(fmt::format("{}: {}", place_of(job_.inputs[row_error->at.file], row), row_error->cause),
                     row_error->advice);
  }

 private:
  struct File {
    int index = 0;
    Feed feed{};
    std::int64_t bytes_counted = 0;
    int users = 0;
    bool fetching = false;
    bool ended = false;
  };

  /// Unwinds a part once an earlier row has turned out to be bad.
  struct Overtaken : std::exception {};

  /// The earliest file that can give a part now. While one thread waits for a file's bytes or inflates them, the others
  /// go on to later files. Null once nothing is left to fetch.
  File* claim(std::unique_lock<std::mutex>& lock) {
    while (!abandoned_) {
      const auto is_wanted = [this](const File& file) {
        return !file.ended && !row_errors_.is_before({file.index, std::ssize(part_rows_[file.index])});
      };
      auto file = std::ranges::find_if(files_, [&](const File& open) { return is_wanted(open) && !open.fetching; });
      if (file == files_.end() && next_file_ < std::ssize(job_.inputs) && !row_errors_.is_before({next_file_})) {
        file = files_.insert(file, File{next_file_++});
      }
      if (file != files_.end()) {
        file->fetching = true;
        ++file->users;
        return &*file;
      }
      if (std::ranges::none_of(files_, is_wanted)) return nullptr;
      changed_.wait(lock);
    }
    return nullptr;
  }

  Part fetch(File& file) {
    if (!file.feed.source) file.feed = open_(file.index);
    if (!file.feed.source) return {};
    Reader& reader = file.feed.source->reader();
    Part part = reader.next();
    count_progress(0, reader.position() - std::exchange(file.bytes_counted, reader.position()));
    return part;
  }

  /// Moves `at` past the rows that are read.
  void decode(const File& file, const Part& part, Position& at, int worker) {
    part([&](std::int64_t size, std::vector<Cells> columns) {
      if (row_errors_.is_before(at)) throw Overtaken();
      if (size == 0) return;
      CellBatch batch{at, size, std::move(columns)};
      file.feed.source->complete(batch);
      file.feed.take(batch, worker);
      at.row += size;
      count_progress(size, 0);
    });
  }

  void close(File& file, std::unique_lock<std::mutex>& lock) {
    const Position end{file.index, std::ssize(part_rows_[file.index])};
    Feed feed = std::move(file.feed);
    files_.remove_if([&](const File& open) { return open.index == end.file; });
    lock.unlock();
    attempt(end, [&] {
      if (!feed.source || row_errors_.is_before(end)) return;
      Header header = feed.source->header();
      if (!std::exchange(header.complete, true)) feed.finish(std::move(header));
    });
    feed = {};
    lock.lock();
  }

  template <class Step>
  void attempt(const Position& at, Step step) {
    try {
      step();
    } catch (const BadRow& row) {
      row_errors_.report({at, row.cause, row.advice});
    } catch (...) {
      row_errors_.report({.at = at, .slot = std::numeric_limits<int>::max(), .thrown = std::current_exception()});
    }
  }

  void count_progress(std::int64_t rows, std::int64_t bytes) {
    if (!job_.on_progress) return;
    const std::scoped_lock lock(progress_mutex_);
    progress_.rows += rows;
    bytes_ += bytes;
    if (total_bytes_ > 0)
      progress_.share_read = std::min(static_cast<double>(bytes_) / static_cast<double>(total_bytes_), 1.0);
    job_.on_progress(progress_);
  }

  const FileJob& job_;
  FirstRowError& row_errors_;
  const std::function<Feed(int)>& open_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<File> files_;  // those that are open, in order
  int next_file_ = 0;
  bool abandoned_ = false;
  std::vector<std::vector<std::int64_t>> part_rows_;  // by file

  std::mutex progress_mutex_;
  Progress progress_;
  std::int64_t bytes_ = 0;
  std::int64_t total_bytes_;
};

}  // namespace

Source::Source(const InputFile& file, const ReadOptions& options)
    : file_(file), reader_(open_reader(file.path, name_of(file), options)) {}

Header Source::header() const {
  Header header = reader_->header();
  for (const auto& [name, value] : file_.partition) header.fields.push_back({name, Field::Origin::added});
  header.fields.push_back({std::string(kFileColumn), Field::Origin::added});
  return header;
}

bool Source::is_blank() const {
  const Header header = reader_->header();
  return header.complete && header.fields.empty();
}

void Source::select(const Columns& columns) {
  reader_->select(columns);
  wanted_.assign(columns.wanted().begin(), columns.wanted().end());
  for (int slot = 0; slot < std::ssize(columns.wanted()); ++slot) {
    const Field& field = columns.field(slot);
    if (field.origin != Field::Origin::added) continue;
    std::string_view text = file_.path.native();
    for (const auto& [name, value] : file_.partition) {
      if (name == field.name) text = value ? std::string_view(*value) : "";
    }
    constants_.emplace_back(slot, text);
  }
}

void Source::complete(CellBatch& batch) const {
  for (const auto& [slot, text] : constants_) batch.columns[slot] = Cells::repeat(&text, batch.size);
  take_items(wanted_, batch);
}

std::string place_of(const InputFile& file, std::int64_t row) {
  return fmt::format("{}, row {}", name_of(file), with_commas(row + 1));
}

void scan(const FileJob& job, Workers& workers, FirstRowError& row_errors, const std::function<Feed(int)>& open) {
  Scan scan(job, row_errors, open);
  workers.run(scan.is_small() ? 1 : workers.count(), [&](std::int64_t, int worker) { scan.work(worker); });
  // A file that changed under the reader is the cause of any error in it.
  std::ranges::for_each(job.inputs, require_unchanged);
  scan.throw_first_error();
}

}  // namespace scoresweep::detail
