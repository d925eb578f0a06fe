#include "analysis/serving/move.h"

#include "analysis/simulate/edit.h"
#include "analysis/simulate/quota_figures.h"
#include "base/numbers.h"

namespace gpuplan::serving {
namespace {

void ApplyToDemands(const Move& move, const World& world, std::vector<Demand>& demands) {
  for (const Move::Resize& resize : move.resizes) {
    Demand& demand = demands[resize.service];
    if (move.kind != Move::Kind::kMinReplicas) demand.most = std::max(demand.most, resize.to);
    if (move.kind != Move::Kind::kMaxReplicas) {
      demand.least = std::clamp(resize.to, demand.least, demand.most);
    }
  }
  for (const Move::Idler& idler : move.idlers) demands[idler.service] = {};
  for (const Move::Cap& cap : move.caps) demands[cap.service].cap = cap.load;
  if (move.kind != Move::Kind::kRoute) return;
  const double share = static_cast<double>(move.count) / 100;
  const Demand& source = world.demands[move.from];
  demands[move.to].Receive(source, share,
                           WeightOfRoute(world.services[move.from], world.services[move.to]).value_or(1));
  demands[move.from].Receive(source, -share, 1);
}

// More replicas on the same shared GPUs bring no more compute.
double SharedCeiling(const Service& service, const Moves& moves, const World& world) {
  const SharedPool* pool = FindOrNull(world.sites[service.site].shared_pools, service.pool);
  if (pool == nullptr || pool->busy <= 0 || service.pace <= 0 || !service.sizing) return kNever;
  double nodes = pool->nodes;
  for (const Move& move : moves) {
    if (move.AddsNodes() && move.site == service.site && move.pool == service.pool) {
      nodes += static_cast<double>(move.count);
    }
  }
  const double full = world.settings.thresholds.utilization_limit * pool->devices * nodes / pool->nodes;
  return (full / pool->busy - 1) / service.pace;
}

void Recut(const Move::Recut& recut, Objects& setup) {
  const auto node = std::ranges::find(setup.nodes, recut.gpu->node,
                                      [](const Node& each) -> const std::string& { return each.meta.name; });
  if (node == setup.nodes.end()) return;
  for (Resources* resources : {&node->capacity, &node->allocatable}) {
    for (const Device* device : recut.gpu->Devices()) --(*resources)[device->resource];
    (*resources)[recut.resource] += recut.devices;
  }
}

void RaisePoolLimit(const Move& move, Objects& setup) {
  const Node* like = FindObject(setup.nodes, "", move.like);
  for (NodePool& pool : setup.node_pools) {
    if (pool.meta.name != move.node_pool || like == nullptr) continue;
    for (auto& [name, limit] : pool.limits) {
      limit += name == "nodes" ? move.count : Times(Amount(like->capacity, name), move.count);
    }
  }
}

}  // namespace

std::string Move::Signature() const {
  std::string text = fmt::format("{} {} {} {} {} {} {}", NameOf(kind), site, pool, from, to, count, like);
  for (const Resize& each : resizes) text += fmt::format(" {}={}", each.service, each.to);
  for (const QuotaRise& each : quotas) {
    text += fmt::format(" {}={}", each.figure.Address(), each.figure.amount);
  }
  for (const Idler& each : idlers) text += fmt::format(" {}", each.service);
  for (const struct Recut& each : recuts) {
    text += fmt::format(" {}/{}", each.gpu->node, each.gpu->index.value_or(0));
  }
  for (const Cap& each : caps) text += fmt::format(" {}={}", each.service, each.load);
  return text + "\n";
}

std::vector<Demand> DemandsAfter(const Moves& moves, const World& world) {
  std::vector<Demand> demands = world.demands;
  for (const Move& move : moves) ApplyToDemands(move, world, demands);
  for (size_t id = 0; id < demands.size(); ++id) {
    if (demands[id].cap == kNever) demands[id].ceiling = SharedCeiling(world.services[id], moves, world);
  }
  return demands;
}

Objects SetupAfter(const Moves& moves, size_t site, const World& world) {
  Objects setup = world.sites[site].setup;
  Change change;
  size_t nodes = setup.nodes.size();
  for (const Move& move : moves) {
    if (move.site != site) continue;
    for (const Move::QuotaRise& rise : move.quotas) SetQuotaFigure(rise.figure, setup);
    if (move.kind == Move::Kind::kPoolLimit) RaisePoolLimit(move, setup);
    if (move.kind != Move::Kind::kAddNodes) continue;
    nodes += static_cast<size_t>(move.count);
    if (nodes <= limits::kTwinNodes) change.additions.push_back({move.like, move.count});
  }
  if (!change.additions.empty()) {
    // It cannot fail: each model node is there, and the count is within the limit.
    setup = Edit(std::move(setup), change, world.sites[site].Live()).value_or(Edited()).setup;
  }
  // After the additions, which are like their model as it is today.
  for (const Move& move : moves) {
    for (const Move::Recut& recut : move.site == site ? move.recuts : std::vector<Move::Recut>()) {
      Recut(recut, setup);
    }
  }
  return setup;
}

}  // namespace gpuplan::serving
