#pragma once

#include <string>

#include "analysis/assess/nodes.h"

namespace gpuplan::aicr {

struct Provider {
  Seen name;
  std::string service;  // As `aicr recipe` spells it; empty if it has no such value.
  Seen hosting;
  Seen control_plane;
};

struct Identity {
  Provider provider;
  Seen source_node;
  Seen kubernetes;
  Seen nodes;
  Seen gpu_nodes;
  Seen gpu_model;
  Seen gpus_on_node;
  Seen gpus;
  Seen driver;
  Seen cuda;
  Seen os;
  Seen kernel;
  Seen runtime;

  // The other criteria of a recipe.
  std::string accelerator;
  std::string os_family;
};

Identity Identify(const Snapshot& snapshot, const NodeInventory& inventory);

}  // namespace gpuplan::aicr
