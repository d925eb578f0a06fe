#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/resources.h"

namespace gpuplan {

using Id = size_t;

// Numbers names as they come, so that inner loops index and never compare text.
class NameTable {
 public:
  NameTable() = default;
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;

  Id IdOf(std::string_view name) {
    if (const Id* known = FindOrNull(ids_, name)) return *known;
    const Id id = names_.size();
    ids_.emplace(names_.emplace_back(name), id);
    return id;
  }
  [[nodiscard]] const Id* Find(std::string_view name) const { return FindOrNull(ids_, name); }
  [[nodiscard]] const std::string& operator[](Id id) const { return names_[id]; }
  [[nodiscard]] size_t Size() const { return names_.size(); }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, Id> ids_;
};

// An amount of a numbered resource.
struct Ask {
  Id resource = 0;
  int64_t amount = 0;
};
using Asks = std::vector<Ask>;

// What one pod takes of a node: its requests above zero, and one of "pods".
inline Asks RoomFor(const Resources& requests, NameTable& resources) {
  Asks asks = {{resources.IdOf("pods"), 1}};
  for (const auto& [name, amount] : requests) {
    if (amount > 0 && name != "pods") asks.push_back({resources.IdOf(name), amount});
  }
  return asks;
}

}  // namespace gpuplan
