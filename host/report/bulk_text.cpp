#include "report/bulk_text.hpp"

#include <algorithm>
#include <span>

namespace scoresweep::detail {

void TextStream::write_rows(std::int64_t count, const std::function<void(Text&, std::int64_t)>& append_row) {
  constexpr std::int64_t kBlockRows = 2048;
  constexpr std::int64_t kBlocksPerWorker = 4;
  const std::int64_t round_blocks = kBlocksPerWorker * workers_.count();
  blocks_.resize(2 * round_blocks);

  // One task of each round writes out the blocks that the round before filled.
  std::span<Block> filled;
  for (std::int64_t first = 0, round = 0; first < count || !filled.empty(); ++round) {
    const std::int64_t blocks = std::min(round_blocks, (count - first + kBlockRows - 1) / kBlockRows);
    const std::span<Block> filling = std::span(blocks_).subspan(round % 2 * round_blocks, blocks);
    const std::int64_t writers = filled.empty() ? 0 : 1;
    workers_.run(writers + blocks, [&](std::int64_t task, int) {
      if (task < writers) {
        for (const Block& block : filled) sink_({block.text.data(), block.text.size()});
        return;
      }
      Text& text = filling[task - writers].text;
      text.clear();
      const std::int64_t begin = first + (task - writers) * kBlockRows;
      for (std::int64_t row = begin; row < std::min(begin + kBlockRows, count); ++row) append_row(text, row);
    });
    filled = filling;
    first = std::min(first + blocks * kBlockRows, count);
  }
}

}  // namespace scoresweep::detail
