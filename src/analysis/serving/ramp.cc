#include "analysis/serving/ramp.h"

#include <queue>
#include <unordered_map>

#include "analysis/serving/quota_rises.h"
#include "analysis/serving/replica.h"
#include "sched/twin.h"

namespace gpuplan::serving {
namespace {

constexpr int64_t kMostPodsAdded = 50'000;

Stop StopOf(const Reasons& reasons) {
  const Blocker blocker = reasons.empty() ? Blocker::kUnknown : reasons.front().blocker;
  return blocker == Blocker::kQuota || blocker == Blocker::kQueueOrder ? Stop::kQuota : Stop::kNoRoom;
}

class Ramper {
 public:
  Ramper(const World& world, size_t site, const Moves& moves, bool explains)
      : world_(world),
        site_(world.sites[site]),
        demands_(DemandsAfter(moves, world)),
        twin_(SetupAfter(moves, site, world), site_.Live(), site_.jobs, Twin::Start::kAsItIs, world.clock),
        ramp_{site_.first, std::vector<Fate>(site_.count)},
        runs_(site_.count) {
    twin_.SampleHosts(explains);
    FindJobs();
    for (const Move& move : moves) {
      for (const Move::Idler& idler : move.idlers) {
        if (move.site == site) EndService(idler.service);
      }
    }
    for (const std::string& node : site_.lost_nodes) twin_.Drain(node);
    twin_.Settle();
    twin_.Grow();
    for (const size_t id : world.IdsIn(site)) Recount(id, -kNever);
  }

  Ramp Run(const Reach& reach) && {
    while (NextGrowth() <= world_.goal + kTolerance && pods_added_ < kMostPodsAdded) PlaceNext();
    NoteGoal();
    if (reach.kind == Reach::Kind::kRollouts) TryOneMoreOfEach();
    while (!asks_.empty() && pods_added_ < kMostPodsAdded && GoesOn(reach)) PlaceNext();
    ramp_.reached = NextGrowth();
    return std::move(ramp_);
  }

 private:
  struct Progress {
    std::vector<size_t> jobs;
    int64_t added = 0;
    int64_t replicas = 0;  // That run.
    std::optional<Stop> refused;
    bool is_queued = false;  // By Kueue.
    bool is_asking = false;
  };
  // Of those that ask at once, as for a minimum that was set beforehand, the largest pods go first.
  struct Ask {
    double growth = 0;
    double smallness = 0;
    size_t service = 0;

    auto operator<=>(const Ask&) const = default;
  };

  Progress& RunOf(size_t id) { return runs_[id - site_.first]; }
  Fate& FateOf(size_t id) { return ramp_.fates[id - site_.first]; }
  [[nodiscard]] double NextGrowth() const { return asks_.empty() ? kNever : asks_.top().growth; }

  [[nodiscard]] bool GoesOn(const Reach& reach) const {
    return reach.kind == Reach::Kind::kServices ||
           std::ranges::any_of(reach.pools, [&](const std::string& pool) {
             const double* first = FindOrNull(first_breaks_, pool);
             return first == nullptr || *first > NextGrowth();
           });
  }

  void FindJobs() {
    std::unordered_map<const Pod*, size_t> service_of_pod;
    for (size_t id = site_.first; id < site_.first + site_.count; ++id) {
      const Service& service = world_.services[id];
      RunOf(id).is_queued = service.is_launch;
      for (const Pod* pod : service.pods) service_of_pod[pod] = id;
    }
    for (size_t job = 0; job < twin_.Jobs().size(); ++job) {
      for (const Pod* pod : twin_.Jobs()[job].read) {
        const size_t* id = FindOrNull(service_of_pod, pod);
        if (id == nullptr || (!RunOf(*id).jobs.empty() && RunOf(*id).jobs.back() == job)) continue;
        Own(*id, job);
        RunOf(*id).is_queued |= twin_.Jobs()[job].workload.has_value();
      }
    }
  }

  void Own(size_t id, size_t job) {
    RunOf(id).jobs.push_back(job);
    services_of_job_.emplace(job, id);
  }

  void EndService(size_t id) {
    for (const size_t job : std::exchange(RunOf(id).jobs, {})) twin_.End(job);
  }

  // A job may be a top owner's, with the pods of several services. They are told apart by what they ask for.
  [[nodiscard]] int64_t LackingPodsOf(const Service& service, size_t id) const {
    const TwinJob& job = twin_.Jobs()[id];
    const TwinJob::State state = twin_.StateOf(job);
    // Kueue holds them all back, or nothing makes them again.
    if (state == TwinJob::State::kQueued || state == TwinJob::State::kGone) {
      return job.read.empty()
                 ? service.pods_per_replica
                 : std::ranges::count_if(job.read, [&](const Pod* pod) { return Has(service.pods, pod); });
    }
    int64_t pods = 0;
    for (const TwinJob::Lack& lack : job.lacks) {
      const auto is_alike = [&](const Pod* pod) { return pod->requests == lack.waiting.shape->requests; };
      if (services_of_job_.count(id) == 1 || std::ranges::any_of(service.pods, is_alike)) {
        pods += lack.waiting.count + lack.uncreated;
      }
    }
    return pods;
  }

  // After pods have come or gone without its asking.
  void Recount(size_t id, double growth) {
    const Service& service = world_.services[id];
    Progress& run = RunOf(id);
    if (!service.Serves() || !service.sizing) return;
    int64_t lacking = 0;
    Reasons reasons;
    for (const size_t at : run.jobs) {
      const int64_t pods = LackingPodsOf(service, at);
      lacking += pods;
      if (pods > 0 && reasons.empty()) reasons = twin_.WhyWaiting(twin_.Jobs()[at]);
    }
    lacking = std::max<int64_t>(0, DivideRoundingUp(lacking, service.pods_per_replica) - service.surplus);
    run.replicas = std::max<int64_t>(0, demands_[id].replicas + run.added - lacking);
    if (lacking > 0) return Refuse(id, growth, std::move(reasons));
    if (!run.is_asking) Schedule(id);
  }

  void NoteBreak(size_t id, Break found) {
    const double ceiling = demands_[id].ceiling;
    if (ceiling < found.growth - kTolerance) found = {ceiling, Stop::kSharedGpus, found.replicas};
    std::optional<Break>& breaks = FateOf(id).breaks;
    if (found.growth == kNever || (breaks && breaks->growth <= found.growth)) return;
    double& first = first_breaks_.try_emplace(world_.services[id].pool, kNever).first->second;
    first = std::min(first, found.growth);
    breaks = std::move(found);
  }

  // It goes on serving with what it has, until that is full.
  void Refuse(size_t id, double growth, Reasons reasons) {
    Progress& run = RunOf(id);
    run.refused = StopOf(reasons);
    NoteBreak(id, {std::max(growth, demands_[id].FillsAt(run.replicas)), StopOf(reasons), run.replicas,
                   std::move(reasons)});
  }

  void Schedule(size_t id) {
    const Service& service = world_.services[id];
    const Demand& demand = demands_[id];
    Progress& run = RunOf(id);
    const double asks = demand.AsksAt(run.replicas);
    const double fills = demand.FillsAt(run.replicas);
    Stop stop = Stop::kLate;
    if (run.replicas >= demand.most) {
      stop = service.Scales() && service.replica ? Stop::kMaxReplicas : Stop::kFixed;
    }
    // What it asks for at today's peak, it has by then.
    NoteBreak(id, {asks > std::max(0.0, fills) + kTolerance ? fills : kNever, stop, run.replicas});
    run.is_asking =
        asks < kNever && std::max(0.0, asks) * service.pace <= std::max(kFarthestGrowth, 2 * service.growth);
    // A launch comes after what is there has scaled for its peak.
    if (run.is_asking) asks_.push({service.is_launch ? 0 : asks, -service.UnitsPerPod(), id});
  }

  // Returns its job, which has been ended if it did not start.
  std::pair<size_t, std::optional<Reasons>> Submit(size_t id, std::vector<Eviction>& evictions) {
    const Job& replica = *world_.services[id].replica;  // NOLINT(bugprone-unchecked-optional-access)
    evictions = twin_.AddReplica(NumberedReplica(replica, ++pods_added_), RunOf(id).is_queued);
    pods_added_ += std::ssize(replica.pod_sets) - 1;
    const size_t job = twin_.Jobs().size() - 1;
    if (twin_.StateOf(twin_.Jobs()[job]) == TwinJob::State::kRunning) return {job, std::nullopt};
    Reasons reasons = twin_.WhyWaiting(twin_.Jobs()[job]);
    twin_.End(job);
    return {job, std::move(reasons)};
  }

  void PlaceNext() {
    const auto [growth, smallness, id] = asks_.top();
    asks_.pop();
    Progress& run = RunOf(id);
    run.is_asking = false;
    if (run.refused) return;
    std::vector<Eviction> evictions;
    auto [job, refusal] = Submit(id, evictions);
    if (refusal) {
      Refuse(id, -kNever, *std::move(refusal));
    } else {
      Own(id, job);
      ++run.added;
      ++run.replicas;
      Schedule(id);
    }
    if (growth <= world_.goal + kTolerance) NoteEffects(id, job, evictions);
    for (const Eviction& eviction : evictions) {
      const auto [first, last] = services_of_job_.equal_range(eviction.job);
      for (const auto& [its_job, victim] : std::ranges::subrange(first, last)) Recount(victim, growth);
    }
  }

  void NoteEffects(size_t id, size_t job, const std::vector<Eviction>& evictions) {
    if (const auto& launches = twin_.Jobs()[job].launches; !launches.empty()) {
      ramp_.launched_nodes[world_.services[id].pool] += std::ssize(launches);
    }
    for (const Eviction& eviction : evictions) {
      const TwinJob& victim = twin_.Jobs()[eviction.job];
      if (victim.read.empty()) continue;
      ramp_.evicted[fmt::format("{}/{}/{}", victim.ns, victim.kind, victim.name)].Add(eviction.held);
    }
  }

  void NoteGoal() {
    std::vector<QuotaShortage> shortages;
    for (size_t id = site_.first; id < site_.first + site_.count; ++id) {
      const Progress& run = RunOf(id);
      Fate& fate = FateOf(id);
      fate.placed = run.replicas;
      fate.refused = run.refused;
      fate.is_throttled = demands_[id].cap < kNever;
      // One that found no room would meet its quota next.
      if (!run.refused || fate.Holds(world_.goal) || !world_.services[id].is_chosen) continue;
      shortages.push_back({&world_.services[id], run.jobs,
                           std::max<int64_t>(1, demands_[id].NeededAt(world_.goal) - run.replicas)});
    }
    ramp_.quota_rises = QuotaRisesFor(shortages, twin_);
  }

  void TryOneMoreOfEach() {
    for (size_t id = site_.first; id < site_.first + site_.count; ++id) {
      const Service& service = world_.services[id];
      if (!service.Serves() || !service.sizing || !service.replica) continue;
      std::vector<Eviction> evictions;
      const auto [job, refusal] = Submit(id, evictions);
      FateOf(id).has_room_for_one_more = !refusal;
      if (!refusal) twin_.End(job);
    }
  }

  const World& world_;
  const Site& site_;
  const std::vector<Demand> demands_;
  Twin twin_;
  Ramp ramp_;
  std::vector<Progress> runs_;
  std::multimap<size_t, size_t> services_of_job_;
  std::priority_queue<Ask, std::vector<Ask>, std::greater<>> asks_;
  NameMap<double> first_breaks_;  // By pool.
  int64_t pods_added_ = 0;
};

// Nothing runs there, so only traffic that found no other cluster is left.
Ramp RampOfLostSite(const World& world, size_t site) {
  Ramp ramp{world.sites[site].first};
  for (const size_t id : world.IdsIn(site)) {
    Fate& fate = ramp.fates.emplace_back();
    if (world.demands[id].base > 0) fate.breaks = {-1, Stop::kLost};
  }
  return ramp;
}

}  // namespace

Ramp RunRamp(const World& world, size_t site, const Moves& moves, const Reach& reach) {
  if (world.sites[site].is_lost) return RampOfLostSite(world, site);
  // The report quotes the reasons of this one only.
  const bool is_base = moves.empty() && reach.kind == Reach::Kind::kServices;
  return Ramper(world, site, moves, is_base).Run(reach);
}

}  // namespace gpuplan::serving
