#include "sched/volcano/gang.h"

#include "fleet/node_match.h"

namespace gpuplan::volcano {

Gang::Gang(size_t its_id, const TwinJob& job, const Membership& its_member, const Hosts& hosts,
           NameTable& resources)
    : id(its_id),
      member(&its_member),
      pods(job.pods),
      least(Spec().min_resources.value_or(Resources()), resources),
      ready_by_task_(Spec().min_tasks.size()) {
  for (const Labels& labels : member->succeeded) CountReady(Classify(labels), 1);
  for (const PodId pod : pods) {
    Role& role = roles[AddRole(hosts.PodAt(pod).shape, resources)];
    ++role.placed;
    allocated.Add(role.each);
    CountReady(role, 1);
  }
  for (const TwinJob::Lack& lack : job.lacks) {
    if (lack.waiting.count == 0 || lack.waiting.shape->flaw) continue;
    Role& role = roles[AddRole(lack.waiting.shape, resources)];
    role.waiting += lack.waiting.count;
    if (role.each.IsZero()) CountReady(role, lack.waiting.count);
  }
}

// A role that has only its task and its part.
Role Gang::Classify(const Labels& labels) {
  Role role;
  const auto task = std::ranges::find(Spec().min_tasks, labels[kTaskLabel], &TaskMinimum::task);
  if (task != Spec().min_tasks.end()) role.task = task - Spec().min_tasks.begin();
  for (size_t at = 0; at < Spec().subgroups.size(); ++at) {
    const SubGroupPolicy& policy = Spec().subgroups[at];
    Part part{at};
    for (const std::string& key : policy.keys) part.values.emplace_back(labels[key]);
    if (part.values.empty() || Has(part.values, "") || !Selects(policy.pods, labels)) continue;
    const auto known = std::ranges::find_if(
        parts, [&](const Part& each) { return each.policy == at && each.values == part.values; });
    role.part = static_cast<size_t>(known - parts.begin());
    if (known == parts.end()) parts.push_back(std::move(part));
    break;
  }
  return role;
}

size_t Gang::RoleOf(const SharedShape& shape) const {
  return static_cast<size_t>(std::ranges::find(roles, shape, &Role::shape) - roles.begin());
}

size_t Gang::AddRole(const SharedShape& shape, NameTable& resources) {
  const size_t at = RoleOf(shape);
  if (at < roles.size()) return at;
  Role& role = roles.emplace_back(Classify(shape->labels));
  role.shape = shape;
  role.each = {shape->requests, resources};
  return at;
}

void Gang::CountReady(const Role& role, int64_t count) {
  ready += count;
  parts[role.part].ready += count;
  if (role.task) ready_by_task_[*role.task] += count;
}

void Gang::Count(size_t role, int64_t sign) {
  Role& counted = roles[role];
  counted.placed += sign;
  allocated.Add(counted.each, static_cast<double>(sign));
  if (!counted.each.IsZero()) CountReady(counted, sign);
}

bool Gang::IsPartReady(size_t part) const {
  const std::optional<size_t>& policy = parts[part].policy;
  return policy ? parts[part].ready >= Spec().subgroups[*policy].size : IsReady();
}

bool Gang::IsReady() const {
  if (!HasItsMembers()) return false;
  int64_t of_tasks = 0;
  bool has_its_tasks = true;
  for (size_t task = 0; task < ready_by_task_.size(); ++task) {
    of_tasks += Spec().min_tasks[task].count;
    has_its_tasks &= ready_by_task_[task] >= Spec().min_tasks[task].count;
  }
  for (size_t at = 0; at < Spec().subgroups.size(); ++at) {
    const SubGroupPolicy& policy = Spec().subgroups[at];
    const auto is_ready = [&](const Part& part) { return part.policy == at && part.ready >= policy.size; };
    if (std::ranges::count_if(parts, is_ready) < policy.min_groups) return false;
  }
  // The tasks' minimums count only if the gang's own covers them.
  return has_its_tasks || member->MinMember() < of_tasks;
}

int64_t Gang::Waiting() const {
  int64_t count = 0;
  for (const Role& role : roles) count += role.waiting;
  return count;
}

int64_t Gang::Existing() const { return std::ssize(pods) + std::ssize(member->succeeded) + Waiting(); }

}  // namespace gpuplan::volcano
