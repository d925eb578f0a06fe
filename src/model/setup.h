#pragma once

#include <string>
#include <string_view>

#include "model/metadata.h"

namespace gpuplan {

// One thing that objects say about how a cluster is set up, under the name that an AICR snapshot gives it.
struct SetupReading {
  Metadata meta;  // Its name only tells readings apart.
  std::string section;
  std::string node;  // Set if it is about one.
  std::string key;
  std::string value;
};

// Software that tells what kind of cluster this is.
struct StackComponent {
  std::string_view image;  // The last part of its path. A final * stands for any text.
  std::string_view name;
  std::string_view role;  // gpu, dra, health, scheduler, slurm, cni, rdma, sriov, ofed or platform.
};

// Null for any other image.
const StackComponent* FindStackComponent(std::string_view image);

// By the last part of its path in a ClusterPolicy. None of these can hold a credential.
bool IsMainPolicySetting(std::string_view key);

}  // namespace gpuplan
