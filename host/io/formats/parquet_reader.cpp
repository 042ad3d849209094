// Reads Parquet with Arrow, a row group to each thread.
#include <arrow/array/array_dict.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/util/int_util.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <unistd.h>

#include <algorithm>

#include "ingest/arrow_cells.hpp"
#include "io/formats/arrow_status.hpp"
#include "io/formats/reader.hpp"
#include "io/tally/tally_format.hpp"
#include "rows/scratch_file.hpp"
#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

using parquet::arrow::SchemaField;

/// The file's column for each field of the header.
void list_leaves(const std::vector<SchemaField>& fields, std::vector<int>& leaves) {
  for (const SchemaField& field : fields) {
    if (field.field->type()->storage_id() == arrow::Type::STRUCT) {
      list_leaves(field.children, leaves);
    } else {
      leaves.push_back(field.children.empty() ? field.column_index
                                              : field.children.front().column_index);  // a list's items
    }
  }
}

/// Arrow copies a dictionary into every batch, so only a small one is worth keeping.
bool has_small_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  constexpr std::int64_t kMostBytes = 32 << 10;
  const auto falls_back = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
           pages.encoding != parquet::Encoding::RLE_DICTIONARY && pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
  };
  return chunk.has_dictionary_page() && chunk.data_page_offset() - chunk.dictionary_page_offset() <= kMostBytes &&
         std::ranges::none_of(chunk.encoding_stats(), falls_back);
}

/// The reader does not check that positions lie within their dictionary.
arrow::Status validate(const arrow::RecordBatch& batch) {
  ARROW_RETURN_NOT_OK(batch.Validate());
  for (const auto& column : batch.columns()) {
    if (column->num_fields() > 0) ARROW_RETURN_NOT_OK(column->ValidateFull());
    if (column->type_id() != arrow::Type::DICTIONARY) continue;
    // This is what ValidateFull checks, in a loop that is several times as fast.
    const auto& encoded = dynamic_cast<const arrow::DictionaryArray&>(*column);
    ARROW_RETURN_NOT_OK(encoded.dictionary()->ValidateFull());
    ARROW_RETURN_NOT_OK(arrow::internal::CheckIndexBounds(*encoded.indices()->data(), encoded.dictionary()->length()));
  }
  return arrow::Status::OK();
}

class ParquetReader final : public Reader {
 public:
  ParquetReader(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name, int threads)
      : file_(std::move(file)),
        corrupt_(fmt::format("{} is cut off, corrupt or not Parquet", name)),
        threads_(threads) {
    bytes_ = check(file_->GetSize(), corrupt_);
    open(parquet::ArrowReaderProperties());
    metadata_ = reader_->parquet_reader()->metadata();
    std::shared_ptr<arrow::Schema> schema;
    check(reader_->GetSchema(&schema), corrupt_);
    Owned<ArrowSchema> exported;
    check(arrow::ExportSchema(*schema, &exported), corrupt_);
    header_ = header_of(exported);
    if (const auto& pairs = metadata_->key_value_metadata(); pairs && pairs->Contains(kTallyKey)) {
      header_.tally = check(pairs->Get(kTallyKey), corrupt_);
    }
    list_leaves(reader_->manifest().schema_fields, leaves_);
  }

  [[nodiscard]] Header header() const override { return header_; }

  /// A batch, and for each column a dictionary and a page, both compressed and not.
  [[nodiscard]] std::int64_t part_bytes() const override {
    constexpr std::int64_t kMiB = 1 << 20;
    const std::int64_t group_rows = metadata_->num_rows() / std::max(metadata_->num_row_groups(), 1);
    return 8 * kMiB + std::ssize(selected_) * 16 * std::clamp<std::int64_t>(group_rows, 0, 3 * kMiB / 16);
  }

  [[nodiscard]] std::int64_t position() const override {
    return next_group_ == 0 ? 0 : bytes_ / metadata_->num_row_groups() * next_group_;
  }

  void select(const Columns& columns) override {
    constexpr std::int64_t kCellsInBatch = 1 << 18;
    constexpr std::size_t kManyColumns = 8;
    parquet::ArrowReaderProperties properties;
    const bool has_lists = std::ranges::any_of(columns.wanted(), &Wanted::list);
    for (const Wanted& wanted : columns.wanted()) {
      slot_leaves_.push_back(wanted.field < std::ssize(leaves_) ? leaves_[wanted.field] : -1);
      const int leaf = slot_leaves_.back();
      if (leaf < 0) continue;
      selected_.push_back(leaf);
      properties.set_read_dictionary(leaf, wanted.repeats && guarded([&] { return is_dictionary(leaf); }));
    }
    sort_distinct(selected_);
    // Threads that get no row group of their own can still take columns, in batches that are worth handing over.
    const bool by_column = metadata_->num_row_groups() < threads_ && selected_.size() >= kManyColumns;
    if (by_column) check<SystemError>(arrow::SetCpuThreadPoolCapacity(threads_), "cannot start threads");
    properties.set_use_threads(by_column);
    const std::int64_t rows = kCellsInBatch * (by_column ? 8 : 1) / (std::ssize(selected_) + 1);
    properties.set_batch_size(std::clamp<std::int64_t>(rows, 1 << 10, has_lists ? 1 << 10 : 1 << 15));
    open(properties);
  }

  Part next() override {
    if (next_group_ == metadata_->num_row_groups()) return {};
    return [this, group = next_group_++](const Emit& emit) { guarded([&] { decode(group, emit); }); };
  }

 private:
  template <class Step>
  auto guarded(Step step) const -> decltype(step()) {
    try {
      return step();
    } catch (const parquet::ParquetException& error) {
      throw InputError(fmt::format("{}: {}", corrupt_, error.what()));
    }
  }

  void open(parquet::ArrowReaderProperties arrow_properties) {
    // Pages are streamed, so a row group of any size takes little memory.
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    arrow_properties.set_pre_buffer(false);
    // Spark writes times as INT96, and 9999-12-31 for "no end". In nanoseconds, times after 2262 would wrap.
    arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, properties, metadata_), corrupt_);
    reader_ = guarded([&] { return check(builder.properties(arrow_properties)->Build(), corrupt_); });
  }

  [[nodiscard]] bool is_dictionary(int leaf) const {
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      if (!has_small_dictionary(*metadata_->RowGroup(group)->ColumnChunk(leaf))) return false;
    }
    return true;
  }

  void decode(int group, const Emit& emit) const {
    const auto batches = check(reader_->GetRecordBatchReader({group}, selected_), corrupt_);
    Owned<ArrowSchema> schema;
    check(arrow::ExportSchema(*batches->schema(), &schema), corrupt_);
    std::int64_t rows = 0;
    while (const std::shared_ptr<arrow::RecordBatch> batch = check(batches->Next(), corrupt_)) {
      check(validate(*batch), corrupt_);
      Owned<ArrowArray> array;
      check(arrow::ExportRecordBatch(*batch, &array), corrupt_);
      const ArrowCells cells(schema, array);
      std::vector<Cells> columns;
      columns.reserve(slot_leaves_.size());
      for (const int leaf : slot_leaves_) {
        columns.push_back(leaf < 0
                              ? Cells{}
                              : cells[static_cast<int>(std::ranges::lower_bound(selected_, leaf) - selected_.begin())]);
      }
      emit(batch->num_rows(), std::move(columns));
      rows += batch->num_rows();
    }
    if (rows != metadata_->RowGroup(group)->num_rows()) {
      throw InputError(fmt::format("{}: a row group does not have the rows that it declares", corrupt_));
    }
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::string corrupt_;
  int threads_;
  std::int64_t bytes_ = 0;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  Header header_;
  std::vector<int> leaves_;
  std::vector<int> slot_leaves_;
  std::vector<int> selected_;
  int next_group_ = 0;
};

}  // namespace

std::unique_ptr<Reader> read_parquet(const std::filesystem::path& path, const std::string& name,
                                     const ReadOptions& options) {
  return std::make_unique<ParquetReader>(check(arrow::io::ReadableFile::Open(path), "cannot read " + name), name,
                                         options.threads);
}

std::unique_ptr<Reader> read_parquet(ByteStream& stream, const std::string& name, const ReadOptions& options) {
  ScratchFile copy;
  std::string block(1 << 20, '\0');
  while (const std::size_t size = stream.read(block)) copy.append(block.data(), static_cast<std::int64_t>(size));
  auto file = check<SystemError>(arrow::io::ReadableFile::Open(dup(copy.descriptor())), "cannot read " + name);
  return std::make_unique<ParquetReader>(std::move(file), name, options.threads);
}

}  // namespace scoresweep::detail
