#include "sched/volcano/membership.h"

namespace gpuplan::volcano {
namespace {

// Each task's own minimum first, where the job's leaves room for them all. Then by priority.
Resources LeastOf(const Job& job, const GroupSpec& spec, const Objects& setup) {
  std::vector<std::pair<SharedShape, int64_t>> left;
  left.reserve(job.pod_sets.size());
  for (const PodSet& pods : job.pod_sets) {
    left.emplace_back(ShapeOfPod(job.meta.ns, pods.labels, pods.spec, setup), pods.count);
  }
  std::ranges::stable_sort(left, std::greater(), [](const auto& each) { return each.first->priority; });
  Resources sum;
  int64_t lacking = spec.min_member.value_or(0);
  const auto take = [&](std::optional<std::string_view> task, int64_t wanted) {
    for (auto& [shape, count] : left) {
      if (task && shape->labels[kTaskLabel] != task) continue;
      const int64_t taken = std::clamp<int64_t>(wanted, 0, count);
      for (const auto& [name, amount] : shape->requests) AddResources(sum, {{name, Times(amount, taken)}});
      for (int64_t* each : {&count, &wanted, &lacking}) *each -= taken;
    }
  };
  int64_t of_tasks = 0;
  for (const TaskMinimum& each : spec.min_tasks) of_tasks += each.count;
  if (of_tasks <= lacking) {
    for (const TaskMinimum& each : spec.min_tasks) take(each.task, each.count);
  }
  take(std::nullopt, lacking);
  return sum;
}

// A class that does not exist counts as none.
void FillPriority(GroupSpec& spec, const Objects& setup) {
  if (spec.priority) return;
  const PriorityClass* known = FindObject(setup.priority_classes, "", spec.priority_class);
  if (known == nullptr) known = PriorityClassOf({}, setup);
  spec.priority = known != nullptr ? known->value : 0;
}

// What Volcano's controller makes for pods that come without a PodGroup.
GroupSpec GroupOfPlainPods(const PodSpec& pod, int64_t count) {
  const bool is_gang = !pod.pod_group.empty() && !pod.pod_group.starts_with("podgroup-");
  return {.queue = pod.volcano_queue.empty() ? std::string(kDefaultQueue) : pod.volcano_queue,
          .min_member = is_gang ? count : 1,
          .priority = pod.priority,
          .priority_class = pod.priority_class,
          .delays_pods = false};
}

}  // namespace

std::optional<Membership> MembershipOf(const Job& job, const Objects& setup) {
  if (!setup.HasVolcano() || job.pod_sets.empty()) return std::nullopt;
  const PodSpec& pod = *job.pod_sets.front().spec;
  if (!job.group && pod.scheduler != kSchedulerName) return std::nullopt;
  const PodGroup* named = FindObject(setup.pod_groups, job.meta.ns, pod.pod_group);
  GroupSpec spec = job.group.value_or(named != nullptr ? named->spec : GroupOfPlainPods(pod, PodsIn(job)));
  if (!spec.min_member) spec.min_member = PodsIn(job);
  if (!spec.min_resources && spec.sums_resources) spec.min_resources = LeastOf(job, spec, setup);
  FillPriority(spec, setup);
  return Membership{std::move(spec)};
}

std::optional<Membership> MembershipOf(const LiveJob& job, const Objects& setup) {
  if (!setup.HasVolcano() || job.workload != nullptr) return std::nullopt;
  const auto unfinished = std::ranges::find(job.pods, false, &Pod::finished);
  const Pod* pod = unfinished != job.pods.end() ? *unfinished : nullptr;
  Membership member{.is_live = true};
  if (job.group != nullptr) {
    const bool is_anothers = pod != nullptr && SpecOf(*pod)->scheduler.empty();
    if (is_anothers || (pod == nullptr && job.group->phase > Phase::kInqueue)) return std::nullopt;
    member.spec = job.group->spec;
    member.created = job.group->created;
    member.was_enqueued = job.group->phase != Phase::kPending;
    member.spec.delays_pods = job.maker != nullptr && job.maker->group.value_or(GroupSpec()).delays_pods;
  } else if (pod != nullptr && SpecOf(*pod)->scheduler == kSchedulerName) {
    member.spec = GroupOfPlainPods(*pod->spec, std::ranges::count(job.pods, false, &Pod::failed));
    member.created = pod->created;
    member.was_enqueued = true;
  } else {
    return std::nullopt;
  }
  for (const Pod* each : job.pods) {
    if (each->finished && !each->failed) member.succeeded.push_back(each->meta.labels);
  }
  FillPriority(member.spec, setup);
  return member;
}

// Only a vcjob's pods tell which of its sets they are from.
std::vector<PodSet> PodsToCome(const LiveJob& job) {
  if (job.maker == nullptr || job.maker->finished) return {};
  std::vector<PodSet> sets = job.maker->pod_sets;
  for (const Pod* pod : job.pods) {
    const auto its_set = std::ranges::find_if(sets, [&](const PodSet& pods) {
      const Labels& labels = pod->meta.labels;
      return !labels[kTaskLabel].empty() && pods.labels[kTaskLabel] == labels[kTaskLabel] &&
             pods.labels[kPartitionLabel] == labels[kPartitionLabel];
    });
    if (its_set == sets.end()) return {};
    --its_set->count;
  }
  std::erase_if(sets, [](const PodSet& pods) { return pods.count <= 0; });
  return sets;
}

void FitGroupToPods(Job& job) {
  if (!job.group) return;
  GroupSpec& spec = *job.group;
  spec.sums_resources |= std::exchange(spec.min_resources, std::nullopt).has_value();
  if (spec.min_member > PodsIn(job)) spec.min_member.reset();
  for (TaskMinimum& least : spec.min_tasks) {
    int64_t count = 0;
    for (const PodSet& pods : job.pod_sets) count += pods.labels[kTaskLabel] == least.task ? pods.count : 0;
    least.count = std::min(least.count, count);
  }
}

}  // namespace gpuplan::volcano
