#pragma once

#include <optional>
#include <string>

#include "analysis/queues/scene.h"
#include "base/result.h"

namespace gpuplan {

// KIND/NAME as kubectl takes it: in any case, plural, short or with its group.
struct AskedName {
  std::string kind;
  std::string name;

  [[nodiscard]] bool Names(const OwnerRef& object) const;
};
Result<AskedName> ParseAskedName(std::string_view text);

// The namespaces that have something of that name with pods, a Workload or an Event.
std::vector<std::string> NamespacesWith(const AskedName& asked, const ClusterInputs& inputs);
// Kind/name of each job in a namespace, to suggest.
std::vector<std::string> JobsIn(const std::string& ns, const ClusterInputs& inputs);

// All the jobs that are it or belong to it, as one. For a part of a job, only that part's pods.
Party FindParty(const AskedName& asked, const std::string& ns, const Scene& scene);

}  // namespace gpuplan
