#include "support/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <tuple>

namespace scoresweep::detail {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

/// Smaller buffers are on the heap, where they cost no system call and AddressSanitizer watches their ends.
bool is_mapped(std::size_t bytes) { return bytes >= kHugePage / 2; }

}  // namespace

Buffer::~Buffer() {
  if (is_mapped(bytes_)) {
    munmap(data_, bytes_);
  } else {
    std::free(data_);
  }
}

void Buffer::grow(std::size_t bytes) {
  bytes = std::max(bytes, bytes_ + bytes_ / 2);
  Buffer grown;
  if (is_mapped(bytes)) {
    bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    void* mapped = is_mapped(bytes_) ? mremap(data_, bytes_, bytes, MREMAP_MAYMOVE)
                                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    if (is_mapped(bytes_)) std::tie(data_, bytes_) = std::pair(nullptr, 0);  // the pages have moved along
    madvise(mapped, bytes, MADV_HUGEPAGE);
    grown.data_ = mapped;
  } else {
    grown.data_ = std::calloc(bytes, 1);
    if (grown.data_ == nullptr) throw std::bad_alloc();
  }
  grown.bytes_ = bytes;
  if (bytes_ > 0) std::memcpy(grown.data_, data_, bytes_);
  *this = std::move(grown);
}

}  // namespace scoresweep::detail
