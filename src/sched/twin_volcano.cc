// Running the twin for Volcano's jobs: its scheduler decides, and controllers make the pods.

#include "sched/twin.h"
#include "sched/volcano/cycle.h"

namespace gpuplan {
namespace {

// Then they would go on for ever.
constexpr int kMostEvictionsByOneJob = 3;

}  // namespace

void Twin::CreateVolcanoPods(size_t id) {
  TwinJob& job = jobs_[id];
  const auto uncreated = [&] {
    int64_t count = 0;
    for (const TwinJob::Lack& lack : job.lacks) count += lack.uncreated;
    return count;
  };
  job.reasons.clear();
  if (job.lacks.empty() || (job.group && job.group->spec.delays_pods && !volcano_.gangs.at(id).is_enqueued)) {
    return;
  }
  const int64_t before = uncreated();
  CreatePods(job);
  if (uncreated() != before) volcano_.Put(id, job, placer_.hosts);
}

// Returns the jobs that lost pods.
std::set<size_t> Twin::Follow(const volcano::Cycle& cycle) {
  std::vector<PodId> victims;
  std::set<size_t> losers;
  for (const volcano::Move& move : cycle.moves) {
    if (move.is_eviction) {
      victims.push_back(move.pod);
      losers.insert(move.job);
      continue;
    }
    TwinJob& job = jobs_[move.job];
    const SharedShape& shape = placer_.hosts.PodAt(move.pod).shape;
    const auto lack = std::ranges::find_if(job.lacks, [&](const TwinJob::Lack& each) {
      return each.waiting.shape == shape && each.waiting.count > 0;
    });
    if (--lack->waiting.count + lack->uncreated == 0) job.lacks.erase(lack);
    job.pods.push_back(move.pod);
  }
  Interrupt(victims, cycle.cause, cycle.evictor);
  return losers;
}

bool Twin::RunVolcano(std::vector<size_t>& circling) {
  const auto waits = [&](const auto& entry) {
    return !jobs_[entry.first].lacks.empty() || jobs_[entry.first].pods.empty();
  };
  std::map<std::pair<size_t, size_t>, int> times_evicted;
  bool may_evict = circling.empty();
  for (bool goes_on = true; goes_on && std::ranges::any_of(volcano_.stirred, waits);) {
    for (const auto& [id, gang] : volcano_.stirred) CreateVolcanoPods(id);
    const volcano::Cycle cycle = volcano::RunCycle(volcano_, placer_, setup_, may_evict);
    goes_on = !cycle.enqueued.empty() || !cycle.moves.empty();
    for (const size_t loser : Follow(cycle)) {
      may_evict &= ++times_evicted[{loser, cycle.evictor.value_or(loser)}] < kMostEvictionsByOneJob;
    }
  }
  for (const auto& [jobs, times] : times_evicted) {
    for (const size_t id : {jobs.first, jobs.second}) {
      if (!may_evict && times > 1 && !Has(circling, id)) circling.push_back(id);
    }
  }
  for (auto next = volcano_.stirred.begin(); next != volcano_.stirred.end();) {
    const auto entry = *next++;
    Reasons& reasons = jobs_[entry.first].reasons;
    if (waits(entry)) {
      Append(reasons, entry.second->reasons);
    } else {
      reasons.clear();
      volcano_.Rest(*entry.second);
    }
  }
  return !times_evicted.empty();
}

// An autoscaler launches nodes for the pods that exist, whatever holds them. Volcano then decides anew.
void Twin::GrowForVolcano() {
  std::vector<PodId> stand_ins;
  std::map<size_t, Reasons> refusals;
  for (const auto& [id, gang] : volcano_.gangs) {
    std::vector<Batch> batches;
    for (const volcano::Role& role : gang.roles) {
      if (role.waiting == 0) continue;
      PodShape meek = *role.shape;
      meek.never_preempts = true;
      batches.push_back({std::make_shared<const PodShape>(std::move(meek)), role.waiting});
    }
    Placement placement = placer_.Place(
        {batches, id, now_, !gang.HasItsMembers() && gang.Existing() <= gang.member->MinMember(), true});
    Append(stand_ins, std::move(placement.pods));
    Append(jobs_[id].launches, std::move(placement.launches));
    if (!placement.reasons.empty()) refusals[id] = std::move(placement.reasons);
  }
  for (const PodId pod : stand_ins) placer_.hosts.SetBound(pod, false);
  ConfigureVolcano();
  std::vector<size_t> circling;
  RunVolcano(circling);
  for (auto& [id, reasons] : refusals) {
    TwinJob& job = jobs_[id];
    if (!job.reasons.empty() && job.reasons.front().blocker == Blocker::kCapacity) {
      job.reasons = std::move(reasons);
    }
  }
}

void Twin::ConfigureVolcano() {
  if (setup_.HasVolcano() || !volcano_.gangs.empty()) volcano_.Configure(setup_, placer_.hosts, KnowsNodes());
}

}  // namespace gpuplan
