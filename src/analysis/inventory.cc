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
  for (const Device* device : gpu.Devices()) {
    if (device->state != State::kRunning || device->held != Held::kNo) continue;
    return Finding{.rule = NodeHasQuietGuess(cluster, gpu, *device) ? "holder-uncertain" : "unheld-activity",
                   .severity = Severity::kWatch,
                   .subject = SubjectOf(cluster, gpu),
                   .arguments = {{"node", gpu.node},
                                 {"utilization", Ratio{device->utilization.value_or(0)}},
                                 {"metric", device->utilization_metric}}};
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

Inventory TakeInventory(const Inputs& inputs, const std::vector<Cluster>& clusters, const GpuFilter& filter) {
  Inventory inventory;
  for (const Cluster& cluster : clusters) {
    Inventory::Part part{.cluster = &cluster};
    for (const Gpu& gpu : cluster.gpus) {
      if (!filter.Passes(gpu)) continue;
      if (part.gpus.empty() || part.gpus.back()->node != gpu.node) ++part.summary.nodes;
      part.gpus.push_back(&gpu);
      part.summary.Add(gpu);
      inventory.summary.Add(gpu);

      if (auto finding = UnheldActivityFinding(cluster, gpu)) {
        inventory.findings.push_back(*std::move(finding));
      }
    }
    Health health =
        CheckHealth(cluster, part.gpus, inputs.clusters[inventory.clusters.size()].past, inputs.clock);
    Append(inventory.findings, std::move(health.findings));
    Append(inventory.incidents, std::move(health.incidents));
    inventory.summary.nodes += part.summary.nodes;
    Append(inventory.pools, CountPools(cluster, part.gpus));
    NoteUnknownStates(part, inventory.notes);
    inventory.clusters.push_back(std::move(part));
  }
  std::ranges::stable_sort(inventory.findings, std::greater(), &Finding::severity);
  return inventory;
}

}  // namespace gpuplan
