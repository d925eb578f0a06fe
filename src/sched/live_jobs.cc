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
    for (const volcano::PodGroup& group : objects_.pod_groups) {
      if (group.phase <= volcano::Phase::kInqueue) JobOf(group);
    }
    return std::move(jobs_);
  }

 private:
  using Key = std::array<std::string, 3>;

  [[nodiscard]] const Job* MakerOf(const Metadata& group) const {
    if (!group.owner) return nullptr;
    const Job* job = FindObject(objects_.jobs, group.ns, group.owner->name);
    if (job != nullptr && job->kind == group.owner->kind) return job;
    const ShortJob* other = FindObject(objects_.short_jobs, group.ns, group.owner->name);
    return other != nullptr && other->kind == group.owner->kind && !other->suspended && other->made == 0
               ? other
               : nullptr;
  }

  // It goes by the name of its top owner, which is the one that people know.
  size_t JobOf(const volcano::PodGroup& group, const Pod* pod = nullptr) {
    const auto [entry, is_new] =
        plain_.try_emplace({group.meta.ns, "PodGroup", group.meta.name}, jobs_.size());
    if (!is_new) return entry->second;
    std::vector<OwnerRef> owners = OwnerChain(objects_, Pod{.meta = group.meta});
    if (pod != nullptr && pod->meta.owner && !owners.empty()) owners = OwnerChain(objects_, *pod);
    const OwnerRef top =
        owners.empty() ? OwnerRef{.kind = "PodGroup", .name = group.meta.name} : owners.back();
    jobs_.push_back({.ns = group.meta.ns,
                     .kind = top.kind,
                     .name = top.name,
                     .group = &group,
                     .maker = MakerOf(group.meta)});
    return entry->second;
  }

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
    if (const auto* group = pod.spec ? FindObject(objects_.pod_groups, ns, pod.spec->pod_group) : nullptr) {
      return JobOf(*group, &pod);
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
