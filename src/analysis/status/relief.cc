#include "analysis/status/relief.h"

#include "analysis/simulate/edit.h"
#include "analysis/simulate/fates.h"
#include "fleet/layout.h"

namespace gpuplan::status {
namespace {

// Each try makes a twin and a ramp, which cost in proportion to the cluster's objects.
constexpr int64_t kObjectsInAllTries = 300'000;
constexpr int64_t kFewestOfEachKind = 2;
constexpr int64_t kMostOfEachKind = 24;

struct IdleJobs {
  const IdleHolder* holder = nullptr;
  std::vector<size_t> jobs;  // In the twin.
};

bool IsOutOfService(const Node& node) {
  return node.cordoned || node.ready == false || std::ranges::any_of(node.allocatable, [&](const auto& each) {
           return IsGpuResource(each.first) && each.second < Amount(node.capacity, each.first);
         });
}

// Those that can be ended without stopping any work.
std::vector<IdleJobs> WhollyIdle(const std::vector<const IdleHolder*>& holders, const Scene& scene) {
  std::map<PodName, size_t> job_of_pod;
  for (size_t id = 0; id < scene.AsItIs().Jobs().size(); ++id) {
    for (const Pod* pod : scene.AsItIs().Jobs()[id].read) job_of_pod[{pod->meta.ns, pod->meta.name}] = id;
  }
  std::vector<IdleJobs> all;
  for (const IdleHolder* holder : holders) {
    IdleJobs idle{holder};
    const auto add_job_of = [&](const std::string& pod) {
      const size_t* id = FindOrNull(job_of_pod, PodName{holder->ns, pod});
      if (id != nullptr && !Has(idle.jobs, *id)) idle.jobs.push_back(*id);
      return id != nullptr && scene.UseOfJob(*id).IsAllIdle();
    };
    if (std::ranges::all_of(holder->pods, add_job_of)) all.push_back(std::move(idle));
  }
  return all;
}

class ReliefTrials {
 public:
  ReliefTrials(const Scene& scene, const std::vector<WaitingJob>& waiting) : scene_(scene) {
    // Where the twin does not see what blocks a job, it cannot tell what would start it.
    for (const WaitingJob& job : waiting) {
      if (job.standing.twin_knows && !job.standing.disagree && job.standing.starts == false) {
        waiting_.push_back(&job);
      }
    }
    if (!waiting_.empty()) evicted_anyway_ = Try({}, "").evicts;
  }

  [[nodiscard]] Relief Try(const std::vector<IdleJobs>& ended, const std::string& node) const {
    Relief relief{.release = {.cluster = scene_.view.inputs.name, .node = node}};
    for (const IdleJobs& each : ended) {
      relief.holders.push_back({each.holder->ns, each.holder->workload});
      for (const std::string& pod : each.holder->pods) relief.release.pods.push_back({each.holder->ns, pod});
    }
    if (waiting_.empty()) return relief;
    const std::unique_ptr<Twin> twin = scene_.NewTwin(WithNodeInOrder(scene_.setup, node));
    for (const IdleJobs& each : ended) {
      for (const size_t id : each.jobs) twin->End(id);
    }
    for (const Eviction& eviction : twin->Settle().evictions) {
      const JobName name = NameOfJob(twin->Jobs()[eviction.job]);
      if (eviction.pods > 0 && !Has(evicted_anyway_, name) && !Has(relief.evicts, name)) {
        relief.evicts.push_back(name);
      }
    }
    const auto runs = [&](size_t id) { return twin->StateOf(twin->Jobs()[id]) == TwinJob::State::kRunning; };
    for (const WaitingJob* job : waiting_) {
      if (std::ranges::all_of(scene_.parties[job->party].in_twin, runs) && !Has(relief.holders, job->name)) {
        relief.starts.push_back(job->name);
      }
    }
    return relief;
  }

  // No holder of the answer can be left out. The cheapest are left out first.
  [[nodiscard]] std::optional<Relief> TryTogether(std::vector<IdleJobs> ended,
                                                  const std::vector<Relief>& alone) const {
    Relief relief = Try(ended, "");
    const auto needs_several = [&](const JobName& job) {
      return std::ranges::none_of(alone, [&](const Relief& each) { return Has(each.starts, job); });
    };
    const auto found = std::ranges::find_if(relief.starts, needs_several);
    if (found == relief.starts.end()) return std::nullopt;
    const JobName job{found->ns, found->workload};  // A copy, since `relief` is replaced.
    for (size_t at = ended.size(); at-- > 0 && ended.size() > 2;) {
      std::vector<IdleJobs> fewer = ended;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(at));
      if (Relief tried = Try(fewer, ""); Has(tried.starts, job)) {
        relief = std::move(tried);
        ended = std::move(fewer);
      }
    }
    return relief;
  }

 private:
  const Scene& scene_;
  std::vector<const WaitingJob*> waiting_;
  std::vector<JobName> evicted_anyway_;
};

}  // namespace

std::vector<Relief> TryReliefs(const Scene& scene, const std::vector<WaitingJob>& waiting,
                               const Candidates& candidates, Notes& notes) {
  if (!scene.AsItIs().KnowsNodes() || !scene.live.Listed("Pod")) return {};
  std::vector<IdleJobs> idle = WhollyIdle(candidates.holders, scene);
  std::vector<std::string> nodes = candidates.nodes;
  std::erase_if(nodes, [&](const std::string& name) {
    const Node* node = FindObject(scene.setup.nodes, "", name);
    return node == nullptr || !IsOutOfService(*node);
  });
  if (idle.empty() && nodes.empty()) return {};

  const int64_t objects = 1 + std::ssize(scene.live.pods) + 4 * std::ssize(scene.live.nodes);
  const auto most =
      static_cast<size_t>(std::clamp(kObjectsInAllTries / objects, kFewestOfEachKind, kMostOfEachKind));
  if (std::max(idle.size(), nodes.size()) > most) notes.Assume("status.tries-limited", {{"count", most}});
  idle.resize(std::min(idle.size(), most));
  nodes.resize(std::min(nodes.size(), most));

  const ReliefTrials trials(scene, waiting);
  std::vector<Relief> reliefs;
  reliefs.reserve(idle.size() + 1 + nodes.size());
  for (const IdleJobs& each : idle) reliefs.push_back(trials.Try({each}, ""));
  if (auto together = idle.size() > 1 ? trials.TryTogether(idle, reliefs) : std::nullopt) {
    reliefs.push_back(*std::move(together));
  }
  for (const std::string& node : nodes) reliefs.push_back(trials.Try({}, node));
  return reliefs;
}

}  // namespace gpuplan::status
