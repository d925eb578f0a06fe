#include "sched/kueue/board.h"

namespace gpuplan::kueue {
namespace {

std::optional<Message> WhyInactive(const Queue& queue, const Objects& objects) {
  const std::string& name = queue.spec.meta.name;
  if (queue.spec.stop != Stop::kNone) return Message{"why.queue-stopped", {{"queue", name}}};
  if (queue.node->tree->has_cycle) return Message{"why.cohort-cycle", {{"queue", name}}};
  for (const ResourceGroup& group : queue.spec.groups) {
    for (const FlavorQuotas& offer : group.flavors) {
      const Flavor* flavor = FindObject(objects.flavors, "", offer.flavor);
      if (flavor == nullptr) return Message{"why.flavor-missing", {{"queue", name}, {"name", offer.flavor}}};
      if (!flavor->topology.empty() && FindObject(objects.topologies, "", flavor->topology) == nullptr) {
        return Message{"why.topology-missing", {{"queue", name}, {"name", flavor->topology}}};
      }
    }
  }
  return std::nullopt;
}

void NumberGroups(Queue& queue, Board& board) {
  queue.groups.clear();
  queue.only_topologies = true;
  for (const ResourceGroup& spec : queue.spec.groups) {
    Queue::Group& group = queue.groups.emplace_back();
    for (const std::string& name : spec.covered) group.resources.push_back(board.resources.IdOf(name));
    for (const FlavorQuotas& quotas : spec.flavors) {
      Queue::Offer& offer = group.offers.emplace_back(Queue::Offer{board.flavor_names.IdOf(quotas.flavor)});
      for (const Id resource : group.resources) {
        offer.slots.push_back(queue.node->tree->SlotOf({offer.flavor, resource}));
      }
      queue.only_topologies &= board.flavors[offer.flavor].fabric.has_value();
    }
  }
}

void LayFlavors(const Objects& objects, const ForeignUse& foreign, Board& board) {
  for (const Flavor& flavor : objects.flavors) board.flavor_names.IdOf(flavor.meta.name);
  board.flavors.clear();
  board.flavors.resize(board.flavor_names.Size());
  board.sites.ClearCapacity();
  std::set<Id> stocked;
  for (const Flavor& flavor : objects.flavors) {
    FlavorState& state = board.flavors[board.flavor_names.IdOf(flavor.meta.name)];
    state.spec = flavor;
    const Topology* topology = FindObject(objects.topologies, "", flavor.topology);
    if (topology != nullptr && !topology->levels.empty()) {
      state.fabric.emplace(flavor, *topology, objects.nodes, foreign, board.resources, board.sites, stocked);
    }
  }
}

}  // namespace

std::optional<size_t> Queue::GroupOf(Id resource) const {
  for (size_t i = 0; i < groups.size(); ++i) {
    if (Has(groups[i].resources, resource)) return i;
  }
  return std::nullopt;
}

void Board::Lay(const Objects& objects, const ForeignUse& foreign) {
  config = objects.kueue_configs.empty() ? Config() : objects.kueue_configs.back();
  if (config.share_rules.empty()) config.share_rules = AllOf<ShareRule>();
  forest = std::make_unique<QuotaForest>(objects.cluster_queues, objects.cohorts, flavor_names, resources);
  LayFlavors(objects, foreign, *this);
  for (auto& [name, queue] : queues) {
    queue.node = nullptr;
    queue.inactive = {"why.no-cluster-queue", {{"queue", name}}};
  }
  for (size_t i = 0; i < objects.cluster_queues.size(); ++i) {
    Queue& queue = queues[objects.cluster_queues[i].meta.name];
    queue.spec = objects.cluster_queues[i];
    queue.node = &forest->NodeOfQueue(i);
    queue.node->queue = &queue;
    queue.inactive = WhyInactive(queue, objects);
    NumberGroups(queue, *this);
  }
  active.clear();
  for (auto& [name, queue] : queues) {
    if (!queue.inactive) active.push_back(&queue);
  }
}

void Board::Count(const Entry& entry, const Holding& holding, int64_t sign) {
  if (QuotaNode* node = entry.queue->node) sign > 0 ? node->Add(holding.usage) : node->Remove(holding.usage);
  for (size_t i = 0; i < holding.sets.size(); ++i) {
    sites.Add(Sites::Layer::kUsed, holding.sets[i].seats, entry.shape->sets[i].room, sign);
  }
}

std::optional<Board::Unplaced> Board::Place(const Shape& shape, Holding& holding, bool emptied) {
  std::optional<Unplaced> unplaced;
  for (size_t i = 0; i < holding.sets.size(); ++i) {
    SetHolding& set = holding.sets[i];
    set.seats.clear();
    if (!set.placed_in || unplaced) continue;
    const SetShape& pods = shape.sets[i];
    Fabric::Placement placement =
        flavors[*set.placed_in].fabric->Place({pods.pods, pods.room, set.count, emptied}, sites);
    if (placement.fitting < set.count) unplaced = {i, placement.fitting};
    set.seats = std::move(placement.seats);
    sites.Add(Sites::Layer::kTentative, set.seats, pods.room, 1);
  }
  for (size_t i = 0; i < holding.sets.size(); ++i) {
    sites.Add(Sites::Layer::kTentative, holding.sets[i].seats, shape.sets[i].room, -1);
    if (unplaced) holding.sets[i].seats.clear();
  }
  return unplaced;
}

}  // namespace gpuplan::kueue
