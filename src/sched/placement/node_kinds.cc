#include "sched/placement/node_kinds.h"

#include <set>

#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"
#include "model/instance_types.h"

namespace gpuplan {
namespace {

constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";
constexpr std::string_view kAwsPrefix = "karpenter.k8s.aws/instance-";

bool ComesWithInstanceType(std::string_view key) {
  return key == kInstanceTypeLabel || key == "kubernetes.io/arch" || key == "kubernetes.io/os" ||
         key.starts_with(kAwsPrefix) || key.starts_with("eks.amazonaws.com/instance-") ||
         key.starts_with("karpenter.azure.com/sku-");
}

// Karpenter launches nothing for a label that neither it nor the pool defines, such as one that GPU Feature
// Discovery adds later.
bool IsChosenAtLaunch(std::string_view key, const NodePool& pool) {
  const bool is_required =
      std::ranges::find(pool.requirements, key, &Requirement::key) != pool.requirements.end();
  return key == kZoneLabel || key == "topology.kubernetes.io/region" || key == "karpenter.sh/capacity-type" ||
         is_required;
}

bool AllMeet(const std::vector<Requirement>& requirements, std::string_view key,
             std::optional<std::string_view> value) {
  return std::ranges::all_of(requirements,
                             [&](const Requirement& each) { return each.key != key || Meets(each, value); });
}

bool AllowsInstance(const NodePool& pool, const Node& node) {
  return node.meta.labels.Find(kInstanceTypeLabel) &&
         std::ranges::all_of(pool.requirements, [&](const Requirement& each) {
           return !ComesWithInstanceType(each.key) || Meets(each, node.meta.labels.Find(each.key));
         });
}

std::vector<std::string> ValuesAllowed(const NodePool& pool, std::string_view key) {
  const auto found = std::ranges::find_if(
      pool.requirements, [&](const Requirement& each) { return each.key == key && each.op == "In"; });
  return found != pool.requirements.end() ? found->values : std::vector<std::string>();
}

// At AWS, GPUs are in the categories g and p.
bool RulesOutGpus(const NodePool& pool) {
  const auto is_plain = [](const std::string& name) {
    return !name.empty() && Contains("cmrtixzdh", name.substr(0, 1)) &&
           (name.size() == 1 || IsDigit(name[1]));
  };
  return std::ranges::any_of(std::array{fmt::format("{}category", kAwsPrefix),
                                        fmt::format("{}family", kAwsPrefix), std::string(kInstanceTypeLabel)},
                             [&](const std::string& key) {
                               const std::vector<std::string> values = ValuesAllowed(pool, key);
                               return !values.empty() && std::ranges::all_of(values, is_plain);
                             });
}

NodeKind KindLike(const Node& model, const NodePool& pool, const Resources* daemons) {
  Node node{.meta = {.labels = pool.labels},
            .capacity = model.capacity,
            .allocatable = model.allocatable,
            .taints = pool.taints,
            .ready = true};
  for (const auto& [key, value] : model.meta.labels.Entries()) {
    const bool carries_over = pool.is_configured || ComesWithInstanceType(key) || IsChosenAtLaunch(key, pool);
    if (carries_over && key != kHostnameLabel) node.meta.labels.Add(key, value);
  }
  if (pool.is_configured) {
    std::ranges::copy_if(model.taints, std::back_inserter(node.taints), [](const Taint& taint) {
      return !taint.key.starts_with("node.kubernetes.io/") && !Contains(taint.key, "ClusterAutoscaler");
    });
  }
  for (auto& [name, amount] : node.allocatable) {
    if (IsGpuResource(name)) {
      amount = std::max(amount, Amount(node.capacity, name));  // A new one has no fault.
    }
    if (daemons != nullptr) amount = std::max<int64_t>(0, amount - Amount(*daemons, name));
  }
  return {std::move(node)};
}

int64_t ExtendedUnits(const Node& node) {
  int64_t units = 0;
  for (const auto& [name, amount] : node.allocatable) units += IsGpuResource(name) ? amount : 0;
  return units;
}

std::vector<std::vector<Requirement>> Alternatives(const NodeConstraints& constraints) {
  std::vector<std::vector<Requirement>> terms = constraints.affinity;
  if (terms.empty()) terms.emplace_back();
  for (std::vector<Requirement>& term : terms) {
    for (const auto& [key, value] : constraints.selector.Entries()) {
      term.push_back({std::string(key), "In", {std::string(value)}});
    }
  }
  return terms;
}

// The values of a label that suit both the pool and the pod, the node's own first.
std::vector<std::string> ValuesFor(const std::string& key, const std::vector<Requirement>& both,
                                   const Labels& own) {
  std::vector<std::string> values;
  if (const auto value = own.Find(key)) values.emplace_back(*value);
  for (const Requirement& each : both) {
    if (each.key == key && each.op == "In") Append(values, each.values);
  }
  std::erase_if(values, [&](const std::string& value) { return !AllMeet(both, key, value); });
  return values;
}

std::string TypeOfNode(const Node& node) {
  const std::string_view type = node.meta.labels[kInstanceTypeLabel];
  return type.empty() ? fmt::format("{} {}", Amount(node.capacity, "cpu"), ExtendedUnits(node))
                      : std::string(type);
}

bool IsMemberOfAllowedType(const Node& node, const NodePool& pool) {
  return IsMember(node.meta, pool) &&
         (!node.meta.labels.Find(kInstanceTypeLabel) || AllowsInstance(pool, node));
}

}  // namespace

bool IsMember(const Metadata& node, const NodePool& pool) { return HasLabels(node.labels, pool.members); }

bool IsArriving(const NodeClaim& claim, const Objects& objects) {
  if (claim.leaving) return false;
  const Node* node = FindObject(objects.nodes, "", claim.node);
  return node == nullptr ||
         (!claim.initialized &&
          (node->ready == false || ExtendedUnits(*node) < ExtendedUnits({.allocatable = claim.allocatable})));
}

std::set<std::string> NodesStarting(const Objects& objects) {
  std::set<std::string> names;
  for (const NodeClaim& claim : objects.node_claims) {
    if (IsArriving(claim, objects)) names.insert(claim.node);
  }
  return names;
}

NodeKinds KindsOf(const NodePool& pool, const Objects& objects, const NameMap<Resources>& daemons) {
  if (!pool.node_allocatable.empty()) {
    return {
        {KindLike({.capacity = pool.node_allocatable, .allocatable = pool.node_allocatable}, pool, nullptr)}};
  }
  NodeKinds kinds;
  std::set<std::string> types;
  const auto add = [&](const Node& model, bool is_estimate) {
    if (model.allocatable.empty() || !types.insert(TypeOfNode(model)).second) return;
    kinds.known.push_back(KindLike(model, pool, FindOrNull(daemons, model.meta.name)));
    kinds.known.back().is_estimate = is_estimate;
  };
  const std::set<std::string> starting = NodesStarting(objects);
  const auto is_up = [&](const Node& node) {
    return node.ready != false && !starting.contains(node.meta.name);
  };
  for (const Node& node : objects.nodes) {
    if (is_up(node) && IsMemberOfAllowedType(node, pool)) add(node, false);
  }
  if (pool.is_configured) {
    kinds.has_others = kinds.others_have_gpus = kinds.known.empty();
    return kinds;
  }
  for (const NodeClaim& claim : objects.node_claims) {
    if (IsMember(claim.meta, pool)) add({claim.meta, claim.capacity, claim.allocatable}, false);
  }
  for (const Node& node : objects.nodes) {
    if (is_up(node) && AllowsInstance(pool, node)) add(node, false);
  }
  const std::vector<std::string> named = ValuesAllowed(pool, kInstanceTypeLabel);
  const bool is_aws = std::ranges::any_of(
      pool.requirements, [](const Requirement& each) { return each.key.starts_with(kAwsPrefix); });
  for (const Node& node : AwsGpuInstances()) {
    if ((is_aws || !named.empty()) && AllowsInstance(pool, node)) add(node, true);
  }
  kinds.has_others = named.empty() || std::ranges::any_of(named, [&](const std::string& type) {
                       return !types.contains(type);
                     });
  kinds.others_have_gpus = kinds.has_others && !RulesOutGpus(pool);
  std::ranges::stable_sort(kinds.known, {}, [](const NodeKind& kind) {
    return std::pair(ExtendedUnits(kind.node), Amount(kind.node.allocatable, "cpu"));
  });
  return kinds;
}

std::vector<Node> LabelledFor(const NodeConstraints& constraints, const Node& node, const NodePool& pool) {
  std::vector<Node> nodes;
  for (std::vector<Requirement> both : Alternatives(constraints)) {
    Append(both, pool.requirements);
    Node labelled = node;
    Labels& labels = labelled.meta.labels;
    bool is_possible = true;
    for (const Requirement& each : both) {
      if (pool.is_configured || ComesWithInstanceType(each.key) || !IsChosenAtLaunch(each.key, pool) ||
          pool.labels.Find(each.key)) {
        continue;
      }
      const std::vector<std::string> values = ValuesFor(each.key, both, labels);
      if (!values.empty()) labels = WithLabel(labels, each.key, values.front());
      is_possible &= !values.empty() || each.op != "In";
    }
    if (!is_possible) continue;
    nodes.push_back(labelled);
    // A pod that spreads over zones may need one of the others.
    for (const std::string& zone :
         ValuesFor(std::string(kZoneLabel), pool.is_configured ? pool.requirements : both, {})) {
      if (zone == nodes.back().meta.labels[kZoneLabel]) continue;
      nodes.push_back(labelled);
      nodes.back().meta.labels = WithLabel(labels, kZoneLabel, zone);
    }
  }
  return nodes;
}

bool MayServe(const NodePool& pool, const NodeConstraints& constraints) {
  const auto may_hold = [&](const Requirement& each) {
    if (const auto fixed = pool.labels.Find(each.key)) return Meets(each, fixed);
    if (!pool.is_configured && !ComesWithInstanceType(each.key) && !IsChosenAtLaunch(each.key, pool)) {
      return Meets(each, std::nullopt);
    }
    return each.op != "In" || std::ranges::any_of(each.values, [&](const std::string& value) {
             return AllMeet(pool.requirements, each.key, value);
           });
  };
  return FirstUntolerated(pool.taints, constraints.tolerations) == nullptr &&
         std::ranges::any_of(Alternatives(constraints),
                             [&](const auto& term) { return std::ranges::all_of(term, may_hold); });
}

}  // namespace gpuplan
