// Quotas against what the nodes can supply.

#include <set>

#include "analysis/quota/review.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

using NodeLabelSets = std::vector<Labels>;  // A node belongs if it has any one in full.

bool Belongs(const Node& node, const NodeLabelSets& sets) {
  return std::ranges::any_of(sets, [&](const Labels& labels) { return HasLabels(node.meta.labels, labels); });
}

std::optional<int64_t> StillToCome(const Growth::Pool& pool, const NodeLabelSets& sets,
                                   const std::string& resource) {
  if (!pool.spec.grows) return 0;
  int64_t most = 0;
  for (const Labels& labels : sets) {
    const NodeConstraints any_taint{.selector = labels, .tolerations = {{.any_value = true}}};
    if (!MayServe(pool.spec, any_taint)) continue;
    if (pool.kinds.others_have_gpus) {
      const int64_t* limit = FindOrNull(pool.spec.limits, resource);
      if (limit == nullptr) return std::nullopt;
      most = std::max(most, *limit - Amount(pool.used, resource));
    }
    for (const NodeKind& kind : pool.kinds.known) {
      const int64_t each = Amount(kind.node.capacity, resource);
      const auto is_of_flavor = [&](const Node& node) { return Belongs(node, {labels}); };
      if (each == 0 || std::ranges::none_of(LabelledFor(any_taint, kind.node, pool.spec), is_of_flavor)) {
        continue;
      }
      const std::optional<int64_t> nodes = NodesLeft(pool, kind.node.capacity);
      if (!nodes) return std::nullopt;
      most = std::max(most, Times(each, *nodes));
    }
  }
  return most;
}

// Nodes that are down count, since quotas are set for the long run.
Supply SupplyOf(const NodeLabelSets& sets, const std::string& resource, const Twin& twin) {
  if (!twin.KnowsNodes()) return {};
  const auto sum_of = [&](const std::vector<Node>& nodes) {
    int64_t sum = 0;
    for (const Node& node : nodes) {
      if (Belongs(node, sets)) {
        sum += std::max(Amount(node.capacity, resource), Amount(node.allocatable, resource));
      }
    }
    return std::min(sum, limits::kResourceAmount);
  };
  Supply supply{sum_of(twin.Setup().nodes)};
  supply.at_limit = *supply.now + sum_of(twin.Nodes().growth.Arriving());
  for (const Growth::Pool& pool : twin.Nodes().growth.Pools()) {
    const std::optional<int64_t> more = StillToCome(pool, sets, resource);
    supply.has_no_limit |= !more && pool.spec.limits.empty();
    supply.at_limit = more && supply.at_limit ? std::optional(*supply.at_limit + *more) : std::nullopt;
  }
  return supply;
}

// Quotas that draw on the same nodes.
struct Promise {
  std::vector<std::string> names;
  NodeLabelSets nodes;
  int64_t nominal = 0;
  bool is_volcanos = false;
};

Arguments SupplyArguments(const Promise& promise, const std::string& resource, const Supply& supply) {
  const bool grows = supply.at_limit != supply.now;
  return {{"names", JoinSome(promise.names)},
          {"resource", resource},
          {"nominal", promise.nominal},
          {"now", supply.now.value_or(0)},
          {"most", supply.at_limit.value_or(0)},
          {"supply", Term{grows && supply.at_limit ? "supply.growing" : "supply.fixed"}}};
}

// Returns whether it is above.
bool CheckAbove(const Promise& promise, const std::string& resource, Review& review) {
  const Supply supply = SupplyOf(promise.nodes, resource, review.twin);
  if (!supply.at_limit || promise.nominal <= *supply.at_limit) return false;
  Arguments arguments = SupplyArguments(promise, resource, supply);
  arguments.emplace_back("until",
                         Term{promise.is_volcanos ? "over-promised.volcano" : "over-promised.kueue"});
  review.Find("quota-above-supply", Severity::kRisk, promise.is_volcanos ? "" : Join(promise.names, "+"),
              std::move(arguments));
  return true;
}

void CheckBelow(const Promise& promise, const std::string& resource, std::string_view rule,
                const std::string& name, Review& review) {
  const Supply supply = SupplyOf(promise.nodes, resource, review.twin);
  if (!supply.now || promise.nominal >= supply.at_limit.value_or(*supply.now)) return;
  // A pool that is never let grow costs nothing.
  review.Find(rule, promise.nominal < *supply.now ? Severity::kWatch : Severity::kNormal, name,
              SupplyArguments(promise, resource, supply));
}

std::vector<Promise> JoinOverlapping(const std::vector<Promise>& flavors, const std::string& resource,
                                     const Objects& setup) {
  std::vector<Promise> groups;
  for (Promise joined : flavors) {
    std::erase_if(groups, [&](const Promise& group) {
      const bool overlaps = std::ranges::any_of(setup.nodes, [&](const Node& node) {
        return Amount(node.capacity, resource) > 0 && Belongs(node, group.nodes) &&
               Belongs(node, joined.nodes);
      });
      if (!overlaps) return false;
      joined.names.insert(joined.names.begin(), group.names.begin(), group.names.end());
      Append(joined.nodes, group.nodes);
      joined.nominal += group.nominal;
      return true;
    });
    groups.push_back(std::move(joined));
  }
  return groups;
}

void ReviewFlavors(const std::string& resource, const NameMap<int64_t>& nominals, Review& review) {
  std::vector<Promise> flavors;
  std::vector<std::string> above;
  for (const auto& [name, nominal] : nominals) {
    const kueue::Flavor* flavor = FindObject(review.scene.setup.flavors, "", name);
    if (flavor == nullptr) continue;
    const Promise& promise = flavors.emplace_back(Promise{{name}, {flavor->node_labels}, nominal});
    review.report.flavors.push_back({review.scene.view.inputs.name, name, resource, nominal,
                                     SupplyOf(promise.nodes, resource, review.twin)});
    if (CheckAbove(promise, resource, review)) above.push_back(name);
  }
  for (const Promise& group : JoinOverlapping(flavors, resource, review.scene.setup)) {
    if (std::ranges::find_first_of(group.names, above) != group.names.end() ||
        CheckAbove(group, resource, review)) {
      continue;
    }
    CheckBelow(group, resource, "quota-below-supply", Join(group.names, "+"), review);
  }
}

// A namespace is held to the lowest of its quotas. Those with scopes limit only some of its pods.
void ReviewResourceQuotas(const std::string& resource, Review& review) {
  NameMap<int64_t> limits;
  for (const ResourceQuota& quota : review.scene.setup.quotas) {
    const int64_t* hard = FindOrNull(quota.hard, "requests." + resource);
    if (hard == nullptr || !quota.scopes.empty()) continue;
    int64_t& limit = limits.try_emplace(quota.meta.ns, *hard).first->second;
    limit = std::min(limit, *hard);
  }
  Promise promise{Keys(limits), {Labels()}};
  for (const auto& [ns, limit] : limits) {
    promise.nominal = std::min(promise.nominal + limit, limits::kResourceAmount);
  }
  const Supply supply = SupplyOf(promise.nodes, resource, review.twin);
  if (supply.at_limit && promise.nominal > *supply.at_limit) {
    review.Find("quota-overcommitted", Severity::kWatch, "", SupplyArguments(promise, resource, supply));
  }
  const bool limits_all = std::ranges::all_of(review.scene.live.pods, [&](const Pod& pod) {
    return pod.finished || Amount(pod.requests, resource) == 0 || limits.contains(pod.meta.ns);
  });
  if (limits_all && !limits.empty() && review.scene.live.Listed("Pod")) {
    CheckBelow(promise, resource, "quota-below-supply", "", review);
  }
}

}  // namespace

void ReviewSupply(Review& review) {
  NameMap<NameMap<int64_t>> nominals;  // By resource, then flavor.
  std::set<std::string> limited;
  NameMap<Promise> of_volcano;
  for (const QueueRow& row : review.report.queues) {
    if (!IsGpuResource(row.resource)) continue;
    if (row.kind == "ResourceQuota") limited.insert(row.resource);
    if (row.volcano && row.depth == 0) {
      Promise& promise =
          of_volcano.try_emplace(row.resource, Promise{.nodes = {Labels()}, .is_volcanos = true})
              .first->second;
      promise.names.push_back(row.name);
      promise.nominal = std::min(promise.nominal + row.total.nominal, limits::kResourceAmount);
    }
    for (const FlavorShare& part : row.flavors) nominals[row.resource][part.flavor] += part.own;
  }
  for (const auto& [resource, flavors] : nominals) ReviewFlavors(resource, flavors, review);
  for (const auto& [resource, promise] : of_volcano) CheckAbove(promise, resource, review);
  for (const std::string& resource : limited) {
    if (!nominals.contains(resource) && !of_volcano.contains(resource))
      ReviewResourceQuotas(resource, review);
  }
}

}  // namespace gpuplan
