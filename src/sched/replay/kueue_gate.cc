#include "sched/kueue/admitter.h"
#include "sched/replay/as_objects.h"
#include "sched/replay/gate.h"

namespace gpuplan::replay {
namespace {

using LocalQueueName = std::pair<std::string, std::string>;  // After its namespace.

// The queue that the job names, else one in the tenant's namespace, else one that is named after the tenant.
std::optional<LocalQueueName> LocalQueueFor(const Origin& origin, const Objects& setup) {
  const std::string own = ObjectNameFor(origin.tenant);
  const auto is_tenant = [&](const std::string& name) { return name == own; };
  const auto closeness = [&](const kueue::LocalQueue& queue) {
    const bool is_home = origin.ns.empty() ? is_tenant(queue.meta.ns) : queue.meta.ns == origin.ns;
    const bool is_namesake = is_tenant(queue.meta.name) || is_tenant(queue.cluster_queue);
    if (!origin.ns.empty() && !is_home) return 0;
    const bool is_named = queue.meta.name == origin.queue || queue.cluster_queue == origin.queue;
    return (is_home ? 16 : 0) + (is_named ? 8 : 0) + (is_namesake ? 4 : 0) +
           (is_home && queue.meta.name == "default" ? 1 : 0);
  };
  const auto closest = std::ranges::max_element(setup.local_queues, {}, closeness);
  if (closest == setup.local_queues.end() || closeness(*closest) == 0) return std::nullopt;
  return LocalQueueName(closest->meta.ns, closest->meta.name);
}

// Manifests often leave the LocalQueues out, so a ClusterQueue of the tenant's or the queue's name gets one.
std::vector<LocalQueueName> RouteOrigins(const Trace& trace, Objects& setup) {
  std::vector<LocalQueueName> routes;
  std::vector<kueue::LocalQueue> made;
  for (const Origin& origin : trace.origins.All()) {
    const std::optional<LocalQueueName> found = LocalQueueFor(origin, setup);
    routes.push_back(found.value_or(LocalQueueName()));
    for (const std::string& name : {origin.queue, ObjectNameFor(origin.tenant)}) {
      if (!routes.back().second.empty() || FindObject(setup.cluster_queues, "", name) == nullptr) continue;
      routes.back() = {origin.ns.empty() ? name : origin.ns, name};
      made.push_back({{routes.back().first, name}, name});
    }
  }
  Append(setup.local_queues, std::move(made));
  return routes;
}

// The narrowest level above a node, if every flavor has it.
std::string SharedRackLevel(const Objects& setup) {
  std::set<std::string> levels;
  for (const kueue::Flavor& flavor : setup.flavors) {
    const kueue::Topology* topology = FindObject(setup.topologies, "", flavor.topology);
    std::vector<std::string> above = topology != nullptr ? topology->levels : std::vector<std::string>();
    std::erase(above, kHostnameLabel);
    levels.insert(above.empty() ? "" : above.back());
  }
  return levels.size() == 1 ? *levels.begin() : "";
}

Objects WithTraceNodes(Objects setup, const Trace& trace, std::span<const TraceNode> nodes) {
  setup.nodes = NodeObjectsOf(trace, nodes);
  // A trace does not have the labels of namespaces.
  for (kueue::ClusterQueue& queue : setup.cluster_queues) {
    if (queue.namespaces) queue.namespaces = LabelSelector();
  }
  for (kueue::Flavor& flavor : setup.flavors) {
    if (nodes.empty()) flavor.topology.clear();
  }
  setup.Normalize();
  return setup;
}

class KueueQueues : public Gate {
 public:
  KueueQueues(const Trace& trace, std::span<const TraceNode> nodes, Objects setup,
              std::vector<LocalQueueName> routes, const Regime& regime, Floor* floor)
      : trace_(trace),
        regime_(regime),
        floor_(floor),
        setup_(WithTraceNodes(std::move(setup), trace, nodes)),
        routes_(std::move(routes)),
        specs_(PodSpecsOf(trace, nodes, &PodTemplate::before_kueue)),
        rack_level_(SharedRackLevel(setup_)),
        admitter_(setup_, {}),
        entry_of_job_(trace.jobs.size()) {
    for (size_t i = 0; i < nodes.size(); ++i) node_of_host_.emplace(nodes[i].labels[kHostnameLabel], i);
  }

  void Submit(size_t job) override {
    const TraceJob& traced = trace_.jobs[job];
    if (Bypasses(job)) return unmanaged_.push_back({job, PartsOf(traced)});
    kueue::Workload workload;
    std::tie(workload.meta.ns, workload.queue) = routes_[traced.origin];
    workload.priority = traced.priority;
    workload.pod_sets = PodSetsOf(traced, specs_);
    for (PodSet& pods : workload.pod_sets) {
      if (pods.count > 1 && !rack_level_.empty()) pods.topology = {TopologyMode::kPreferred, rack_level_};
    }
    entry_of_job_[job] = admitter_.Add(workload);
    job_of_entry_.push_back(job);
  }

  void Finish(size_t job) override {
    if (!Bypasses(job)) admitter_.Finish(entry_of_job_[job]);
  }

  // A workload may be admitted and evicted many times on the way. Only where it ends up counts.
  std::vector<Ruling> Settle() override {
    std::vector<Ruling> evictions;
    std::vector<Ruling> admissions = std::exchange(unmanaged_, {});
    std::set<size_t> decided;
    for (const kueue::Decision& decision : admitter_.Settle().decisions) {
      if (!decided.insert(decision.workload).second) continue;
      const size_t job = job_of_entry_[decision.workload];
      if (decision.eviction) evictions.push_back({job});
      if (admitter_[decision.workload].HoldsQuota()) admissions.push_back({job, AdmittedParts(job)});
    }
    Append(evictions, std::move(admissions));
    return evictions;
  }

 private:
  [[nodiscard]] bool Bypasses(size_t job) const {
    return regime_.IsBypassedBy(trace_.origins[trace_.jobs[job].origin]);
  }

  std::vector<Part> AdmittedParts(size_t job) {
    const TraceJob& traced = trace_.jobs[job];
    if (floor_ == nullptr) return PartsOf(traced);
    const kueue::Admission admission = admitter_.AdmissionOf(entry_of_job_[job]);
    std::vector<Part> parts;
    for (size_t set = 0; set < admission.pod_sets.size(); ++set) {
      const kueue::PodSetAssignment& given = admission.pod_sets[set];
      const Area flavors = AreaOfFlavors(given);
      if (given.domains.empty()) parts.push_back({traced.pods[set], floor_->AreaOf(flavors)});
      for (const kueue::Domain& domain : given.domains) {
        Area area = flavors;
        for (size_t i = 0; i < given.levels.size(); ++i) area.labels.Add(given.levels[i], domain.values[i]);
        const size_t* node = FindOrNull(node_of_host_, area.labels[kHostnameLabel]);
        parts.push_back({{traced.pods[set].ask, domain.count},
                         floor_->AreaOf(node != nullptr ? flavors : area),
                         node != nullptr ? std::optional(*node) : std::nullopt});
      }
    }
    return parts;
  }

  [[nodiscard]] Area AreaOfFlavors(const kueue::PodSetAssignment& given) const {
    Area area;
    for (const kueue::FlavorUse& use : given.uses) {
      const kueue::Flavor* flavor = FindObject(setup_.flavors, "", use.flavor);
      if (flavor == nullptr || Has(area.flavors, flavor)) continue;
      area.flavors.push_back(flavor);
      for (const auto& [key, value] : flavor->node_labels.Entries()) {
        if (area.labels[key] != value) area.labels.Add(key, value);
      }
    }
    return area;
  }

  const Trace& trace_;
  const Regime& regime_;
  Floor* floor_;
  const Objects setup_;
  const std::vector<LocalQueueName> routes_;  // By origin.
  const std::vector<SharedSpec> specs_;
  const std::string rack_level_;
  kueue::Admitter admitter_;
  NameMap<size_t> node_of_host_;
  std::vector<size_t> entry_of_job_;
  std::vector<size_t> job_of_entry_;
  std::vector<Ruling> unmanaged_;
};

}  // namespace

std::unique_ptr<Gate> KueueGate(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime,
                                Floor* floor) {
  Objects setup = regime.setup;
  std::vector<LocalQueueName> routes = RouteOrigins(trace, setup);
  return std::make_unique<KueueQueues>(trace, nodes, std::move(setup), std::move(routes), regime, floor);
}

}  // namespace gpuplan::replay
