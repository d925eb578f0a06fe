#include "analysis/serving/directory.h"

namespace gpuplan::serving {

Directory::Directory(const Site& site, std::span<const Service> services) : site_(site) {
  for (size_t at = 0; at < services.size(); ++at) {
    const Service& service = services[at];
    const auto add = [&](Index& index, const std::string& key) {
      if (auto& found = index.try_emplace(key, at).first->second; found != at) found.reset();
    };
    for (const Pod* pod : service.pods) {
      add(by_pod_, service.ns + "/" + pod->meta.name);
      if (!pod->ip.empty()) add(by_address_, pod->ip);
    }
    add(by_workload_, service.ns + service.name.substr(service.name.find('/')));
    for (const std::string& owner : service.owners) {
      add(by_workload_, service.ns + owner.substr(owner.find('/')));
    }
    if (!service.model.empty()) add(by_model_, service.model);
    if (std::ranges::any_of(service.pods, &Pod::runs_model_server)) add(by_model_, "");
  }
}

std::optional<size_t> Directory::Find(const LoadSubject& subject) const {
  const auto in = [](const Index& index, const std::string& key) {
    const std::optional<size_t>* found = FindOrNull(index, key);
    return found != nullptr ? *found : std::nullopt;
  };
  if (const std::optional<size_t> service = in(by_pod_, subject.ns + "/" + subject.pod)) return service;
  // In a store that is shared, a pod that is not here may be another cluster's.
  const bool may_be_gone = !site_.view->inputs.shares_store;
  if (!subject.workload.empty()) {
    return may_be_gone ? in(by_workload_, subject.ns + "/" + subject.workload) : std::nullopt;
  }
  if (!subject.pod.empty()) return std::nullopt;  // Its address may be another pod's by now.
  if (!subject.address.empty()) return in(by_address_, subject.address);
  // A server's own page names nothing but its model.
  return FirstOf(in(by_model_, subject.model), in(by_model_, ""));
}

}  // namespace gpuplan::serving
