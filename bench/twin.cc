// Times the twin of Kueue, on one thread.

#include <chrono>
#include <cmath>
#include <map>
#include <random>

#include <fmt/core.h>

#include "row.h"
#include "sched/kueue/admitter.h"

namespace gpuplan::kueue {
namespace {

constexpr const char* kGpu = "nvidia.com/gpu";

template <typename Work>
double SecondsOf(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void AddQueue(const std::string& name, const std::string& cohort, Quota quota, Objects& objects) {
  ClusterQueue queue{{{.name = name}, cohort, {{{quota.resource}, {{"flavor", {quota}}}}}}, LabelSelector()};
  queue.within_queue = Policy::kLowerPriority;
  queue.reclaim = Policy::kAny;
  objects.cluster_queues.push_back(std::move(queue));
  objects.local_queues.push_back({{"ml", name}, name});
}

// Each has a spec of its own, as it would if it had been read.
Workload WorkloadOf(const std::string& queue, int64_t priority, int64_t pods, Resources requests) {
  Workload workload;
  workload.meta = {"ml", "job"};
  workload.queue = queue;
  workload.priority = priority;
  workload.pod_sets = {{.name = "main",
                        .count = pods,
                        .spec = std::make_shared<const PodSpec>(PodSpec{{{std::move(requests)}}})}};
  return workload;
}

// The baseline of Kueue's own benchmark: 5 cohorts of 6 queues, each of which gets these.
struct Class {
  int count;
  int64_t every_ms;
  int64_t runs_ms;
  int64_t priority;
  int64_t cores;
};
constexpr auto kClasses =
    std::to_array<Class>({{350, 100, 200, 50, 1}, {100, 500, 500, 100, 5}, {50, 1200, 1000, 200, 20}});

class Baseline {
 public:
  Baseline() {
    objects_.flavors = {{{.name = "flavor"}}};
    for (int i = 0; i < 30; ++i) {
      const std::string queue = fmt::format("queue-{:02}", i);
      AddQueue(queue, fmt::format("cohort-{}", i / 6), {"cpu", 20'000, 100'000}, objects_);
      for (const Class& each : kClasses) {
        for (int n = 0; n < each.count; ++n) {
          moments_[n * each.every_ms].arrivals.emplace_back(
              WorkloadOf(queue, each.priority, 1, {{"cpu", each.cores * 1000}}), each.runs_ms);
        }
      }
    }
  }

  // In simulated time, until all have finished. A workload that is preempted runs again from its start.
  void Run() {
    Admitter admitter(objects_, {});
    for (const auto& [now, moment] : moments_) {
      for (const size_t id : moment.ends) {
        if (ends_at_[id] != now || !admitter[id].HoldsQuota()) continue;
        admitter.Finish(id);
        ++finished;
      }
      for (const auto& [workload, runs_ms] : moment.arrivals) {
        admitter.Add(workload);
        runs_ms_.push_back(runs_ms);
      }
      ends_at_.resize(runs_ms_.size());
      for (const Decision& decision : admitter.Settle().decisions) {
        preempted += decision.eviction ? 1 : 0;
        if (!decision.eviction) {
          moments_[ends_at_[decision.workload] = now + runs_ms_[decision.workload]].ends.push_back(
              decision.workload);
        }
      }
    }
  }

  int finished = 0;
  int preempted = 0;

 private:
  struct Moment {
    std::vector<std::pair<Workload, int64_t>> arrivals;
    std::vector<size_t> ends;
  };

  Objects objects_;
  std::map<int64_t, Moment> moments_;
  std::vector<int64_t> runs_ms_;
  std::vector<int64_t> ends_at_;
};

// Each workload counts once, however often it was admitted.
double AdmissionsPerSecond() {
  constexpr int kWorkloads = 15'000;
  std::vector<double> seconds;
  for (int run = 0; run < 5; ++run) {
    Baseline baseline;
    seconds.push_back(SecondsOf([&] { baseline.Run(); }));
    if (run == 0) {
      fmt::print(stderr, "baseline: {} workloads finished, after {} preemptions\n", baseline.finished,
                 baseline.preempted);
    }
    if (baseline.finished != kWorkloads) return 0;
  }
  return kWorkloads / Median(seconds);
}

// 20 blocks of 10 racks of 25 hosts, each with the labels of a real node.
Objects FiveThousandNodes() {
  Objects objects{
      .flavors = {{.meta = {.name = "flavor"}, .node_labels = {{"pool", "h100"}}, .topology = "fabric"}},
      .topologies = {{{.name = "fabric"}, {"block", "rack", std::string(kHostnameLabel)}}}};
  AddQueue("queue", "", {kGpu, 40'000}, objects);
  objects.kueue_configs = {{.excluded_prefixes = {"cpu", "memory"}}};
  for (int i = 0; i < 5000; ++i) {
    Node& node = objects.nodes.emplace_back(
        Node{.meta = {.name = fmt::format("node-{:04}", i)},
             .allocatable = {{"cpu", 192'000}, {"memory", int64_t{2} << 40}, {kGpu, 8}, {"pods", 110}},
             .taints = {{kGpu, "", "NoSchedule"}},
             .ready = true});
    for (int n = 0; n < 40; ++n) {
      node.meta.labels.Add(fmt::format("feature.node.kubernetes.io/other-{}", n), "true");
    }
    node.meta.labels.Add("pool", "h100");
    node.meta.labels.Add("block", fmt::format("b{}", i / 250));
    node.meta.labels.Add("rack", fmt::format("r{}", i / 25));
    node.meta.labels.Add(kHostnameLabel, node.meta.name);
  }
  return objects;
}

Workload GangOf(int64_t pods, int64_t gpus, TopologyRequest topology) {
  Workload workload =
      WorkloadOf("queue", 0, pods, {{"cpu", gpus * 16'000}, {"memory", gpus << 37}, {kGpu, gpus}});
  PodSpec spec = *workload.pod_sets[0].spec;
  spec.nodes = {.selector = {{"pool", "h100"}}, .tolerations = {{kGpu, "", "", true}}};
  workload.pod_sets[0].spec = std::make_shared<const PodSpec>(std::move(spec));
  workload.pod_sets[0].topology = std::move(topology);
  return workload;
}

// From submission to admission, in a cluster that is about half full: the slowest of six kinds of gang.
double GangMilliseconds() {
  const Objects objects = FiveThousandNodes();
  Admitter admitter(objects, {});
  std::mt19937 random(1);
  for (int i = 0; i < 700; ++i) {
    const auto pods = static_cast<int64_t>(1 + random() % 14);
    admitter.Add(GangOf(pods, int64_t{1} << (random() % 4), {TopologyMode::kRequired, "rack"}));
  }
  admitter.Settle();
  double slowest = 0;
  for (const TopologyRequest& topology : {TopologyRequest{TopologyMode::kRequired, "block"},
                                          {TopologyMode::kPreferred, "rack"},
                                          {TopologyMode::kUnconstrained}}) {
    for (const int64_t gpus : {8, 1}) {
      std::vector<double> seconds;
      for (int run = 0; run < 21; ++run) {
        Workload gang = GangOf(512 / gpus, gpus, topology);
        gang.priority = -1 - run;  // A new shape each time, so that nothing is remembered of the last.
        size_t id = 0;
        seconds.push_back(SecondsOf([&] {
          id = admitter.Add(gang);
          admitter.Settle();
        }));
        if (!admitter[id].HoldsQuota()) return HUGE_VAL;
        admitter.Finish(id);
      }
      slowest = std::max(slowest, Median(seconds) * 1000);
    }
  }
  return slowest;
}

}  // namespace
}  // namespace gpuplan::kueue

int main() {
  using gpuplan::bench::Report;
  const double rate = gpuplan::kueue::AdmissionsPerSecond();
  Report("Admissions a second", fmt::format("{:.0f},000", std::floor(rate / 1000)), "At least 36,000",
         rate >= 36'000);
  const double milliseconds = gpuplan::kueue::GangMilliseconds();
  Report("A 512-GPU gang among 5,000 nodes", fmt::format("{:.1f} ms", milliseconds), "Under 10 ms",
         milliseconds < 10);
}
