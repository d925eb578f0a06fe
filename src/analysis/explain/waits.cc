#include "analysis/explain/waits.h"

#include "base/numbers.h"

namespace gpuplan {
namespace {

// How long another job waited.
struct PastWait {
  int64_t units = 0;
  std::optional<Time> submitted;
  std::optional<Time> started;
  bool waits = false;
};

// One that was evicted has lost the time of its first admission.
std::optional<PastWait> WaitInQueue(const kueue::Workload& workload, const Standing& like,
                                    const Scene& scene) {
  const kueue::LocalQueue* local = FindObject(scene.live.local_queues, workload.meta.ns, workload.queue);
  const std::string queue =
      workload.admission ? workload.admission->cluster_queue : (local != nullptr ? local->cluster_queue : "");
  const bool was_evicted = std::ranges::any_of(workload.statements, [](const Statement& each) {
    return each.topic == Statement::Topic::kPreempted || each.topic == Statement::Topic::kEvicted;
  });
  if (queue != like.queue || (was_evicted && workload.admission)) return std::nullopt;
  PastWait wait{0, workload.created, workload.reserved, !workload.admission && !workload.finished};
  for (const PodSet& pods : workload.pod_sets) {
    wait.units += Times(Amount(pods.spec->Requests(), like.resource), pods.count);
  }
  return wait;
}

// That of its pod that waited longest.
PastWait WaitForNodes(const Party& party, const Standing& like) {
  const bool is_over = std::ranges::all_of(party.pods, &Pod::finished);
  PastWait wait;
  for (const Pod* pod : party.pods) {
    if (pod->finished && !is_over) continue;
    wait.units += Amount(pod->requests, like.resource);
    wait.waits |= pod->IsPending();
    if (pod->created && pod->scheduled &&
        (!wait.started || *pod->scheduled - *pod->created > *wait.started - *wait.submitted)) {
      std::tie(wait.submitted, wait.started) = std::tie(pod->created, pod->scheduled);
    }
  }
  return wait;
}

// Its pods may have been made only once it was enqueued.
PastWait WaitOfGroup(const volcano::PodGroup& group, const Party& party, const Standing& like) {
  PastWait wait = WaitForNodes(party, like);
  wait.submitted = FirstOf(group.created, wait.submitted);
  wait.waits |= group.phase <= volcano::Phase::kInqueue;
  if (party.pods.empty()) wait.units = Amount(group.spec.min_resources.value_or(Resources()), like.resource);
  return wait;
}

std::vector<PastWait> WaitsOfOthers(const Party& party, const Standing& standing, const Scene& scene) {
  std::vector<PastWait> waits;
  for (const Party& other : scene.parties) {
    if (standing.is_volcanos) {
      const bool is_alike = other.groups.size() == 1 && other.groups.front()->spec.queue == standing.queue;
      if (is_alike && other.name != party.name)
        waits.push_back(WaitOfGroup(*other.groups.front(), other, standing));
      continue;
    }
    if (standing.queue.empty() && other.workloads.empty() && other.name != party.name) {
      waits.push_back(WaitForNodes(other, standing));
    }
    for (const kueue::Workload* workload : other.workloads) {
      if (standing.queue.empty() || Has(party.workloads, workload)) continue;
      if (const std::optional<PastWait> wait = WaitInQueue(*workload, standing, scene)) {
        waits.push_back(*wait);
      }
    }
  }
  return waits;
}

}  // namespace

Waits RecentWaits(const Party& party, const Standing& standing, const Scene& scene) {
  const int64_t units = standing.size.gpus + standing.size.slices;
  if (standing.resource.empty()) return {};
  Waits waits;
  std::vector<Duration> lengths;
  for (const PastWait& wait : WaitsOfOthers(party, standing, scene)) {
    if (wait.units * 2 < units || wait.units > units * 2) continue;
    waits.still_waiting += wait.waits ? 1 : 0;
    if (!wait.waits && wait.submitted && wait.started && scene.Since(wait.started) <= kRecentWaits) {
      lengths.push_back(Interval{*wait.submitted, *wait.started}.Length());
    }
  }
  waits.count = std::ssize(lengths);
  if (lengths.empty()) return waits;
  std::ranges::sort(lengths);
  waits.median = (lengths[(lengths.size() - 1) / 2] + lengths[lengths.size() / 2]) / 2;
  waits.p90 = lengths[static_cast<size_t>(DivideRoundingUp(waits.count * 9, 10) - 1)];
  return waits;
}

}  // namespace gpuplan
