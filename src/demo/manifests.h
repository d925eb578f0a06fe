#pragma once

#include <functional>

#include "base/collections.h"
#include "demo/cluster.h"
#include "formats/json/json.h"

namespace gpuplan::demo {

struct Kind {
  std::string_view api_version;
  std::string_view name;
};

// The service's top owner, and the object between that and its pods.
std::pair<Kind, Kind> OwnerKinds(Behaviour behaviour);
std::string ControllerName(const Service& service);
std::string ResourceOf(const Service& service);
// What each of its nodes offers, by resource.
NameMap<int> UnitsOf(const NodeGroup& group);

// Calls `emit` with each of the cluster's objects, as the API server would return it.
void ForEachObject(const SampleCluster& cluster, const std::function<void(const Json&)>& emit);

}  // namespace gpuplan::demo
