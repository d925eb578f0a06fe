#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sched/kueue/admitter.h"
#include "sched/live_jobs.h"
#include "sched/quota_ledger.h"
#include "sched/twin_job.h"
#include "sched/volcano/board.h"

namespace gpuplan {

namespace volcano {
struct Cycle;
}

// The objects less the work that runs or waits: what an administrator edits.
Objects SetupOf(const Objects& objects);

// A cluster's whole way from a job to its nodes: Kueue, the API server's quotas, kube-scheduler or Volcano,
// the kubelet's NUMA check and the autoscaler.
class Twin {
 public:
  enum class Start { kAsItIs, kEmpty };  // Empty but for the pods of DaemonSets.

  struct Outcome {
    std::vector<Eviction> evictions;
    std::vector<size_t> circling;  // Jobs that would go on evicting each other for ever.
  };

  // `live` must outlive it.
  Twin(Objects setup, const Objects& live, Start start, std::optional<Time> now)
      : Twin(std::move(setup), live, LiveJobsOf(live), start, now) {}
  // For many twins of one cluster, whose jobs are found once.
  Twin(Objects setup, const Objects& live, const std::vector<LiveJob>& jobs, Start start,
       std::optional<Time> now);

  void Reconfigure(Objects setup);
  // The node must have been cordoned.
  void Drain(const std::string& node);
  // It is Volcano's if it has a `group` or its pods name that scheduler, and the setup has Volcano's objects.
  void Submit(const Job& job);
  void Submit(const kueue::Workload& workload);
  // Pods that a controller is already trying to make, past Kueue.
  TwinJob& SubmitPods(const Job& job);
  // Its owner deletes it.
  void End(size_t id);
  // They are deleted and made again, by hand if no controller does.
  void Restart(const std::vector<PodId>& pods);
  // Takes back the jobs from this one on, with the nodes that were added for them.
  void Withdraw(size_t first);

  // Runs until nothing more happens. Growing, it adds nodes to pools as far as their limits allow.
  Outcome Settle();
  void Grow();

  // For a long run of AddReplica: see Shortlist.
  void SampleHosts(bool explains) {
    placer_.shortlists.emplace();
    placer_.explains = explains;
  }
  // Nobody will ask why a job waits.
  void SkipReasons() { placer_.explains = false; }
  // Submits the pods of one replica, as a gang, and settles and grows as far as they need. It is the last
  // job. Returns what was evicted.
  std::vector<Eviction> AddReplica(const Job& replica, bool may_be_queued);

  [[nodiscard]] const std::deque<TwinJob>& Jobs() const { return jobs_; }
  [[nodiscard]] TwinJob::State StateOf(const TwinJob& job) const;
  // Of the jobs that lack pods, and are not Volcano's.
  [[nodiscard]] std::vector<size_t> PlacementOrder() const;
  [[nodiscard]] bool IsPlacedByTopology(const TwinJob& job) const;
  Reasons WhyWaiting(const TwinJob& job);
  [[nodiscard]] const Objects& Setup() const { return setup_; }
  [[nodiscard]] const kueue::Admitter& Kueue() const { return admitter_; }
  [[nodiscard]] const volcano::Board& Volcano() const { return volcano_; }
  [[nodiscard]] const Placer& Nodes() const { return placer_; }
  [[nodiscard]] const QuotaLedger& Quotas() const { return ledger_; }
  [[nodiscard]] bool KnowsNodes() const { return setup_.Listed("Node") || !setup_.node_pools.empty(); }

 private:
  void Adopt(const LiveJob& live, NameMap<PodId>& claimants);
  void SubmitUnseen(const Objects& live, std::set<std::array<std::string, 3>> seen);
  void AdoptUnseenPods(TwinJob& job, bool has_pods_elsewhere);
  void AddWorkload(TwinJob job, const kueue::Workload& workload);
  TwinJob& Add(TwinJob job);
  void AddLacks(const std::vector<PodSet>& sets, TwinJob& job) const;
  TwinJob& AddPods(const Job& job, std::optional<volcano::Membership> group);
  void ReadSetup();

  void StartPods(TwinJob& job);
  Eviction StopPods(size_t id, std::vector<PodId> pods);
  void DropLacks(TwinJob& job);
  void Interrupt(const std::vector<PodId>& victims, EvictionCause cause, std::optional<size_t> by);
  void Follow(const kueue::Decision& decision);
  void CreatePods(TwinJob& job);
  bool PlacePods(size_t id, bool may_grow);
  bool PlaceAll(bool may_grow);

  void ConfigureVolcano();
  void CreateVolcanoPods(size_t id);
  std::set<size_t> Follow(const volcano::Cycle& cycle);
  // Until nothing more happens. Returns whether it evicted any.
  bool RunVolcano(std::vector<size_t>& circling);
  void GrowForVolcano();

  Objects setup_;
  std::optional<Time> now_;
  Start start_;
  kueue::Admitter admitter_;
  Placer placer_{setup_};
  QuotaLedger ledger_;
  volcano::Board volcano_;
  std::deque<TwinJob> jobs_;
  std::set<size_t> unended_;  // Less Volcano's, which its board has.
  std::vector<size_t> job_of_entry_;
  std::vector<Eviction> evictions_;
  bool has_grown_ = false;
};

}  // namespace gpuplan
