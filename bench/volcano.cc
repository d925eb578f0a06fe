// Times the twin of Volcano over a stream of jobs. The time for one must not grow with those that have ended.

#include <ctime>
#include <random>

#include <fmt/core.h>

#include "row.h"
#include "sched/twin.h"

namespace gpuplan::volcano {
namespace {

constexpr const char* kGpu = "nvidia.com/gpu";
constexpr int kNodes = 100;
constexpr int kQueues = 8;
constexpr size_t kActiveJobs = 200;  // They ask for more than there is.

Objects Cluster() {
  Objects setup;
  const Resources size = {{kGpu, 8}, {"pods", 110}};
  for (int i = 0; i < kNodes; ++i) {
    Node& node = setup.nodes.emplace_back(Node{.meta = {.name = fmt::format("n{}", i)}});
    node.capacity = node.allocatable = size;
  }
  for (int i = 0; i < kQueues; ++i) {
    setup.volcano_queues.push_back(
        {.meta = {.name = fmt::format("q{}", i)}, .deserved = {{kGpu, kNodes * 8 / kQueues}}});
  }
  using enum PluginName;
  setup.volcano_configs.push_back(
      {.actions = {Action::kEnqueue, Action::kAllocate, Action::kReclaim},
       .plugins = {{kPriority, 0}, {kGang, 0}, {kPredicates, 1}, {kCapacity, 1}}});
  setup.MarkListed("Node");
  setup.Normalize();
  return setup;
}

// The oldest job ends whenever a new one comes.
double MillisecondsPerJob(size_t jobs) {
  const Objects live;
  Twin twin(Cluster(), live, Twin::Start::kEmpty, std::nullopt);
  twin.SampleHosts(false);
  std::vector<SharedSpec> specs;
  for (const int64_t gpus : {1, 2, 4, 8}) {
    specs.push_back(std::make_shared<const PodSpec>(PodSpec{{{Resources{{kGpu, gpus}}}}}));
  }
  std::mt19937 dice(1);
  const std::clock_t start = std::clock();
  for (size_t id = 0; id < jobs; ++id) {
    if (id >= kActiveJobs) twin.End(id - kActiveJobs);
    Job job{.meta = {"ml", "job"}, .kind = "Job"};
    job.pod_sets = {{.count = 1 + static_cast<int64_t>(dice() % 2), .spec = specs[dice() % specs.size()]}};
    job.group = GroupSpec{.queue = fmt::format("q{}", dice() % kQueues)};
    twin.Submit(job);
    twin.Settle();
  }
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(jobs);
}

}  // namespace
}  // namespace gpuplan::volcano

int main() {
  const double few = gpuplan::volcano::MillisecondsPerJob(2'000);
  const double many = gpuplan::volcano::MillisecondsPerJob(20'000);
  gpuplan::bench::Report("CPU time for each of 20,000 jobs", fmt::format("{:.3f} ms", many),
                         "Under 1.5 of it", many < 1.5 * few, fmt::format("Of 2,000: {:.3f} ms", few));
}
