#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/objects.h"

// Selectors and tolerations, as Kubernetes reads them.
namespace gpuplan {

// `value` is that of the requirement's key, if there is one.
bool Meets(const Requirement& requirement, std::optional<std::string_view> value);
bool Selects(const LabelSelector& selector, const Labels& labels);
bool HasLabels(const Labels& labels, const Labels& wanted);

// A namespace that was not read has only the label that every one has.
bool SelectsNamespace(const std::optional<LabelSelector>& selector, const Objects& objects,
                      std::string_view ns);

// An empty term holds for no node.
bool TermHolds(const std::vector<Requirement>& term, const Node& node);
// The pod's nodeSelector and required node affinity.
bool SelectsNode(const NodeConstraints& constraints, const Node& node);

bool IsTolerated(const Taint& taint, const std::vector<Toleration>& tolerations);
// Of the taints that keep pods off. Null if there is none.
const Taint* FirstUntolerated(const std::vector<Taint>& taints, const std::vector<Toleration>& tolerations);

// Whether it tolerates every taint that keeps pods off the node, leaving out those that mark a passing
// condition.
bool ToleratesNode(const NodeConstraints& constraints, const Node& node);

}  // namespace gpuplan
