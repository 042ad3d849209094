// A libFuzzer target for the text readers and the options that they serve. To run it:
//   CXX=clang++ CXXFLAGS=-fsanitize=fuzzer-no-link,address,undefined cmake -B build-fuzz -DSCORESWEEP_CUDA=OFF
//   cmake --build build-fuzz --target fuzz_read_text
//   mkdir corpus && build-fuzz/tests/io/fuzz_read_text corpus tests/io/fuzz/seeds -max_total_time=120
//
// An input is a line of options, such as "label y\tscore s", and then a file. Reading it may fail, but only with an
// InputError, and the outcome may not depend on where the blocks are cut.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "pipeline/evaluate_files.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

Selection parse_options(std::string_view line) {
  Selection selection{.label = "y"};
  for (const std::string_view typed : split(line, '\t')) {
    const std::string_view name = typed.substr(0, typed.find(' '));
    const auto option = std::ranges::find(selection_options(), name, &Option<Selection>::name);
    if (option != selection_options().end()) option->apply(selection, trim(typed.substr(name.size())));
  }
  if (selection.score.empty()) selection.score = {"s"};
  if (!selection.counts.empty()) selection.label.clear();
  return selection;
}

std::string outcome(const FileJob& job) {
  try {
    const Report report = evaluate_files(job, Request::areas_only());
    const Table& summary = report.table("summary");
    return fmt::format("{} read, {} dropped, {} results, area {:.6}", report.settings.rows_read,
                       report.settings.rows_dropped, summary.size(), summary.number(0, "roc_auc").value_or(-1));
  } catch (const InputError& error) {
    const std::string message = error.what();
    return message.substr(0, message.find(':'));  // the file and the row
  }
}

void fuzz(std::string_view input) {
  static const int file = memfd_create("input", 0);
  const std::size_t line_end = input.find('\n');
  if (line_end == std::string_view::npos) return;
  const std::string_view content = input.substr(line_end + 1);
  if (ftruncate(file, 0) != 0 || pwrite(file, content.data(), content.size(), 0) < 0) std::abort();

  FileJob job{.inputs = {{fmt::format("/dev/fd/{}", file)}},
              .selection = parse_options(input.substr(0, line_end)),
              .execution = {Device::reference, 1},
              .memory_limit = 1 << 30};
  const std::string whole = outcome(job);
  job.block_bytes = 1 + input.size() % 16;
  if (const std::string cut = outcome(job); cut != whole) {
    fmt::print(stderr, "in one block: {}\nin many: {}\n", whole, cut);
    std::abort();
  }
}

}  // namespace
}  // namespace scoresweep::detail

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  scoresweep::detail::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
