#include "fleet/node_match.h"

#include <algorithm>

#include "base/text.h"

namespace gpuplan {
namespace {

bool Meets(const NodeRequirement& requirement, const Node& node) {
  const std::optional<std::string_view> value =
      requirement.key == "metadata.name" ? node.meta.name : node.meta.labels.Find(requirement.key);
  if (requirement.op == "Exists") return value.has_value();
  if (requirement.op == "DoesNotExist") return !value;
  if (requirement.op == "In") return value && Has(requirement.values, *value);
  if (requirement.op == "NotIn") return !value || !Has(requirement.values, *value);
  const std::optional<int64_t> number = ParseInteger(value.value_or(""));
  const std::optional<int64_t> bound =
      requirement.values.size() == 1 ? ParseInteger(requirement.values[0]) : std::nullopt;
  if (!number || !bound) return false;
  return (requirement.op == "Gt" && *number > *bound) || (requirement.op == "Lt" && *number < *bound);
}

bool Tolerates(const Toleration& toleration, const Taint& taint) {
  return (toleration.effect.empty() || toleration.effect == taint.effect) &&
         (toleration.key.empty() || toleration.key == taint.key) &&
         (toleration.any_value || toleration.value == taint.value);
}

}  // namespace

bool SelectsNode(const NodeConstraints& constraints, const Node& node) {
  for (const auto& [key, value] : constraints.selector.Entries()) {
    if (node.meta.labels.Find(key) != value) return false;
  }
  const auto term_holds = [&](const std::vector<NodeRequirement>& term) {
    return !term.empty() &&
           std::ranges::all_of(term, [&](const NodeRequirement& each) { return Meets(each, node); });
  };
  return constraints.affinity.empty() || std::ranges::any_of(constraints.affinity, term_holds);
}

bool ToleratesNode(const NodeConstraints& constraints, const Node& node) {
  return std::ranges::all_of(node.taints, [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" || taint.key.starts_with("node.kubernetes.io/") ||
           std::ranges::any_of(constraints.tolerations,
                               [&](const Toleration& each) { return Tolerates(each, taint); });
  });
}

}  // namespace gpuplan
