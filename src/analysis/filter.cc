#include "analysis/filter.h"

#include "base/collections.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

template <typename T>
bool Allows(const std::vector<T>& wanted, const T& value) {
  return wanted.empty() || Has(wanted, value);
}

}  // namespace

bool GpuFilter::IsEmpty() const {
  return nodes.empty() && namespaces.empty() && teams.empty() && models.empty() && states.empty() &&
         types.empty();
}

bool GpuFilter::PassesNode(const std::string& node) const { return Allows(nodes, node); }

bool GpuFilter::PassesHolder(const std::string& ns, const std::string& team) const {
  return Allows(namespaces, ns) && Allows(teams, team);
}

bool GpuFilter::PassesModel(const std::string& model) const {
  return models.empty() ||
         std::ranges::any_of(models, [&](const std::string& wanted) { return ModelMatches(model, wanted); });
}

bool GpuFilter::Passes(const Gpu& gpu) const {
  if (!Allows(nodes, gpu.node) || !Allows(states, gpu.state) || !Allows(types, gpu.Type())) return false;
  if (!PassesModel(gpu.model)) return false;
  return (namespaces.empty() && teams.empty()) ||
         std::ranges::any_of(gpu.AllHolders(), [&](const Holder* holder) {
           return PassesHolder(holder->pod.ns, holder->team);
         });
}

}  // namespace gpuplan
