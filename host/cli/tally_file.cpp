#include "cli/tally_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <scoresweep/error.hpp>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

Draft& claim(OutputFiles& outputs, const std::filesystem::path& path) {
  if (lower_case(path.extension().string()) == ".parquet") return outputs.add(path);
  throw InputError(fmt::format("--save-tally {}: a tally is a Parquet file", path.string()),
                   "end its name with .parquet");
}

}  // namespace

TallyFile::TallyFile(OutputFiles& outputs, const std::filesystem::path& path) : file_(claim(outputs, path)) {}

void TallyFile::write(const TallyInfo& info, const TallyPiece& piece) {
  using enum ParquetWriter::Kind;
  if (!file_.is_open()) {
    const bool wide = std::ranges::count(info.models, Type::float64, &TallyInfo::Entry::type) > 0;
    std::vector<ParquetWriter::Field> fields = {{"model", text}};
    for (const auto& [column, value] : piece.slice) fields.push_back({column, text});
    fields.insert(
        fields.end(),
        {{"score", wide ? float64 : float32}, {"rows", int64}, {"positives", float64}, {"negatives", float64}});
    file_.open(fields, {{std::string(kTallyKey), info.json()}});
  }
  using Text = std::optional<std::string_view>;
  std::vector<ParquetWriter::Values> columns = {Text(piece.model.name)};
  for (const auto& [column, value] : piece.slice) columns.emplace_back(Text(value));
  columns.insert(columns.end(), {piece.score, piece.rows, piece.positives, piece.negatives});
  file_.write(std::ssize(piece.score), columns);
}

}  // namespace scoresweep::detail
