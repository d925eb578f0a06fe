#pragma once

#include <optional>
#include <vector>

#include "sched/live_jobs.h"
#include "sched/pod_shape.h"

// Which jobs are Volcano's, and the PodGroups that they have or would get.
namespace gpuplan::volcano {

struct Membership {
  GroupSpec spec;  // Its minimum and its priority are filled in.
  std::optional<Time> created;
  bool is_live = false;  // Otherwise the webhook has yet to let it in.
  bool was_enqueued = false;
  std::vector<Labels> succeeded;  // Such pods still count towards its minimum.

  [[nodiscard]] int64_t MinMember() const { return spec.min_member.value_or(0); }
};

// Both are empty if it is not Volcano's, or nothing of Volcano was read.
std::optional<Membership> MembershipOf(const Job& job, const Objects& setup);
std::optional<Membership> MembershipOf(const LiveJob& job, const Objects& setup);

// The pods that its controller has yet to make.
std::vector<PodSet> PodsToCome(const LiveJob& job);

// Once pods were taken from a job, or made smaller.
void FitGroupToPods(Job& job);

}  // namespace gpuplan::volcano
