#pragma once

#include <array>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

// Protobuf without a schema. Malformed bytes throw protozero::exception.
namespace gpuplan::cpu {

struct WireField {
  uint32_t number = 0;
  bool is_bytes = false;
  uint64_t scalar = 0;
  std::string_view bytes;

  // A repeated varint may come packed or one by one.
  void ForEachVarint(const auto& visit) const {
    if (!is_bytes) return visit(scalar);
    const char* end = bytes.data() + bytes.size();
    for (const char* at = bytes.data(); at != end;) visit(protozero::decode_varint(&at, end));
  }
};

void ForEachField(std::string_view message, const auto& visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) {
    WireField field{reader.tag()};
    if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.is_bytes = true;
      field.bytes = {view.data(), view.size()};
    } else if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      field.scalar = reader.get_uint64();
    } else {
      field.scalar = reader.wire_type() == protozero::pbf_wire_type::fixed64 ? reader.get_fixed64()
                                                                             : reader.get_fixed32();
    }
    visit(field);
  }
}

// The scalars of a small message, by field number. What is absent is 0.
inline std::array<uint64_t, 8> ScalarsOf(std::string_view message) {
  std::array<uint64_t, 8> scalars{};
  ForEachField(message, [&](const WireField& field) {
    if (field.number < scalars.size()) scalars.at(field.number) = field.scalar;
  });
  return scalars;
}

// Whether these bytes, which may stop anywhere, begin a message with low field numbers.
inline bool StartsLikeProtobuf(std::string_view head) {
  bool is_plausible = true;
  bool has_field = false;
  try {
    ForEachField(head, [&](const WireField& field) {
      is_plausible &= field.number < 32;
      has_field = true;
    });
  } catch (const protozero::end_of_buffer_exception&) {
    return is_plausible && (has_field || head.starts_with('\x0a') || head.starts_with('\x12'));
  } catch (const protozero::exception&) {
    return is_plausible && has_field;
  }
  return is_plausible;
}

}  // namespace gpuplan::cpu
