#pragma once

#include <optional>
#include <string>

#include "analysis/queues/scene.h"
#include "base/result.h"

namespace gpuplan {

// [KIND/]NAME, with the kind as kubectl takes it: in any case, plural, short or with its group.
struct AskedName {
  std::string kind;  // Empty for any.
  std::string name;

  [[nodiscard]] bool Names(const OwnerRef& object) const;
};
Result<AskedName> ParseAskedName(std::string_view text);

// The namespaces that have something of that name with pods, a Workload or an Event.
std::vector<std::string> NamespacesWith(const AskedName& asked, const ClusterInputs& inputs);
// The kinds that a bare name may mean there. Of a job and its parts, only the outermost counts.
std::vector<std::string> KindsNamed(const AskedName& asked, const std::string& ns, const Objects& objects);
// Kind/name of each job in a namespace, to suggest.
std::vector<std::string> JobsIn(const std::string& ns, const ClusterInputs& inputs);

// All the jobs that are it or belong to it, as one. For a part of a job, only that part's pods.
Party FindParty(const AskedName& asked, const std::string& ns, const Scene& scene);

}  // namespace gpuplan
