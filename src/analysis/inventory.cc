#include "analysis/inventory.h"

#include <algorithm>

#include "base/collections.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

// Holders that no input ties to a device are placed in order, so a busy device may be one of theirs.
bool NodeHasQuietGuess(const Cluster& cluster, const Gpu& gpu, const Device& busy) {
  const auto is_quiet_guess = [&](const Device* device) {
    return device->resource == busy.resource && std::ranges::any_of(device->holders, &Holder::inferred) &&
           (device->state != State::kRunning || device->holders.size() > 1);
  };
  const auto node = std::ranges::equal_range(cluster.gpus, gpu.node, NaturalLess, &Gpu::node);
  return std::ranges::any_of(
      node, [&](const Gpu& other) { return std::ranges::any_of(other.Devices(), is_quiet_guess); });
}

std::optional<Finding> UnheldActivityFinding(const Cluster& cluster, const Gpu& gpu) {
  if (!gpu.mig && gpu.held != Held::kNo) return std::nullopt;
  for (const Device* device : gpu.Devices()) {
    if (device->state != State::kRunning || device->held != Held::kNo) continue;
    return Finding{.rule = NodeHasQuietGuess(cluster, gpu, *device) ? "holder-uncertain" : "unheld-activity",
                   .severity = Severity::kWatch,
                   .subject = SubjectOf(cluster, gpu),
                   .arguments = {{"node", gpu.node},
                                 {"utilization", Ratio{device->utilization.value_or(0)}},
                                 {"metric", device->utilization_metric}},
                   .about = {cluster.name, gpu.node}};
  }
  return std::nullopt;
}

void NoteUnknownStates(const Inventory::Part& part, std::vector<Note>& all_notes) {
  const auto unmeasured = std::ranges::count_if(
      part.gpus, [](const Gpu* gpu) { return gpu->state == State::kUnknown && gpu->held == Held::kYes; });
  Notes notes(part.cluster->name);
  if (unmeasured > 0) notes.Gap("note.held-unmeasured", {{"count", unmeasured}});
  if (part.summary.held_unknown > 0) {
    notes.Gap(part.cluster->holdings_listed ? "note.not-offered" : "note.held-unknown",
              {{"count", part.summary.held_unknown}});
  }
  Append(all_notes, notes.Take());
}

std::vector<const Gpu*> SelectGpus(const Cluster& cluster, const std::vector<bool>& found,
                                   const InventoryRequest& request) {
  // Matching a model is slow, and neighbours have the same one.
  GpuFilter but_models = request.filter;
  but_models.models.clear();
  std::optional<std::pair<std::string_view, bool>> last_model;
  std::vector<const Gpu*> gpus;
  for (size_t i = 0; i < cluster.gpus.size(); ++i) {
    const Gpu& gpu = cluster.gpus[i];
    const auto is_it = [&](const std::string& id) { return HasId(cluster, gpu, id); };
    if (!found[i] || !but_models.Passes(gpu) ||
        (!request.ids.empty() && std::ranges::none_of(request.ids, is_it))) {
      continue;
    }
    if (!last_model || last_model->first != gpu.model) {
      last_model = {gpu.model, request.filter.PassesModel(gpu.model)};
    }
    if (last_model->second) gpus.push_back(&gpu);
  }
  return gpus;
}

}  // namespace

void InventorySummary::Add(const Gpu& gpu) {
  ++gpus;
  ++states[gpu.state];
  slices += std::ssize(gpu.slices);
  if (gpu.held == Held::kYes) ++held;
  if (gpu.held == Held::kUnknown) ++held_unknown;
}

std::optional<double> InventorySummary::AllocatedRatio() const {
  return held_unknown > 0 ? std::nullopt : ShareOf(held, gpus);
}

Inventory TakeInventory(const std::vector<ClusterView>& clusters, const FleetHealth& health,
                        const SearchIndex* index, const InventoryRequest& request) {
  Inventory inventory;
  for (size_t at = 0; at < clusters.size(); ++at) {
    const Cluster& cluster = clusters[at].cluster;
    const std::vector<bool> found =
        index != nullptr ? index->Find(at, request.search) : std::vector<bool>(cluster.gpus.size(), true);
    Inventory::Part part{&cluster, SelectGpus(cluster, found, request)};
    const Gpu* last = nullptr;
    for (const Gpu* gpu : part.gpus) {
      if (last == nullptr || last->node != gpu->node) ++part.summary.nodes;
      last = gpu;
      part.summary.Add(*gpu);
      inventory.summary.Add(*gpu);
      inventory.gpus.push_back({&cluster, gpu});
      if (auto finding = UnheldActivityFinding(cluster, *gpu)) {
        inventory.findings.push_back(*std::move(finding));
      }
    }
    Health own = health.clusters[at].Of(part.gpus);
    Append(inventory.findings, std::move(own.findings));
    Append(inventory.incidents, std::move(own.incidents));
    inventory.summary.nodes += part.summary.nodes;
    Append(inventory.pools, CountPools(cluster, part.gpus));
    NoteUnknownStates(part, inventory.notes);
    inventory.clusters.push_back(std::move(part));
  }
  std::ranges::stable_sort(inventory.findings, std::greater(), &Finding::severity);
  if (request.order) SortGpus(*request.order, inventory.gpus);
  return inventory;
}

}  // namespace gpuplan
