// Jobs that hold GPUs for some of their pods, and wait for the others.

#include "analysis/queues/rivals.h"
#include "analysis/quota/review.h"
#include "base/text.h"

namespace gpuplan {
namespace {

constexpr size_t kMostGangsTried = 12;

struct PartialGang {
  const WaitingJob* waiting = nullptr;
  size_t job = 0;
  bool is_certain = false;  // Otherwise its pods may work each on its own.
};

std::vector<PartialGang> PartialGangs(const Review& review) {
  constexpr std::array kOfRoom = {Blocker::kCapacity, Blocker::kFragmentation, Blocker::kTopology,
                                  Blocker::kAffinity, Blocker::kQuota};
  std::vector<PartialGang> gangs;
  for (const WaitingJob& waiting : review.report.waiting) {
    const size_t id = review.scene.parties[waiting.party].in_twin.front();
    const TwinJob& job = review.twin.Jobs()[id];
    const PodUse use = review.scene.UseOfJob(id);
    const bool is_certain = job.is_gang && job.kind != "Job";
    const bool works = use.Utilization() >= review.scene.settings.thresholds.idle_below;
    const bool may_be_gang =
        is_certain ||
        ((job.kind == "Job" || job.kind == "StatefulSet" || job.kind == "LeaderWorkerSet") && !works);
    const bool may_get_nodes = waiting.standing.twin.starts_at_limit == true;
    const bool is_elastic = job.group && job.is_gang && review.twin.Volcano().gangs.at(id).HasItsMembers();
    if (may_be_gang && !is_elastic && !may_get_nodes && use.held > 0 &&
        waiting.standing.placed_pods < waiting.standing.pods && Has(kOfRoom, waiting.standing.blocker)) {
      gangs.push_back({&waiting, id, is_certain});
    }
  }
  return gangs;
}

// With the other partial gangs gone, and nobody else to take their room.
bool WouldCompleteAlone(const PartialGang& gang, const std::vector<PartialGang>& all, const Review& review) {
  const std::unique_ptr<Twin> twin = review.scene.NewTwin(review.scene.setup);
  const Party& own = review.scene.parties[gang.waiting->party];
  for (size_t id = 0; id < twin->Jobs().size(); ++id) {
    const TwinJob& job = twin->Jobs()[id];
    const bool is_rival = std::ranges::count(all, id, &PartialGang::job) > 0 ||
                          (job.pods.empty() && IsWaiting(twin->StateOf(job)));
    if (is_rival && !Has(own.in_twin, id)) twin->End(id);
  }
  twin->Settle();
  return std::ranges::all_of(
      own.in_twin, [&](size_t id) { return twin->StateOf(twin->Jobs()[id]) == TwinJob::State::kRunning; });
}

void ReportGangs(std::string_view rule, Severity severity, const std::vector<PartialGang>& gangs,
                 Review& review) {
  std::vector<std::string> names;
  std::vector<std::string> counts;
  std::vector<std::string> namespaces;
  double held = 0;
  for (const PartialGang& gang : gangs) {
    const Standing& standing = gang.waiting->standing;
    names.push_back(gang.waiting->name.Text());
    counts.push_back(fmt::format("{} {}/{}", names.back(), standing.placed_pods, standing.pods));
    namespaces.push_back(gang.waiting->name.ns);
    held += review.scene.UseOfJob(gang.job).held;
  }
  const bool is_certain = std::ranges::all_of(gangs, &PartialGang::is_certain);
  Review::Concern& concern = review.Find(rule, severity, gangs.size() == 1 ? names.front() : "",
                                         {{"names", JoinSome(names, 6)},
                                          {"counts", JoinSome(counts, 6)},
                                          {"gpus", held},
                                          {"doubt", Term{is_certain ? "word.nothing" : "gang.doubt"}}});
  concern.namespaces = namespaces;
  if (gangs.size() == 1) concern.Of(gangs.front().waiting->name);
}

}  // namespace

void ReviewGangs(Review& review) {
  const std::vector<PartialGang> gangs = PartialGangs(review);
  std::vector<PartialGang> locked;
  for (size_t i = 0; gangs.size() > 1 && i < std::min(gangs.size(), kMostGangsTried); ++i) {
    if (WouldCompleteAlone(gangs[i], gangs, review)) locked.push_back(gangs[i]);
  }
  if (locked.size() < 2) locked.clear();
  if (!locked.empty()) {
    ReportGangs("gang-deadlock",
                std::ranges::all_of(locked, &PartialGang::is_certain) ? Severity::kCritical : Severity::kRisk,
                locked, review);
  }
  for (const PartialGang& gang : gangs) {
    if (std::ranges::count(locked, gang.job, &PartialGang::job) > 0) continue;
    ReportGangs("gang-partial", gang.is_certain ? Severity::kRisk : Severity::kWatch, {gang}, review);
  }
}

}  // namespace gpuplan
