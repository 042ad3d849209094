#include "support/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace scoresweep::detail {

Buffer::~Buffer() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

void Buffer::grow(std::size_t bytes) {
  constexpr std::size_t kPage = 64 << 10;
  constexpr std::size_t kHugePage = 2 << 20;
  bytes = std::max(bytes, bytes_ + bytes_ / 2);
  const std::size_t page = bytes >= kHugePage / 2 ? kHugePage : kPage;
  bytes = (bytes + page - 1) / page * page;
  void* grown = data_ == nullptr ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                 : mremap(data_, bytes_, bytes, MREMAP_MAYMOVE);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  if (page == kHugePage) madvise(grown, bytes, MADV_HUGEPAGE);
  data_ = grown;
  bytes_ = bytes;
}

}  // namespace scoresweep::detail
