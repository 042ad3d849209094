// Values as bytes, for another process that runs the same build.
#pragma once

#include <cstring>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace scoresweep::detail {

/// Takes plain values, strings, vectors, optionals and pairs, and any type for which `fields(value)` ties the members.
template <class Direction>
class Transfer {
 public:
  template <class T>
  void operator()(T& value) {
    if constexpr (requires { fields(value); }) {
      std::apply([this](auto&... members) { ((*this)(members), ...); }, fields(value));
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      copy(&value, sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      sequence(value);
    } else if constexpr (requires { value.has_value(); }) {
      bool present = value.has_value();
      (*this)(present);
      if (present) (*this)(value ? *value : value.emplace());
    } else {
      (*this)(value.first);
      (*this)(value.second);
    }
  }

 private:
  friend Direction;
  Transfer() = default;

  void copy(void* place, std::size_t bytes) { static_cast<Direction*>(this)->copy_bytes(place, bytes); }

  template <class Values>
  void sequence(Values& values) {
    std::size_t size = values.size();
    (*this)(size);
    values.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename Values::value_type>) {
      if (size > 0) copy(values.data(), size * sizeof values.front());
    } else {
      for (auto& value : values) (*this)(value);
    }
  }
};

struct ByteWriter : Transfer<ByteWriter> {
  ByteWriter() = default;

  void copy_bytes(const void* place, std::size_t bytes) { written.append(static_cast<const char*>(place), bytes); }

  std::string written;
};

struct ByteReader : Transfer<ByteReader> {
  explicit ByteReader(std::string_view bytes) : unread(bytes) {}

  void copy_bytes(void* place, std::size_t bytes) {
    if (bytes > unread.size()) throw std::length_error("a message from another process is cut short");
    std::memcpy(place, unread.data(), bytes);
    unread.remove_prefix(bytes);
  }

  std::string_view unread;
};

template <class T>
std::string to_bytes(T value) {
  ByteWriter writer;
  writer(value);
  return std::move(writer.written);
}

template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  ByteReader{bytes}(value);
  return value;
}

}  // namespace scoresweep::detail
