#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/message.h"
#include "model/objects.h"
#include "sched/volcano/amounts.h"

namespace gpuplan::volcano {

// The plugin that divides the cluster among queues.
enum class Sharing { kNone, kProportion, kCapacity };
constexpr auto NamesOf(Sharing) { return std::array{"none", "proportion", "capacity"}; }

// A queue, with the figures that the plugin keeps. Those of use include the queues below it.
struct Account {
  Queue spec;
  bool is_implied = false;  // Volcano makes "root" and "default" itself.
  std::optional<size_t> parent;
  std::vector<size_t> children;

  Amounts guarantee;
  Amounts ceiling;  // Its capability, as far as the others' guarantees leave room.
  Amounts deserved;

  Amounts allocated;
  Amounts requested;  // With the pods that wait.
  Amounts inqueue;    // Promised to jobs that are enqueued and do not run yet.
  Amounts elastic;    // Held beyond what jobs need at least.
  bool has_jobs = false;
};

// Where a request goes over a limit.
struct Excess {
  size_t queue = 0;
  Id resource = 0;
  double wanted = 0;
  double taken = 0;
  double limit = 0;
};

class QueueTree {
 public:
  QueueTree() = default;
  QueueTree(const Objects& setup, const Config& config, Amounts cluster, NameTable& resources);

  [[nodiscard]] std::optional<size_t> Find(std::string_view name) const;
  // Calls `visit(account)` for it and each queue above it.
  void ForEachUp(size_t queue, auto visit) {
    for (std::optional<size_t> at = queue; at; at = accounts[*at].parent) visit(accounts[*at]);
  }
  void ClearUse();
  // The proportion plugin's division of the cluster, by what each queue requests.
  void Apportion();

  [[nodiscard]] std::optional<Excess> CheckEnqueue(size_t queue, const Amounts& least) const;
  [[nodiscard]] std::optional<Excess> CheckAllocate(size_t queue, const Amounts& pod) const;
  [[nodiscard]] bool MayReclaim(size_t queue, const Amounts& pod) const;
  // `allocated` is what its queue holds, less earlier victims.
  [[nodiscard]] bool MayLose(size_t queue, const Amounts& allocated, const Amounts& victim,
                             const Amounts& reclaimer) const;

  [[nodiscard]] double ShareOf(size_t queue) const;
  [[nodiscard]] bool GoesBefore(size_t a, size_t b) const;
  // How many queues are above both.
  [[nodiscard]] size_t AncestorsInCommon(size_t a, size_t b) const;

  [[nodiscard]] bool IsAtOrBelow(size_t queue, size_t top) const { return Has(PathTo(queue), top); }
  [[nodiscard]] bool IsHierarchy() const { return is_hierarchy_; }

  Sharing sharing = Sharing::kNone;
  Amounts total;
  std::vector<Account> accounts;  // In order of name.
  std::optional<Message> flaw;    // A hierarchy with one schedules nothing. It is known once use is tallied.

 private:
  void Link();
  void Bound(const std::vector<size_t>& siblings, const Amounts& above, NameTable& resources);
  void FillWithWater(Id resource);
  [[nodiscard]] std::vector<size_t> PathTo(size_t queue) const;

  std::optional<Message> rootless_;
  bool is_hierarchy_ = false;
  bool orders_queues_ = false;
};

}  // namespace gpuplan::volcano
