#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/fleet.h"
#include "model/objects.h"

namespace gpuplan {

// Null if it was not read.
const Metadata* FindOwner(const Objects& objects, std::string_view ns, const OwnerRef& owner);

// The pod's owners, nearest first, as far as the objects tell. The last may be one that was not read.
std::vector<OwnerRef> OwnerChain(const Objects& objects, const Pod& pod);

// The ReplicaSets that were not read, and whose Deployments are known only from the spelling of their names.
std::vector<Workload> ImpliedWorkloads(const Objects& objects);

// The pod with its owners and team. With no Pod object, only its namespace can tell the team.
Holder DescribeHolder(const Objects& objects, const PodName& name, std::string_view team_label);

}  // namespace gpuplan
