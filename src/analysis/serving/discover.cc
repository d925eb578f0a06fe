#include "analysis/serving/discover.h"

#include <map>
#include <set>

#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/owners.h"
#include "sched/live_jobs.h"

namespace gpuplan::serving {
namespace {

using ServiceKey = std::pair<std::string, std::string>;  // Namespace and Kind/name.

constexpr std::string_view kGroupSetLabel = "leaderworkerset.sigs.k8s.io/name";
constexpr std::string_view kGroupIndexLabel = "leaderworkerset.sigs.k8s.io/group-index";

// A large model takes a while to load, so a pod that is not ready counts as broken only after this.
constexpr std::chrono::hours kLongestStart{1};

using Scalers = std::map<ServiceKey, std::pair<Scaler, Autoscaler>>;

// The HPA that KEDA makes has the readings, and the ScaledObject says what they are of. It lists the metrics
// of other triggers before those of CPU and memory.
Autoscaler WithReadings(Autoscaler scaled, const Autoscaler& hpa) {
  const auto is_external = [](const ScalingMetric& metric) {
    return metric.kind != ScalingMetric::Kind::kCpu && metric.kind != ScalingMetric::Kind::kMemory;
  };
  std::vector<ScalingMetric> triggers = std::exchange(scaled.metrics, hpa.metrics);
  std::erase_if(triggers, std::not_fn(is_external));
  if (std::ranges::count_if(scaled.metrics, is_external) == std::ssize(triggers)) {
    auto trigger = triggers.begin();
    for (ScalingMetric& metric : scaled.metrics) {
      if (is_external(metric)) metric.kind = (trigger++)->kind;
    }
  }
  scaled.current_replicas = hpa.current_replicas;
  return scaled;
}

Scalers ScalersByTarget(const Objects& objects) {
  Scalers scalers;
  for (const Autoscaler& hpa : objects.autoscalers) {
    const bool is_kedas = hpa.meta.owner && hpa.meta.owner->kind == "ScaledObject";
    scalers[{hpa.meta.ns, hpa.target.KindAndName()}] = {is_kedas ? Scaler::kKeda : Scaler::kHpa, hpa};
  }
  for (const Autoscaler& scaled : objects.scaled_objects) {
    auto& [scaler, autoscaler] = scalers[{scaled.meta.ns, scaled.target.KindAndName()}];
    autoscaler = autoscaler.metrics.empty() ? scaled : WithReadings(scaled, autoscaler);
    scaler = Scaler::kKeda;
  }
  return scalers;
}

struct Membership {
  std::string service;
  std::vector<std::string> owners;
  std::string group;  // Of a LeaderWorkerSet, in which a group is one replica.
};

Membership MembershipOf(const Pod& pod, const Objects& objects, const Scalers& scalers) {
  Membership member;
  for (const OwnerRef& owner : OwnerChain(objects, pod)) member.owners.push_back(owner.KindAndName());
  if (member.owners.empty()) member.owners.push_back("Pod/" + pod.meta.name);
  const auto first_of_kind = [&](std::string_view prefix) {
    const auto found = std::ranges::find_if(
        member.owners, [&](const std::string& owner) { return owner.starts_with(prefix); });
    return found != member.owners.end() ? *found : "";
  };
  const std::string_view set = pod.meta.labels[kGroupSetLabel];
  member.service = set.empty() ? first_of_kind("LeaderWorkerSet/") : fmt::format("LeaderWorkerSet/{}", set);
  if (!member.service.empty()) {
    member.group = pod.meta.labels[kGroupIndexLabel];
    if (member.group.empty()) member.group = first_of_kind("Pod/");  // Its leader.
    if (member.group.empty()) member.group = "Pod/" + pod.meta.name;
    return member;
  }
  const auto scaled = std::ranges::find_if(
      member.owners, [&](const std::string& owner) { return scalers.contains({pod.meta.ns, owner}); });
  member.service = scaled != member.owners.end() ? *scaled : first_of_kind("Deployment/");
  if (member.service.empty()) member.service = member.owners.back();
  return member;
}

// A service while its pods are being sorted into replicas.
struct Gathering {
  Service service;
  std::map<std::string, std::vector<const Pod*>> replicas;
};

// Its volumes are its own, so a new pod gets new ones.
PodSet NewPodLike(const Pod& pod) {
  PodSpec spec = *SpecOf(pod);
  spec.kueue_workload.clear();
  spec.pod_group.clear();
  spec.gated = false;
  if (pod.meta.owner && pod.meta.owner->kind == "StatefulSet") spec.volume_claims.clear();
  return {.labels = pod.meta.labels, .spec = std::make_shared<const PodSpec>(std::move(spec))};
}

// Empty if its pods get their GPUs by an annotation, which only their own scheduler reads.
std::optional<Job> ReplicaLike(const std::vector<const Pod*>& pods, const Service& service) {
  Job job{.meta = {.ns = service.ns, .name = service.name.substr(service.name.find('/') + 1)},
          .kind = std::string(service.Kind())};
  job.meta.labels = pods.front()->meta.labels;
  bool asks_for_gpus = false;
  for (const Pod* pod : pods) {
    job.pod_sets.push_back(NewPodLike(*pod));
    job.pod_sets.back().name = fmt::format("pod-{}", job.pod_sets.size());
    asks_for_gpus |= RequestsGpus(pod->requests) || pod->has_claims;
  }
  return asks_for_gpus ? std::optional(std::move(job)) : std::nullopt;
}

// When it began to serve. Empty if it does not.
std::optional<Time> ServingSince(const std::vector<const Pod*>& pods, const Objects& objects) {
  Time since = Time::min();
  for (const Pod* pod : pods) {
    const Node* node = FindObject(objects.nodes, "", pod->node);
    if (!pod->IsBound() || pod->unready_since || (node != nullptr && node->ready == false)) {
      return std::nullopt;
    }
    since = std::max(since, FirstOf(pod->ready_since, pod->started).value_or(since));
  }
  return since;
}

void CountReplicas(Gathering& gathering, const Objects& objects, std::optional<Time> clock) {
  Service& service = gathering.service;
  const auto is_starting = [&](const Pod* pod) {
    return pod->unready_since && (!clock || *clock - *pod->unready_since <= kLongestStart);
  };
  const auto merit = [](const std::vector<const Pod*>& pods) {
    return std::pair(pods.size(), pods.front()->created);
  };
  const std::vector<const Pod*>* newest = &gathering.replicas.begin()->second;
  for (const auto& [name, pods] : gathering.replicas) {
    const bool runs = std::ranges::all_of(pods, &Pod::IsBound);
    service.holding += runs ? 1 : 0;
    if (std::ranges::any_of(pods, &Pod::is_leaving)) continue;
    const std::optional<Time> since = ServingSince(pods, objects);
    ++service.replicas;
    service.running += runs ? 1 : 0;
    service.broken += runs && !since && std::ranges::none_of(pods, is_starting) ? 1 : 0;
    if (since) service.serving_since.push_back(*since);
    if (merit(pods) > merit(*newest)) newest = &pods;
  }
  std::ranges::sort(service.serving_since);
  for (const Pod* pod : *newest) {
    if (service.model.empty()) service.model = pod->served_model;
  }
  service.pods_per_replica = std::ssize(*newest);
  service.replica = ReplicaLike(*newest, service);
}

// Its pool is the one in which it has, or waits for, the most units.
void FindPool(Service& service, const std::map<PodName, const PendingPod*>& pending) {
  NameMap<double> units;
  for (const Holding* holding : service.holdings) {
    for (const HeldDevice& held : holding->devices) {
      units[held.device->pool] += static_cast<double>(held.holder->units);
    }
  }
  const bool holds_some = !units.empty();
  for (const Pod* pod : service.pods) {
    const auto* waits = holds_some ? nullptr : FindOrNull(pending, PodName{pod->meta.ns, pod->meta.name});
    if (waits != nullptr && !(*waits)->pools.empty()) {
      units[(*waits)->pools.front()] += static_cast<double>((*waits)->holder.units);
    }
  }
  if (units.empty()) return;
  service.pool = std::ranges::max_element(units, {}, [](const auto& each) { return each.second; })->first;
  for (const auto& [pool, count] : units) service.units_per_replica += count;
  service.units_per_replica /=
      static_cast<double>(std::max<int64_t>(1, holds_some ? service.holding : service.replicas));
}

// Knative's own autoscaler has no limit unless an annotation sets one.
void FindScaler(Service& service, const Scalers& scalers) {
  const Metadata& pod = service.pods.front()->meta;
  if (const auto* found = FindOrNull(scalers, ServiceKey(service.ns, service.name))) {
    std::tie(service.scaler, service.autoscaler) = *found;
  } else if (pod.labels.Find(kScaleToZeroLabels.front())) {
    const int most =
        ParseIndex(pod.annotations.FirstOf({kMaxScaleAnnotations[0], kMaxScaleAnnotations[1]})).value_or(0);
    service.scaler = Scaler::kKnative;
    service.autoscaler = {.min_replicas = 0, .max_replicas = most > 0 ? most : limits::kPodsPerSet};
  }
}

const Workload* ControllerOf(const Service& service, const Objects& objects) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  const auto key_of = [](const Workload& each) { return Key(each.meta.ns, each.meta.name, each.kind); };
  const Key wanted(service.ns, std::string_view(service.name).substr(service.Kind().size() + 1),
                   service.Kind());
  const auto found = std::ranges::lower_bound(objects.workloads, wanted, {}, key_of);
  return found != objects.workloads.end() && key_of(*found) == wanted ? &*found : nullptr;
}

// Kubernetes's defaults stand in for a strategy that was not read.
void ReadController(Service& service, const Objects& objects) {
  service.rollout =
      service.Kind() == "Deployment" ? RolloutStrategy{"25%", "25%"} : RolloutStrategy{"0", "1"};
  const Workload* controller = ControllerOf(service, objects);
  if (controller == nullptr) return;
  service.rollout = controller->rollout.value_or(service.rollout);
  service.declared_replicas = std::min(controller->wanted_replicas.value_or(0), limits::kPodsPerSet);
  const auto is_of_other_set = [&](const Pod* pod) {
    return pod->meta.owner && pod->meta.owner->KindAndName() != service.owners.front();
  };
  // In a rollout it has more pods than it will keep.
  if (service.Kind() == "Deployment" && service.declared_replicas > 0 &&
      std::ranges::any_of(service.pods, is_of_other_set)) {
    service.surplus = std::max<int64_t>(0, service.replicas - service.declared_replicas);
    service.replicas -= service.surplus;
    service.running = std::min(service.running, service.replicas);
    service.broken = std::max<int64_t>(0, service.broken - service.surplus);
  }
}

// A leader or a Ray head may have no GPU, and still be where the requests are counted.
void AddPodWithoutGpus(const Pod& pod, const Membership& member, std::map<ServiceKey, Gathering>& gathered) {
  Gathering* gathering = FindOrNull(gathered, ServiceKey(pod.meta.ns, member.service));
  if (gathering == nullptr) return;
  gathering->service.pods.push_back(&pod);
  if (!member.group.empty()) gathering->replicas[member.group].push_back(&pod);
}

std::map<ServiceKey, Gathering> GatherPods(const Site& site, const Scalers& scalers) {
  const Objects& objects = site.Live();
  std::set<std::string_view> namespaces;
  std::vector<const Pod*> others;
  std::map<ServiceKey, Gathering> gathered;
  auto holding = site.holdings.begin();
  for (const Pod& pod : objects.pods) {
    // Both lists are in order of name.
    while (holding != site.holdings.end() && std::less()(holding->object, &pod)) ++holding;
    const bool holds = holding != site.holdings.end() && holding->object == &pod;
    if (pod.finished) continue;
    if (!holds && (pod.IsBound() || !UsesGpus(pod))) {
      others.push_back(&pod);
      continue;
    }
    Membership member = MembershipOf(pod, objects, scalers);
    auto& [service, replicas] = gathered[{pod.meta.ns, member.service}];
    if (service.pods.empty()) service = {.ns = pod.meta.ns, .name = member.service, .owners = member.owners};
    service.pods.push_back(&pod);
    if (holds) service.holdings.push_back(&*holding);
    replicas[member.group.empty() ? pod.meta.name : member.group].push_back(&pod);
    if (service.Kind() != "Deployment") namespaces.insert(pod.meta.ns);
  }
  for (const Pod* pod : others) {
    if (namespaces.contains(pod->meta.ns)) {
      AddPodWithoutGpus(*pod, MembershipOf(*pod, objects, scalers), gathered);
    }
  }
  return gathered;
}

}  // namespace

std::vector<Service> DiscoverServices(const Site& site, std::optional<Time> clock) {
  const Scalers scalers = ScalersByTarget(site.Live());
  std::map<PodName, const PendingPod*> pending;
  for (const PendingPod& pod : site.view->cluster.pending) pending[pod.holder.pod] = &pod;
  std::vector<Service> services;
  for (auto& [key, gathering] : GatherPods(site, scalers)) {
    Service& service = gathering.service;
    CountReplicas(gathering, site.Live(), clock);
    FindPool(service, pending);
    FindScaler(service, scalers);
    ReadController(service, site.Live());
    if (!service.pool.empty()) services.push_back(std::move(service));
  }
  return services;
}

}  // namespace gpuplan::serving
