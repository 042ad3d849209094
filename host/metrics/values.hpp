// Reading one value of a column, whatever its type and stride.
#pragma once

#include <cstdint>
#include <cstring>

#include <scoresweep/column.hpp>

#include "metrics/host_device.hpp"

namespace scoresweep::detail {

template <class To, class From>
SCORESWEEP_HOST_DEVICE inline To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

SCORESWEEP_HOST_DEVICE inline float from_bfloat16(std::uint16_t bits) {
  return bits_as<float>(static_cast<std::uint32_t>(bits) << 16);
}

SCORESWEEP_HOST_DEVICE inline float from_float16(std::uint16_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const std::uint32_t magnitude = bits & 0x7fffU;
  const std::uint32_t denormal = bits_as<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const std::uint32_t rebias = (magnitude >= 0x7c00U ? 255U - 31U : 127U - 15U) << 23;
  return bits_as<float>(sign | (magnitude < 0x400U ? denormal : (magnitude << 13) + rebias));
}

/// Calls `use` with a function from a row to its value, so that a loop over rows can sit inside the choice of type.
/// The 16-bit floating-point types are read as float.
template <class Use>
SCORESWEEP_HOST_DEVICE inline auto with_reader(const Column& column, Use use) {
  const auto reader = [data = column.data, stride = column.stride](auto type) {
    return [=](std::int64_t row) { return static_cast<const decltype(type)*>(data)[row * stride]; };
  };
  const auto bits = reader(std::uint16_t{});
  switch (column.type) {
    case Type::int8: return use(reader(std::int8_t{}));
    case Type::uint8: return use(reader(std::uint8_t{}));
    case Type::int16: return use(reader(std::int16_t{}));
    case Type::int32: return use(reader(std::int32_t{}));
    case Type::int64: return use(reader(std::int64_t{}));
    case Type::float16: return use([=](std::int64_t row) { return from_float16(bits(row)); });
    case Type::bfloat16: return use([=](std::int64_t row) { return from_bfloat16(bits(row)); });
    case Type::float32: return use(reader(float{}));
    default: return use(reader(double{}));
  }
}

template <class T = double>
SCORESWEEP_HOST_DEVICE inline T value_at(const Column& column, std::int64_t row) {
  return with_reader(column, [row](auto read) { return static_cast<T>(read(row)); });
}

}  // namespace scoresweep::detail
