// Properties of the twin on random clusters. Each sum is worked out here, from the objects alone.

#include "sched/twin.h"

#include "analysis/simulate/edit.h"
#include "seeded.h"

namespace gpuplan {
namespace {

constexpr const char* kCard = "nvidia.com/gpu";

int64_t Between(int64_t least, int64_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}
bool OneIn(int64_t odds) { return Between(1, odds) == 1; }

template <typename Enum>
Enum AnyOf() {
  return AllOf<Enum>()[static_cast<size_t>(Between(0, std::ssize(AllOf<Enum>()) - 1))];
}

std::optional<int64_t> MaybeUpTo(int64_t most) {
  return OneIn(3) ? std::optional(Between(0, most)) : std::nullopt;
}

void AddRandomNodes(Objects& objects) {
  for (int64_t i = Between(2, 7); i > 0; --i) {
    const std::string name = fmt::format("node-{}", i);
    const Resources room = {
        {"cpu", Between(8, 32) * 1000}, {kCard, Between(1, 2) * 4}, {"pods", Between(3, 9)}};
    objects.nodes.push_back(
        {.meta = {.name = name,
                  .labels = {{kHostnameLabel, name}, {"rack", fmt::format("r{}", i % 2)}, {"pool", "a"}}},
         .capacity = room,
         .allocatable = room,
         .ready = true});
  }
  const Labels labels = {{"pool", "a"}};
  objects.node_pools = {{.meta = {.name = "a"},
                         .members = labels,
                         .labels = labels,
                         .limits = {{"nodes", Between(0, 9)}},
                         .is_configured = true}};
  objects.MarkListed("Node");
}

void AddRandomQueues(Objects& objects) {
  objects.topologies = {{{.name = "fabric"}, {"rack", std::string(kHostnameLabel)}}};
  objects.flavors = {
      {.meta = {.name = "a"}, .node_labels = {{"pool", "a"}}, .topology = OneIn(2) ? "fabric" : ""}};
  objects.cohorts = {{{{.name = "left"}, "top"}}, {{{.name = "right"}, "top"}}};
  objects.kueue_configs = {{.fair_sharing = OneIn(2), .excluded_prefixes = {"cpu"}}};
  for (int i = 0; i < 3; ++i) {
    const int64_t nominal = Between(0, 12);
    const kueue::Quota quota{kCard, nominal, MaybeUpTo(8), MaybeUpTo(nominal)};
    kueue::ClusterQueue queue{
        {{.name = fmt::format("q{}", i)}, OneIn(2) ? "left" : "right", {{{kCard}, {{"a", {quota}}}}}},
        LabelSelector()};
    queue.strategy = AnyOf<kueue::Strategy>();
    queue.within_queue = OneIn(2) ? kueue::Policy::kLowerPriority : kueue::Policy::kNever;
    queue.reclaim = OneIn(2) ? kueue::Policy::kAny : kueue::Policy::kLowerPriority;
    objects.local_queues.push_back({{"ml", queue.meta.name}, queue.meta.name});
    objects.cluster_queues.push_back(std::move(queue));
  }
}

Objects RandomCluster() {
  Objects objects;
  AddRandomNodes(objects);
  AddRandomQueues(objects);
  objects.quotas = {{.meta = {"ml", "gpus"}, .hard = {{"requests.nvidia.com/gpu", Between(8, 40)}}}};
  objects.Normalize();
  return objects;
}

Job RandomJob(int number, bool may_use_topology) {
  Job job{.meta = {"ml", fmt::format("job-{}", number)}, .kind = OneIn(2) ? "JobSet" : "Job"};
  const bool is_queued = !OneIn(3);
  if (is_queued) job.meta.labels.Add(kQueueLabel, fmt::format("q{}", Between(0, 2)));
  const int64_t priority = Between(0, 2);
  for (int64_t set = Between(1, 2); set > 0; --set) {
    PodSpec spec{.containers = {{{{"cpu", Between(1, 6) * 1000}, {kCard, Between(1, 4)}}}},
                 .priority = priority};
    if (OneIn(4)) {
      spec.affinities = {
          {{LabelSelector{{{"job", "In", {job.meta.name}}}}, {}, {}, {}, {}, std::string(kHostnameLabel)},
           true}};
    }
    PodSet pods{fmt::format("set-{}", set),
                Between(1, 3),
                {},
                {{"job", job.meta.name}},
                std::make_shared<const PodSpec>(spec)};
    if (set == 1 && OneIn(4)) pods.min_count = 1;
    if (may_use_topology) pods.topology = {AnyOf<TopologyMode>(), "rack"};
    job.pod_sets.push_back(std::move(pods));
  }
  return job;
}

void CheckNodesAndQuota(const Twin& twin) {
  const Hosts& hosts = twin.Nodes().hosts;
  std::map<HostId, Resources> used;
  int64_t gpus = 0;
  for (const TwinJob& job : twin.Jobs()) {
    for (const PodId pod : job.pods) {
      const Resident& resident = hosts.PodAt(pod);
      const Resources& requests = resident.shape->spec->containers[0].requests;
      AddResources(used[resident.host], requests);
      ++used[resident.host]["pods"];
      gpus += requests.at(kCard);
      RC_ASSERT(!hosts[resident.host].node.cordoned);
      const auto shares_host = [&](PodId other) {
        return other != pod && hosts.PodAt(other).host == resident.host;
      };
      RC_ASSERT(resident.shape->spec->affinities.empty() || std::ranges::none_of(job.pods, shares_host));
    }
  }
  for (const auto& [host, amounts] : used) {
    for (const auto& [name, amount] : amounts) RC_ASSERT(amount <= hosts[host].node.allocatable.at(name));
  }
  RC_ASSERT(gpus <= twin.Setup().quotas[0].hard.begin()->second);
  RC_ASSERT(static_cast<int64_t>(hosts.Size()) <=
            std::max(std::ssize(twin.Setup().nodes), twin.Setup().node_pools[0].limits.at("nodes")));
}

void CheckQueuesAndGangs(const Twin& twin) {
  NameMap<int64_t> used;
  for (const TwinJob& job : twin.Jobs()) {
    int64_t admitted_pods = 0;
    if (job.workload && twin.Kueue()[job.entry].HoldsQuota()) {
      const kueue::Admission admission = twin.Kueue().AdmissionOf(job.entry);
      for (size_t i = 0; i < admission.pod_sets.size(); ++i) {
        const PodSet& asked = job.workload->pod_sets[i];
        const int64_t count = admission.pod_sets[i].count;
        RC_ASSERT(count >= asked.min_count.value_or(asked.count) && count <= asked.count);
        used[admission.cluster_queue] += count * asked.spec->containers[0].requests.at(kCard);
        admitted_pods += count;
      }
    }
    if (job.workload) RC_ASSERT(job.pods.empty() || std::ssize(job.pods) == admitted_pods);
    if (job.kind == "JobSet") RC_ASSERT(job.pods.empty() || job.Lacking() == 0);
  }
  int64_t lent = 0;
  int64_t taken = 0;  // From what is lent, a queue's own part included.
  for (const kueue::ClusterQueue& queue : twin.Setup().cluster_queues) {
    const kueue::Quota& quota = queue.groups[0].flavors[0].quotas[0];
    const int64_t lends = quota.lending_limit.value_or(quota.nominal);
    if (quota.borrowing_limit) RC_ASSERT(used[queue.meta.name] <= quota.nominal + *quota.borrowing_limit);
    lent += lends;
    taken += std::max<int64_t>(0, used[queue.meta.name] - (quota.nominal - lends));
  }
  RC_ASSERT(taken <= lent);
}

struct Seen {
  int evictions = 0;
  int running_gangs = 0;
  int waiting_gangs = 0;
  int new_nodes = 0;
};

void PlayRandomCluster(Seen& seen) {
  const Objects cluster = RandomCluster();
  Twin twin(cluster, cluster, Twin::Start::kAsItIs, std::nullopt);
  for (int step = 0; step < 10; ++step) {
    if (step == 7) {
      const Edited edited = *Edit(cluster, {.drains = {"node-1"}}, cluster);
      twin.Reconfigure(edited.setup);
      twin.Drain("node-1");
    } else {
      twin.Submit(RandomJob(step, !cluster.flavors[0].topology.empty()));
    }
    seen.evictions += static_cast<int>(twin.Settle().evictions.size());
    CheckNodesAndQuota(twin);
    CheckQueuesAndGangs(twin);
  }
  twin.Grow();
  CheckNodesAndQuota(twin);
  CheckQueuesAndGangs(twin);
  for (const TwinJob& job : twin.Jobs()) {
    if (job.is_gang) ++(job.pods.empty() ? seen.waiting_gangs : seen.running_gangs);
    seen.new_nodes += static_cast<int>(job.launches.size());
    const bool waits = twin.StateOf(job) != TwinJob::State::kRunning;
    RC_ASSERT(twin.WhyWaiting(job).empty() != waits);
  }
}

TEST(Twin, ExceedsNoNodeOrLimitAndPlacesNoGangInPart) {
  Seen seen;
  EXPECT_TRUE(rc::check([&] { PlayRandomCluster(seen); }));
  for (const int count : {seen.evictions, seen.running_gangs, seen.waiting_gangs, seen.new_nodes}) {
    EXPECT_GT(count, 20);
  }
}

RC_GTEST_PROP(Twin, IsAsItWasOnceAJobIsWithdrawn, ()) {
  const Objects cluster = RandomCluster();
  const bool has_topology = !cluster.flavors[0].topology.empty();
  const Job other = RandomJob(0, has_topology);
  const Job job = RandomJob(1, has_topology);
  const auto nodes_of = [](const Job& submitted, Twin& twin) {
    twin.Submit(submitted);
    twin.Settle();
    twin.Grow();
    std::vector<std::string> names;
    const Hosts& hosts = twin.Nodes().hosts;
    for (const PodId pod : twin.Jobs().back().pods) {
      names.push_back(hosts[hosts.PodAt(pod).host].node.meta.name);
    }
    return names;
  };
  Twin fresh(cluster, cluster, Twin::Start::kEmpty, std::nullopt);
  Twin used(cluster, cluster, Twin::Start::kEmpty, std::nullopt);
  nodes_of(other, used);
  used.Withdraw(0);
  RC_ASSERT(nodes_of(job, used) == nodes_of(job, fresh));
}

}  // namespace
}  // namespace gpuplan
