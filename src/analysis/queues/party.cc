#include "analysis/queues/party.h"

#include <set>

#include "fleet/owners.h"
#include "sched/kueue/from_job.h"
#include "sched/live_jobs.h"

namespace gpuplan {
namespace {

// The object and its owners, nearest first.
std::vector<OwnerRef> LineOf(const Objects& objects, const std::string& kind, const Metadata& meta) {
  std::vector<OwnerRef> line = {{.kind = kind, .name = meta.name}};
  Append(line, OwnerChain(objects, Pod{.meta = meta}));
  return line;
}

// Empty if it has all its pods. Of several pod sets, nothing tells which lacks some.
std::optional<Job> PodsNotMade(const ShortJob& controller, const Party& party, const Objects& objects) {
  const bool replaces_pods =
      Has(std::array{"Job", "Deployment", "ReplicaSet", "StatefulSet"}, controller.kind);
  const auto is_its_own = [&](const Pod* pod) {
    return (!pod->finished || !replaces_pods) &&
           std::ranges::any_of(OwnerChain(objects, *pod), [&](const OwnerRef& owner) {
             return owner.kind == controller.kind && owner.name == controller.meta.name;
           });
  };
  const int64_t made = std::max<int64_t>(controller.made, std::ranges::count_if(party.pods, is_its_own));
  Job job = controller;
  job.pod_sets.front().count -= made;
  if (made > 0 && (job.pod_sets.size() > 1 || job.pod_sets.front().count <= 0)) return std::nullopt;
  return job;
}

using Parties = std::map<std::pair<std::string, std::string>, Party>;

Party& PartyNamed(const std::string& ns, const OwnerRef& name, Parties& parties) {
  const JobName named{ns, name.KindAndName()};
  return parties.try_emplace({named.ns, named.workload}, Party{named}).first->second;
}

void AddController(const ShortJob& controller, const Objects& objects, Parties& parties) {
  const std::vector<OwnerRef> line = LineOf(objects, controller.kind, controller.meta);
  const auto known = std::ranges::find_if(
      line, [&](const OwnerRef& each) { return parties.contains({controller.meta.ns, each.KindAndName()}); });
  const OwnerRef& top = known != line.end() ? *known : line.back();
  Party& party = PartyNamed(controller.meta.ns, top, parties);
  std::optional<Job> missing = PodsNotMade(controller, party, objects);
  if (!missing) return;
  party.controllers.push_back(&controller);
  // Kueue's Workload stands for the pods of a job that it manages.
  const auto workloads = kueue::WorkloadsFor(controller, objects);
  if (controller.suspended || !party.workloads.empty() || !workloads || !workloads->empty()) return;
  missing->kind = top.kind;
  missing->meta.name = top.name;
  party.missing.push_back(*std::move(missing));
}

}  // namespace

void Party::Merge(const Party& other) {
  Append(pods, other.pods);
  Append(workloads, other.workloads);
  Append(groups, other.groups);
  Append(controllers, other.controllers);
  Append(missing, other.missing);
  Append(in_twin, other.in_twin);
  is_part |= other.is_part;
}

std::vector<OwnerRef> Party::Names(const Objects& objects) const {
  const size_t slash = name.workload.find('/');
  std::vector<OwnerRef> names = {
      {.kind = name.workload.substr(0, slash), .name = name.workload.substr(slash + 1)}};
  for (const Pod* pod : pods) Append(names, LineOf(objects, "Pod", pod->meta));
  for (const kueue::Workload* each : workloads) Append(names, LineOf(objects, "Workload", each->meta));
  for (const volcano::PodGroup* each : groups) Append(names, LineOf(objects, "PodGroup", each->meta));
  for (const ShortJob* each : controllers) Append(names, LineOf(objects, each->kind, each->meta));
  std::set<std::string> seen;
  std::erase_if(names, [&](const OwnerRef& each) { return !seen.insert(each.KindAndName()).second; });
  return names;
}

std::optional<Time> Party::WaitingSince() const {
  std::optional<Time> since;
  const auto take = [&](std::optional<Time> time) {
    if (time) since = std::min(since.value_or(*time), *time);
  };
  for (const kueue::Workload* workload : workloads) {
    std::optional<Time> last = workload->created;
    for (const Statement& said : workload->statements) {
      if (said.topic == Statement::Topic::kPreempted || said.topic == Statement::Topic::kEvicted) {
        last = std::max(last, said.at);
      }
    }
    if (!workload->finished && (!workload->admission || workload->awaits_checks)) take(last);
  }
  for (const Pod* pod : pods) {
    if (!pod->finished && (pod->IsPending() || !pod->statements.empty())) take(pod->created);
  }
  for (const volcano::PodGroup* group : groups) {
    if (group->phase <= volcano::Phase::kInqueue) take(group->created);
  }
  // One that has had pods may have been scaled up a moment ago.
  for (const ShortJob* controller : controllers) {
    if (pods.empty() && workloads.empty() && controller->made == 0 && !controller->suspended) {
      take(controller->created);
    }
  }
  return since;
}

std::vector<Party> PartiesOf(const Objects& objects) {
  Parties parties;
  for (const LiveJob& job : LiveJobsOf(objects)) {
    Party& party = PartyNamed(job.ns, {.kind = job.kind, .name = job.name}, parties);
    Append(party.pods, job.pods);
    if (job.workload != nullptr) party.workloads.push_back(job.workload);
    if (job.group != nullptr) party.groups.push_back(job.group);
  }
  // A Deployment leaves its pods to a ReplicaSet, and a JobSet to its Jobs.
  std::set<std::pair<std::string, std::string>> delegating;
  for (const Workload& each : objects.workloads) {
    if (each.meta.owner) delegating.emplace(each.meta.ns, each.meta.owner->KindAndName());
  }
  for (const ShortJob& controller : objects.short_jobs) {
    if (controller.suspended ||
        !delegating.contains({controller.meta.ns, controller.kind + "/" + controller.meta.name})) {
      AddController(controller, objects, parties);
    }
  }
  std::vector<Party> all;
  for (auto& [name, party] : parties) all.push_back(std::move(party));
  return all;
}

}  // namespace gpuplan
