#pragma once

#include <optional>
#include <vector>

#include "sched/twin_job.h"
#include "sched/volcano/amounts.h"

namespace gpuplan::volcano {

// Pods of a gang that are alike.
struct Role {
  SharedShape shape;
  Amounts each;
  size_t part = 0;
  std::optional<size_t> task;  // Among its group's minimums.
  int64_t waiting = 0;         // They exist, and have no node.
  int64_t placed = 0;
};

// A subgroup. The first part of every gang has the pods that are in none.
struct Part {
  std::optional<size_t> policy;
  std::vector<std::string> values;
  int64_t ready = 0;
};

// A PodGroup with its pods, as the scheduler counts them.
class Gang {
 public:
  // `its_member` must outlive it.
  Gang(size_t its_id, const TwinJob& job, const Membership& its_member, const Hosts& hosts,
       NameTable& resources);

  // A pod gets a node, or with a sign of -1 loses it.
  void Count(size_t role, int64_t sign);
  [[nodiscard]] size_t RoleOf(const SharedShape& shape) const;

  [[nodiscard]] const GroupSpec& Spec() const { return member->spec; }
  [[nodiscard]] bool HasItsMembers() const { return ready >= member->MinMember(); }
  [[nodiscard]] bool IsPartReady(size_t part) const;
  // By its own minimum, and by those of its tasks and subgroups.
  [[nodiscard]] bool IsReady() const;
  [[nodiscard]] int64_t Waiting() const;
  [[nodiscard]] int64_t Existing() const;

  size_t id;
  const Membership* member;
  std::optional<size_t> queue;
  bool is_enqueued = false;
  std::vector<Role> roles;
  std::vector<Part> parts{1};
  std::vector<PodId> pods;
  Amounts least;
  Amounts allocated;
  int64_t ready = 0;  // Pods that have nodes, have succeeded, or ask for nothing.
  Reasons reasons;

 private:
  size_t AddRole(const SharedShape& shape, NameTable& resources);
  Role Classify(const Labels& labels);
  void CountReady(const Role& role, int64_t count);

  std::vector<int64_t> ready_by_task_;
};

}  // namespace gpuplan::volcano
