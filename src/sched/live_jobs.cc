#include "sched/live_jobs.h"

#include "fleet/owners.h"

namespace gpuplan {
namespace {

class JobFinder {
 public:
  explicit JobFinder(const Objects& objects) : objects_(objects) {
    for (const kueue::Workload& workload : objects.kueue_workloads) {
      const OwnerRef owner =
          workload.meta.owner.value_or(OwnerRef{.kind = "Workload", .name = workload.meta.name});
      jobs_.push_back({workload.meta.ns, owner.kind, owner.name, &workload});
    }
    std::ranges::stable_sort(jobs_, {},
                             [](const LiveJob& job) { return job.workload->created.value_or(Time::max()); });
    // Of several Workloads of one owner, the last that has not finished stands for it.
    for (const bool finished : {true, false}) {
      for (size_t i = 0; i < jobs_.size(); ++i) {
        if (jobs_[i].workload->finished != finished) continue;
        known_[{jobs_[i].ns, "Workload", jobs_[i].workload->meta.name}] = i;
        known_[{jobs_[i].ns, jobs_[i].kind, jobs_[i].name}] = i;
      }
    }
  }

  std::vector<LiveJob> Find() && {
    for (const Pod& pod : objects_.pods) {
      const size_t job = JobOf(pod);
      jobs_[job].pods.push_back(&pod);
    }
    return std::move(jobs_);
  }

 private:
  using Key = std::array<std::string, 3>;

  size_t JobOf(const Pod& pod) {
    const std::string& ns = pod.meta.ns;
    const Labels& labels = pod.meta.labels;
    std::vector<Key> keys = {{ns, "Workload", pod.spec ? pod.spec->kueue_workload : ""},
                             {ns, "Workload", std::string(labels["kueue.x-k8s.io/pod-group-name"])},
                             {ns, "JobSet", std::string(labels["jobset.sigs.k8s.io/jobset-name"])},
                             {ns, "Pod", pod.meta.name}};
    for (const OwnerRef& owner : OwnerChain(objects_, pod)) keys.push_back({ns, owner.kind, owner.name});
    for (const Key& key : keys) {
      const size_t* job = FindOrNull(known_, key);
      // A pod that outlives its Workload runs outside the quota.
      if (job != nullptr && jobs_[*job].workload != nullptr &&
          (pod.finished || !jobs_[*job].workload->finished)) {
        return *job;
      }
    }
    Key top = keys.back();
    if (pod.spec && !pod.spec->pod_group.empty()) top = {ns, "PodGroup", pod.spec->pod_group};
    const auto [entry, is_new] = plain_.try_emplace(top, jobs_.size());
    if (is_new) jobs_.push_back({top[0], top[1], top[2]});
    return entry->second;
  }

  const Objects& objects_;
  std::vector<LiveJob> jobs_;
  std::map<Key, size_t> known_;
  std::map<Key, size_t> plain_;
};

}  // namespace

std::vector<LiveJob> LiveJobsOf(const Objects& objects) { return JobFinder(objects).Find(); }

bool IsGang(std::string_view kind, const PodSpec& spec) {
  return !spec.pod_group.empty() || kind == "JobSet" || kind == "RayCluster" ||
         (kind.ends_with("Job") && kind != "Job" && kind != "CronJob");
}

SharedSpec SpecOf(const Pod& pod) {
  if (pod.spec) return pod.spec;
  return std::make_shared<const PodSpec>(PodSpec{.containers = {{pod.requests}}, .nodes = pod.constraints});
}

}  // namespace gpuplan
