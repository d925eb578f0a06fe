#pragma once

#include <string>
#include <vector>

#include "model/fleet.h"

namespace gpuplan {

// A GPU passes if it matches some value of every list that is not empty.
struct GpuFilter {
  std::vector<std::string> nodes;
  std::vector<std::string> namespaces;
  std::vector<std::string> teams;
  std::vector<std::string> models;
  std::vector<State> states;
  std::vector<GpuType> types;

  [[nodiscard]] bool IsEmpty() const;
  [[nodiscard]] bool Passes(const Gpu& gpu) const;
  [[nodiscard]] bool PassesNode(const std::string& node) const;
  [[nodiscard]] bool PassesHolder(const std::string& ns, const std::string& team) const;
  [[nodiscard]] bool PassesModel(const std::string& model) const;
};

}  // namespace gpuplan
