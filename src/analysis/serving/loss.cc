#include "analysis/serving/loss.h"

#include <set>

#include "analysis/serving/trials.h"
#include "base/text.h"
#include "sched/placement/node_kinds.h"

namespace gpuplan::serving {
namespace {

constexpr const char* kZoneKey = "topology.kubernetes.io/zone";

std::string_view NameAs(Loss::Kind kind, const Site& site, const Node& node) {
  if (kind == Loss::Kind::kZone) {
    return node.meta.labels.FirstOf({kZoneKey, "failure-domain.beta.kubernetes.io/zone"});
  }
  return kind == Loss::Kind::kNode ? node.meta.name : site.Name();
}

// An autoscaler replaces a lost node, so it no longer counts against its pool's limits.
void LoseNode(Node& node, Site& site) {
  if (Has(site.lost_nodes, node.meta.name)) return;
  site.lost_nodes.push_back(node.meta.name);
  node.cordoned = true;
  for (NodePool& pool : site.setup.node_pools) {
    if (!IsMember(node.meta, pool)) continue;
    for (auto& [name, limit] : pool.limits) limit += name == "nodes" ? 1 : Amount(node.capacity, name);
  }
}

// It cannot do so in a lost zone. A configured pool stays in the zones that it has nodes in.
void CloseZone(const std::string& zone, Site& site) {
  site.loses_zone = true;
  for (NodePool& pool : site.setup.node_pools) {
    std::set<std::string> left;
    bool has_lost = false;
    for (const Node& node : site.setup.nodes) {
      if (!IsMember(node.meta, pool)) continue;
      const std::string_view its = NameAs(Loss::Kind::kZone, site, node);
      has_lost |= its == zone;
      if (!Has(site.lost_nodes, node.meta.name)) left.emplace(its);
    }
    pool.requirements.push_back({kZoneKey, "NotIn", {zone}});
    if (!pool.is_configured || !has_lost) continue;
    pool.requirements.push_back({kZoneKey, "In", {left.begin(), left.end()}});
    pool.grows &= !left.empty();
  }
}

Status Lose(const Loss& loss, World& world) {
  std::set<std::string> names;
  for (Site& site : world.sites) {
    bool is_hit = false;
    for (Node& node : site.setup.nodes) {
      if (*names.emplace(NameAs(loss.kind, site, node)).first != loss.name) continue;
      is_hit = true;
      if (loss.kind != Loss::Kind::kCluster) LoseNode(node, site);
    }
    site.is_lost |= is_hit && loss.kind == Loss::Kind::kCluster;
    if (is_hit && loss.kind == Loss::Kind::kZone) CloseZone(loss.name, site);
  }
  if (names.contains(loss.name)) return Ok();
  names.erase("");
  return BadInput(
      fmt::format("there is no {} \"{}\" whose workloads are known", NameOf(loss.kind), Excerpt(loss.name)),
      names.empty() ? fmt::format("No node has the label {}.", kZoneKey)
                    : Suggest(loss.name, {names.begin(), names.end()}));
}

// A service that could take the traffic of one that is lost, and how many of that one's replicas' worth.
struct Heir {
  size_t service = 0;
  double weight = 0;
  double room = 0;
};

std::vector<Heir> HeirsOf(size_t lost, const World& world, Trials& trials) {
  constexpr double kUnbounded = 1e6;
  // Where none has room, they still share it.
  constexpr double kLeastRoom = 1e-6;
  std::vector<Heir> heirs;
  for (size_t id = 0; id < world.services.size(); ++id) {
    const Service& service = world.services[id];
    const std::optional<double> weight = WeightOfRoute(world.services[lost], service);
    if (!weight || world.sites[service.site].is_lost) continue;
    const std::optional<Break>& breaks = trials.Base(service.site).Of(id).breaks;
    const double most = breaks ? static_cast<double>(breaks->replicas - service.broken) : kUnbounded;
    heirs.push_back(
        {id, *weight, std::max(kLeastRoom, (most - world.demands[id].LoadAt(world.goal)) / *weight)});
  }
  return heirs;
}

void MoveTrafficOfLostSites(World& world, std::vector<Note>& notes) {
  Trials trials(world);
  std::vector<Demand> demands = world.demands;
  for (size_t id = 0; id < world.services.size(); ++id) {
    Service& service = world.services[id];
    const Site& site = world.sites[service.site];
    if (!site.is_lost) continue;
    const std::vector<Heir> heirs = HeirsOf(id, world, trials);
    // Only what is left with nowhere to go is reported.
    service.is_chosen &= heirs.empty() && (demands[id].base > 0 || (service.Serves() && !service.sizing));
    if (heirs.empty()) continue;
    double room = 0;
    for (const Heir& heir : heirs) room += heir.room;
    std::vector<std::string> shares;
    for (const Heir& heir : heirs) {
      demands[heir.service].Receive(world.demands[id], heir.room / room, heir.weight);
      shares.push_back(fmt::format("{} ({:.0f}%)", world.sites[world.services[heir.service].site].Name(),
                                   100 * heir.room / room));
    }
    demands[id] = {};
    notes.push_back({Note::Kind::kAssumption,
                     site.Name(),
                     {"note.traffic-moves", {{"workload", service.Text()}, {"names", Join(shares, ", ")}}}});
  }
  world.demands = std::move(demands);
}

}  // namespace

Status ApplyLosses(const std::vector<Loss>& losses, World& world, std::vector<Note>& notes) {
  for (const Loss& loss : losses) {
    RETURN_IF_ERROR(Lose(loss, world));
  }
  MoveTrafficOfLostSites(world, notes);
  return Ok();
}

}  // namespace gpuplan::serving
