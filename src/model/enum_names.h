#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"

// An enum gets its names, as flags and JSON spell them, by declaring beside it
//   constexpr auto NamesOf(MyEnum) { return std::array{"first", "second"}; }
namespace gpuplan {

template <typename Enum>
std::string_view NameOf(Enum value) {
  return NamesOf(value).at(static_cast<size_t>(value));
}

template <typename Enum>
std::vector<Enum> AllOf() {
  std::vector<Enum> values(NamesOf(Enum{}).size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

// Ignores case.
template <typename Enum>
Result<Enum> ParseName(std::string_view text) {
  for (const Enum value : AllOf<Enum>()) {
    if (Lower(NameOf(value)) == Lower(text)) return value;
  }
  const auto names = NamesOf(Enum{});
  return BadInput(fmt::format("unknown value \"{}\"", Excerpt(text)),
                  fmt::format("Choose from: {}.", Join({names.begin(), names.end()}, ", ")));
}

}  // namespace gpuplan
