// Teams that keep each other waiting: reclaiming, starving and hoarding.

#include <set>

#include "analysis/queues/alone.h"
#include "analysis/queues/rivals.h"
#include "analysis/quota/review.h"
#include "base/text.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStarvedAfter = 2h;
constexpr Duration kStarvedInAnyCaseAfter = 24h;
constexpr size_t kMostJobsTriedAlone = 200;

// Its queue, or else its namespace.
const std::string& TeamOf(const WaitingJob& job) {
  return job.standing.queue.empty() ? job.name.ns : job.standing.queue;
}

// Returns them.
std::set<const WaitingJob*> FindHopeless(Review& review) {
  std::set<const WaitingJob*> hopeless;
  std::unique_ptr<Twin> empty;
  size_t tried = 0;
  for (const WaitingJob& job : review.report.waiting) {
    if (!job.standing.twin_knows || !job.IsNoticeable()) continue;
    if (++tried > kMostJobsTriedAlone) break;
    if (!empty) empty = review.scene.EmptyTwin();
    const LoneFit fit = FitAlone(review.scene.parties[job.party], review.scene, *empty);
    if (fit.fits != false || fit.in_part) continue;
    const std::string name = job.cluster + "/" + job.name.Text();
    review.concerns.push_back(
        {FindingWithReason("job-never-starts", Severity::kRisk, name, fit.reasons, {{"job", name}})});
    review.concerns.back().Of(job.name).finding.about.cluster = job.cluster;
    hopeless.insert(&job);
  }
  return hopeless;
}

// Of each team, the job that has waited longest for quota or room that others hold.
std::vector<const WaitingJob*> LongestWaiters(const std::set<const WaitingJob*>& hopeless,
                                              const Review& review) {
  constexpr std::array kOfOthers = {Blocker::kQuota, Blocker::kQueueOrder, Blocker::kCapacity,
                                    Blocker::kFragmentation, Blocker::kTopology};
  std::vector<const WaitingJob*> waiters;
  std::set<std::string> teams;
  for (const WaitingJob& job : review.report.waiting) {
    if (Has(kOfOthers, job.standing.blocker) && job.standing.waited >= kNoticeableWait &&
        !hopeless.contains(&job) && teams.insert(TeamOf(job)).second) {
      waiters.push_back(&job);
    }
  }
  return waiters;
}

void FindUnreclaimable(const QueueRow& row, Review& review) {
  const kueue::Queue& queue = review.twin.Kueue().Queues().at(row.name);
  if (queue.inactive || row.total.guarantee >= row.total.nominal) return;
  const auto waits_within_quota = [&](const WaitingJob& job) {
    const auto is_lent_away = [&](const FlavorShare& part) {
      return part.lent > 0 && UnitsWanted(job) <= part.nominal - part.used;
    };
    return IsRowOf(row, job) && job.standing.blocker == Blocker::kQuota &&
           std::ranges::any_of(row.flavors, is_lent_away);
  };
  const auto waiter = std::ranges::find_if(review.report.waiting, waits_within_quota);
  const bool waits = waiter != review.report.waiting.end();
  if (!waits && (queue.spec.reclaim != kueue::Policy::kNever || !LooksLikeProduction(row, review))) return;
  ReportUnreclaimable(row, waits ? &*waiter : nullptr,
                      {{"policy", NameOf(queue.spec.reclaim)},
                       {"setting", Term{"reclaim-setting.kueue"}},
                       {"remedy", Term{"reclaim-fix.kueue"}}},
                      review);
}

void FindStarvation(const WaitingJob& job, const Holders& holders, Review& review) {
  if (job.standing.waited < kStarvedAfter) return;
  const std::optional<Time> since = review.scene.parties[job.party].WaitingSince();
  const auto came_later = [&](size_t id) {
    const Party& party = review.scene.PartyOf(id);
    const auto is_later = [&](const auto* object) { return object->created > since; };
    return party.workloads.empty() ? !party.pods.empty() && std::ranges::all_of(party.pods, is_later)
                                   : std::ranges::all_of(party.workloads, is_later);
  };
  // Another queue that keeps within its own quota takes nothing from it.
  const auto has_overtaken = [&](const Rival& rival) {
    return came_later(rival.job) && (rival.queue.empty() || rival.queue == job.standing.queue ||
                                     job.standing.queue.empty() || rival.borrows);
  };
  const std::vector<Rival> rivals = DescribeHolders(holders.Behind(*job.standing.blocker), review.scene);
  const int64_t overtaken = std::ranges::count_if(rivals, has_overtaken);
  const QueueRow* row = RowOf(job, review);
  const bool has_nothing = row != nullptr && row->knows_use && row->total.used == 0 && !rivals.empty();
  if (overtaken == 0 && !has_nothing && job.standing.waited < kStarvedInAnyCaseAfter) return;
  const char* sign = has_nothing ? "starved.has-nothing" : "word.nothing";
  Arguments arguments = {
      {"job", job.name.Text()},
      {"time", *job.standing.waited},
      {"later", overtaken},
      {"cure", Term{job.standing.is_volcanos ? "starved.cure-volcano" : "starved.cure-kueue"}},
      {"sign", Term{overtaken > 0 ? "starved.overtaken" : sign}},
      {"why", Term{std::string(job.standing.summary.id)}}};
  Append(arguments, job.standing.summary.arguments);
  review.Find("starvation", Severity::kRisk, TeamOf(job), std::move(arguments)).Of(job.name);
}

bool IsLittleUsed(const QueueRow& row, const Review& review) {
  const std::optional<double> utilization = row.use.Utilization();
  const auto is_queued = [&](size_t id) {
    return review.twin.Jobs()[id].workload || review.twin.Jobs()[id].group;
  };
  if (!utilization || row.kind == "Cohort" || (row.volcano && !row.volcano->is_leaf) ||
      (row.kind == "ResourceQuota" && std::ranges::all_of(row.holders, is_queued))) {
    return false;
  }
  return *utilization < review.scene.settings.thresholds.idle_below || row.use.idle * 2 >= row.use.held;
}

// Returns whether it is in that job's way.
bool FindHoarding(const QueueRow& row, const WaitingJob& job, const Holders& holders, Review& review) {
  const auto is_in_the_way = [&](size_t id) {
    return (Has(holders.of_quota, id) || Has(holders.of_nodes, id)) && !review.scene.UseOfJob(id).is_kept;
  };
  const auto holder = std::ranges::find_if(row.holders, is_in_the_way);
  if (IsRowOf(row, job) || row.resource != job.standing.resource || holder == row.holders.end()) return false;
  Review::Concern& concern =
      review.Find("quota-hoarded", job.standing.waited >= 1h ? Severity::kRisk : Severity::kWatch, row.name,
                  {{"gpus", row.use.held},
                   {"utilization", Ratio{std::round(*row.use.Utilization() * 100) / 100}},
                   {"idle", row.use.idle},
                   {"proof", Term{row.use.idle > 0 ? "hoarded.idle" : "word.nothing"}},
                   {"team", TeamOf(job)},
                   {"job", job.name.Text()},
                   {"time", *job.standing.waited},
                   {"wanted", UnitsWanted(job)},
                   {"resource", row.resource}});
  concern.namespaces = row.namespaces;
  concern.Of(job.name);
  const PodUse use = review.scene.UseOfJob(*holder);
  std::tie(concern.finding.team, concern.finding.contact) = std::tie(use.team, use.contact);
  return true;
}

}  // namespace

bool LooksLikeProduction(const QueueRow& row, const Review& review) {
  const auto says_so = [](const std::string& name) {
    return std::ranges::any_of(
               Split(name, '-'),
               [](std::string_view word) {
                 return Has(std::array{"prod", "production", "serving", "inference", "online"}, word);
               }) &&
           !Contains(name, "non-prod") && !Contains(name, "pre-prod");
  };
  const auto serves = [&](size_t id) {
    return std::ranges::any_of(review.scene.PartyOf(id).Names(review.scene.live), [](const OwnerRef& owner) {
      return Has(std::array{"Deployment", "LeaderWorkerSet", "InferenceService", "RayService"}, owner.kind);
    });
  };
  return says_so(row.name) || std::ranges::any_of(row.namespaces, says_so) ||
         std::ranges::any_of(row.holders, serves);
}

void ReportUnreclaimable(const QueueRow& row, const WaitingJob* waiter, Arguments cause, Review& review) {
  const bool waits = waiter != nullptr;
  Append(cause, {{"nominal", row.total.nominal},
                 {"guarantee", row.total.guarantee.value_or(0)},
                 {"lent", row.total.lent},
                 {"resource", row.resource},
                 {"job", waits ? waiter->name.Text() : ""},
                 {"waits", Term{waits ? "reclaim.waits" : "word.nothing"}}});
  const Severity severity = waits || row.total.lent > 0 ? Severity::kRisk : Severity::kWatch;
  Review::Concern& concern = review.Find("cannot-reclaim", severity, row.name, std::move(cause));
  concern.namespaces = row.namespaces;
  if (waits) concern.Of(waiter->name);
}

void ReviewSharing(Review& review) {
  std::vector<const QueueRow*> little_used;
  for (const QueueRow& row : review.report.queues) {
    if (row.kind == "ClusterQueue") FindUnreclaimable(row, review);
    if (IsLittleUsed(row, review)) little_used.push_back(&row);
  }
  for (const WaitingJob* job : LongestWaiters(FindHopeless(review), review)) {
    const Holders holders = FindHolders(review.scene.parties[job->party], job->standing, review.scene);
    FindStarvation(*job, holders, review);
    std::erase_if(little_used,
                  [&](const QueueRow* row) { return FindHoarding(*row, *job, holders, review); });
  }
}

}  // namespace gpuplan
