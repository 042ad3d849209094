#include "io/id_matcher.hpp"

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>
#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/initialize.h>
#include <arrow/table.h>
#include <arrow/util/thread_pool.h>
#include <fmt/format.h>

#include <numeric>

#include "ingest/fault.hpp"
#include "io/arrow_status.hpp"
#include "io/scan.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::string_view kCannotJoin = "cannot join the inputs";

using Ids = std::shared_ptr<arrow::ChunkedArray>;

Ids ids_of(const HeldRows& input) {
  arrow::ArrayVector chunks;
  for (const HeldRows::Piece& piece : input.pieces) {
    const HeldCells& ids = piece.columns[0];
    chunks.push_back(std::make_shared<arrow::BinaryArray>(piece.size, arrow::Buffer::Wrap(ids.offsets),
                                                          arrow::Buffer::Wrap(ids.bytes.data(), ids.bytes.size())));
  }
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), arrow::binary());
}

/// Arrow numbers distinct values as they first appear, so each row gets its own number until one repeats.
void check_ids(const InputFile& file, const std::string& column, const HeldRows& input) {
  if (input.size == 0) return;
  const auto encoded = check<SystemError>(arrow::compute::DictionaryEncode(ids_of(input)), kCannotJoin).chunked_array();
  for (std::size_t index = 0; index < input.pieces.size(); ++index) {
    const HeldRows::Piece& piece = input.pieces[index];
    const auto* numbers = encoded->chunk(static_cast<int>(index))->data()->GetValues<std::int32_t>(1);
    for (std::int64_t row = 0; row < piece.size; ++row) {
      const std::string_view id = piece.columns[0].text(row);
      if (!id.empty() && numbers[row] == piece.first_row + row) continue;
      const std::string what =
          id.empty() ? "is missing"
                     : fmt::format("repeats the id {} of row {}", in_quotes(id), with_commas(numbers[row] + 1));
      throw InputError(fmt::format("{}: column {} {}", place_of(file, piece.first_row + row), in_quotes(column), what),
                       "--join needs an id in every row, and each id once in each input");
    }
  }
}

arrow::acero::Declaration numbered(const Ids& ids, const std::string& number_name) {
  std::vector<std::int64_t> numbers(ids->length());
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto column = std::make_shared<arrow::Int64Array>(ids->length(), arrow::Buffer::FromVector(std::move(numbers)));
  const auto schema = arrow::schema({arrow::field("id", ids->type()), arrow::field(number_name, arrow::int64())});
  const auto table = arrow::Table::Make(schema, {ids, std::make_shared<arrow::ChunkedArray>(column)});
  return {"table_source", arrow::acero::TableSourceNodeOptions(table, 1 << 15)};
}

/// For each of `ids`, its position in `known`, or -1.
std::vector<std::int64_t> find_all(const Ids& ids, const Ids& known, bool use_threads) {
  std::vector<std::int64_t> positions(ids->length(), -1);
  if (ids->length() == 0 || known->length() == 0) return positions;
  const arrow::acero::HashJoinNodeOptions options(arrow::acero::JoinType::INNER, {"id"}, {"id"}, {"own"}, {"known"});
  const arrow::acero::Declaration join("hashjoin", {numbered(ids, "own"), numbered(known, "known")}, options);
  for (const auto& pairs : check<SystemError>(arrow::acero::DeclarationToBatches(join, use_threads), kCannotJoin)) {
    const auto* own = pairs->column_data(0)->GetValues<std::int64_t>(1);
    const auto* found = pairs->column_data(1)->GetValues<std::int64_t>(1);
    for (std::int64_t row = 0; row < pairs->num_rows(); ++row) positions[own[row]] = found[row];
  }
  return positions;
}

}  // namespace

std::vector<std::vector<HeldRows::Row>> match_ids(const FileJob& job, const std::vector<HeldRows>& inputs) {
  check<SystemError>(arrow::compute::Initialize(), kCannotJoin);
  Workers workers(job.execution.threads);
  workers.run(std::ssize(inputs),
              [&](std::int64_t file, int) { check_ids(job.inputs[file], job.selection.join, inputs[file]); });
  check<SystemError>(arrow::SetCpuThreadPoolCapacity(workers.count()), kCannotJoin);

  std::vector<std::vector<HeldRows::Row>> rows(inputs.size());
  arrow::ArrayVector known;
  std::int64_t joined = 0;
  for (std::size_t file = 0; file < inputs.size(); ++file) {
    const Ids ids = ids_of(inputs[file]);
    const std::vector<std::int64_t> positions =
        find_all(ids, std::make_shared<arrow::ChunkedArray>(known, ids->type()), workers.count() > 1);
    rows[file].resize(joined);
    auto position = positions.begin();
    for (std::int32_t piece = 0; piece < ids->num_chunks(); ++piece) {
      std::vector<std::int32_t> fresh;
      for (std::int32_t row = 0; row < ids->chunk(piece)->length(); ++row, ++position) {
        if (*position < 0) fresh.push_back(row);
        (*position < 0 ? rows[file].emplace_back() : rows[file][*position]) = {piece, row};
      }
      if (fresh.empty()) continue;
      const arrow::Int32Array taken(std::ssize(fresh), arrow::Buffer::Wrap(fresh));
      known.push_back(check<SystemError>(arrow::compute::Take(*ids->chunk(piece), taken), kCannotJoin));
    }
    joined = std::ssize(rows[file]);
  }
  for (auto& own : rows) own.resize(joined);
  return rows;
}

}  // namespace scoresweep::detail
