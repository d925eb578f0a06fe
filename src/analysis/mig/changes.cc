#include "analysis/mig/changes.h"

#include <algorithm>

#include "sched/mig/seating.h"

namespace gpuplan::mig {
namespace {

// `wanted` is what the model's tenants hold afterwards, so that spare slices are of use to them.
Drain DrainOf(const Stock& stock, const StockNode& node, const Counts& held, const Counts& wanted) {
  Drain drain{.node = node.node, .model = stock.model, .sharing = stock.sharing, .gpus = node.gpus};
  const std::vector<Layout> layouts = stock.geometry.Cut(held, node.gpus, wanted);
  Counts offered{};
  offered[kWhole] = node.gpus - std::ssize(layouts);
  for (const Layout& layout : layouts) {
    CutGpu gpu;
    gpu.slices.reserve(layout.size());
    for (const Instance instance : layout) {
      ++offered[instance.size];
      gpu.slices.emplace_back(stock.SizeName(instance.size), instance.start);
    }
    if (stock.sharing == Sharing::kTimeSlicing) {
      drain.replicas = std::ssize(layout);
    } else {
      drain.cut.push_back(std::move(gpu));
    }
  }
  for (SizeId size = 0; size <= kWhole; ++size) {
    if (offered[size] > 0) drain.offered[stock.ResourceOf(size)] = offered[size];
  }
  drain.labels = stock.LabelsOf(layouts.empty() ? kWhole : layouts.front().front().size);
  drain.is_recut = offered != node.offered;
  for (const GpuPod& holder : node.holders) {
    const Metadata& meta = holder.pod->meta;
    if (!meta.owner) drain.bare_pods.push_back(meta.ns + "/" + meta.name);
  }
  return drain;
}

Resize ResizeOf(const Stock& stock, const Candidate& candidate, SizeId from, SizeId to) {
  const Holding& first = candidate.First();
  return {.ns = first.pod.ns,
          .workload = first.workload,
          .team = first.team,
          .model = stock.model,
          .from_size = stock.SizeName(from),
          .size = stock.SizeName(to),
          .from_resource = stock.ResourceOf(from),
          .resource = stock.ResourceOf(to),
          .selector = stock.LabelsOf(to),
          .peak_memory_mib = candidate.usage->peak_memory_mib,
          .peak_activity = candidate.usage->peak_activity};
}

// `drain` is that of the node it goes to.
void AddResizedPod(const Pod* pod, std::optional<size_t> drain, Resize& resize) {
  resize.pods.push_back(pod);
  if (drain) resize.after_drain = std::min(*drain, resize.after_drain.value_or(*drain));
}

}  // namespace

void AddChanges(const Stock& stock, const Candidates& candidates, const Posed& posed, const Seats& seats,
                Changes& changes) {
  const Problem& problem = posed.problem;
  const Seating seating(problem, seats);
  Counts wanted{};
  for (const Seat& seat : seats) ++wanted[seat.size];
  std::vector<std::optional<size_t>> drain_of(stock.nodes.size());
  for (SiteId site = 0; site < stock.nodes.size(); ++site) {
    const Seating::Load& load = seating.At(site);
    if (!load.drains) continue;
    drain_of[site] = changes.drains.size();
    changes.drains.push_back(DrainOf(stock, stock.nodes[site], load.counts, wanted));
  }
  for (const Group& group : problem.groups) {
    const Candidate& candidate = *candidates.Of(posed.pods[group.tenants.front()]);
    const SizeId size = seats[group.tenants.front()].size;
    std::optional<size_t> resize;
    if (size != problem.PresentSize(group)) {
      resize = changes.resizes.size();
      changes.resizes.push_back(ResizeOf(stock, candidate, problem.PresentSize(group), size));
    }
    for (const TenantId tenant : group.tenants) {
      const Pod* pod = posed.pods[tenant];
      if (resize) AddResizedPod(pod, drain_of[seats[tenant].site], changes.resizes.back());
      if (!resize && !drain_of[problem.tenants[tenant].home.site]) continue;
      changes.restarts.push_back({pod, candidate.First().workload,
                                  stock.nodes[seats[tenant].site].node->meta.name, stock.ResourceOf(size),
                                  resize, LosesWork(*pod, candidate)});
    }
  }
}

}  // namespace gpuplan::mig
