#include "fleet/node_match.h"

#include <algorithm>

#include "base/text.h"

namespace gpuplan {

bool Meets(const Requirement& requirement, std::optional<std::string_view> value) {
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

bool Selects(const LabelSelector& selector, const Labels& labels) {
  return std::ranges::all_of(selector.requirements,
                             [&](const Requirement& each) { return Meets(each, labels.Find(each.key)); });
}

bool HasLabels(const Labels& labels, const Labels& wanted) {
  return std::ranges::all_of(
      wanted.Entries(), [&](const Labels::Entry& each) { return labels.Find(each.first) == each.second; });
}

bool SelectsNamespace(const std::optional<LabelSelector>& selector, const Objects& objects,
                      std::string_view ns) {
  if (!selector || selector->requirements.empty()) return selector.has_value();
  const Namespace* known = FindObject(objects.namespaces, "", ns);
  Labels labels = known != nullptr ? known->meta.labels : Labels();
  labels.Add("kubernetes.io/metadata.name", ns);
  return Selects(*selector, labels);
}

bool TermHolds(const std::vector<Requirement>& term, const Node& node) {
  return !term.empty() && std::ranges::all_of(term, [&](const Requirement& each) {
    return Meets(each, each.key == "metadata.name" ? node.meta.name : node.meta.labels.Find(each.key));
  });
}

bool SelectsNode(const NodeConstraints& constraints, const Node& node) {
  const auto holds = [&](const std::vector<Requirement>& term) { return TermHolds(term, node); };
  return HasLabels(node.meta.labels, constraints.selector) &&
         (constraints.affinity.empty() || std::ranges::any_of(constraints.affinity, holds));
}

bool IsTolerated(const Taint& taint, const std::vector<Toleration>& tolerations) {
  return std::ranges::any_of(tolerations, [&](const Toleration& each) {
    return (each.effect.empty() || each.effect == taint.effect) &&
           (each.key.empty() || each.key == taint.key) && (each.any_value || each.value == taint.value);
  });
}

const Taint* FirstUntolerated(const std::vector<Taint>& taints, const std::vector<Toleration>& tolerations) {
  const auto found = std::ranges::find_if(taints, [&](const Taint& taint) {
    return taint.effect != "PreferNoSchedule" && !IsTolerated(taint, tolerations);
  });
  return found != taints.end() ? &*found : nullptr;
}

bool ToleratesNode(const NodeConstraints& constraints, const Node& node) {
  return std::ranges::all_of(node.taints, [&](const Taint& taint) {
    return taint.effect == "PreferNoSchedule" || taint.key.starts_with("node.kubernetes.io/") ||
           IsTolerated(taint, constraints.tolerations);
  });
}

}  // namespace gpuplan
