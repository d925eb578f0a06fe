#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "model/history.h"
#include "model/objects.h"

namespace gpuplan {

// Works out which node a series is about. Exporters name the node, or their own pod, or only an address.
class NodeFinder {
 public:
  explicit NodeFinder(const Objects& objects);

  // Both return a node's name, or nothing. Addresses repeat between clusters; names seldom do.
  [[nodiscard]] std::string_view ByName(const Subject& subject) const;
  [[nodiscard]] std::string_view ByNameOrAddress(const Subject& subject) const;

 private:
  // A key that leads to two nodes leads to none.
  using Index = std::unordered_map<std::string_view, std::string_view>;

  Index uuids_;
  Index nodes_;
  Index short_names_;
  Index pods_;
  Index addresses_;
};

}  // namespace gpuplan
