#include "analysis/quota/quota_report.h"

#include "analysis/queues/place_in_line.h"
#include "analysis/quota/review.h"

namespace gpuplan {
namespace {

std::map<size_t, int64_t> PositionsOf(const Scene& scene) {
  std::map<size_t, int64_t> positions;
  const auto add = [&](const NameMap<std::vector<size_t>>& lines) {
    for (const auto& [name, line] : lines) {
      for (size_t i = 0; i < line.size(); ++i) positions[line[i]] = static_cast<int64_t>(i + 1);
    }
  };
  if (scene.SeesKueue()) add(LinesOf(scene.AsItIs()));
  if (scene.live.Listed("Pod")) add(VolcanoLinesOf(scene.AsItIs()));
  add(PendingLinesOf(scene.AsItIs()));
  return positions;
}

void ListWaiting(Review& review, Notes& notes) {
  const Scene& scene = review.scene;
  const std::map<size_t, int64_t> positions = PositionsOf(scene);
  std::optional<Outlooks> outlooks;
  std::vector<size_t> jobs;
  for (size_t i = 0; i < scene.parties.size(); ++i) {
    const Party& party = scene.parties[i];
    const auto wants_gpus = [&](size_t id) {
      return SizeOf(review.twin.Jobs()[id], review.twin).size != GpuCount();
    };
    if (!MayBeWaiting(party, scene) || std::ranges::none_of(party.in_twin, wants_gpus)) continue;
    if (!outlooks) outlooks.emplace(scene);
    WaitingJob job{notes.Cluster(), party.name, StandingOf(party, scene, *outlooks), std::nullopt, i};
    if (job.standing.state != Standing::State::kWaiting) continue;
    for (const size_t id : party.in_twin) {
      if (!job.position && positions.contains(id)) job.position = positions.at(id);
    }
    Append(jobs, party.in_twin);
    review.report.waiting.push_back(std::move(job));
  }
  std::ranges::stable_sort(review.report.waiting, std::greater(),
                           [](const WaitingJob& job) { return job.standing.waited; });
  std::vector<Caveat> caveats = scene.Caveats(jobs);
  if (std::erase_if(caveats, [](const Caveat& each) { return each.message.id == "caveat.no-workloads"; }) >
      0) {
    notes.Warn("note.queue-use-unknown");
  }
  if (!scene.live.Listed("Pod") && !scene.live.Listed("Workload")) notes.Warn("note.waiting-unknown");
  NoteCaveats(caveats, notes);
}

}  // namespace

Review::Concern& Review::Find(std::string_view rule, Severity severity, const std::string& name,
                              Arguments arguments) {
  const std::string& cluster = scene.view.inputs.name;
  const std::string subject = name.empty() ? cluster : cluster + "/" + name;
  Append(arguments, {{"subject", subject}, {"cluster", cluster}});
  return concerns.emplace_back(Concern{{.rule = rule,
                                        .severity = severity,
                                        .subject = subject,
                                        .arguments = std::move(arguments),
                                        .about = {cluster}}});
}

Review::Concern& Review::Concern::Of(const JobName& job) {
  finding.about.ns = job.ns;
  finding.about.workload = job.workload;
  if (!Has(namespaces, job.ns)) namespaces.push_back(job.ns);
  return *this;
}

bool WaitingJob::IsNoticeable() const {
  constexpr std::array kOnPurpose = {"why.deactivated", "why.gated", "why.queue-stopped",
                                     "why.volcano-closed"};
  return standing.waited >= kNoticeableWait && !Has(kOnPurpose, standing.summary.id);
}

const Finding* Review::Found(std::string_view rule, Severity least) const {
  const auto found = std::ranges::find_if(concerns, [&](const Concern& each) {
    return each.finding.rule == rule && each.finding.severity >= least;
  });
  return found != concerns.end() ? &found->finding : nullptr;
}

bool IsRowOf(const QueueRow& row, const WaitingJob& job) {
  const char* kind = job.standing.is_volcanos ? "Queue" : "ClusterQueue";
  return row.resource == job.standing.resource &&
         (job.standing.queue.empty() ? row.kind == "ResourceQuota" && row.namespaces.front() == job.name.ns
                                     : row.kind == kind && row.name == job.standing.queue);
}

const QueueRow* RowOf(const WaitingJob& job, const Review& review) {
  const auto found =
      std::ranges::find_if(review.report.queues, [&](const QueueRow& row) { return IsRowOf(row, job); });
  return found != review.report.queues.end() ? &*found : nullptr;
}

int64_t UnitsWanted(const WaitingJob& job) { return job.standing.size.gpus + job.standing.size.slices; }

void AddQuotas(const Scene& scene, QuotaReport& report, Notes& notes) {
  const std::vector<std::string>& namespaces = report.namespaces;
  Review review{scene, scene.AsItIs()};
  ListWaiting(review, notes);
  for (const auto step : {ListQueues, ReviewSupply, ReviewCoverage, ReviewBorrowing, ReviewSharing,
                          ReviewVolcano, ReviewGangs, ReviewLayout, RunChecklist}) {
    step(review);
  }
  QuotaReport& own = review.report;
  const ClusterInputs& inputs = scene.view.inputs;
  const auto is_asked = [&](const std::string& ns) { return namespaces.empty() || Has(namespaces, ns); };
  const auto is_shown = [&](const std::string& ns) { return is_asked(ns) && !inputs.IsAnonymous(ns); };
  const auto lender =
      std::ranges::find_if(own.queues, [](const QueueRow& row) { return row.total.lent > 0; });
  if (lender != own.queues.end()) {
    notes.Assume(lender->volcano ? "note.lent-spread-volcano" : "note.lent-spread");
  }
  std::erase_if(own.queues, [&](const QueueRow& row) {
    return !namespaces.empty() && std::ranges::none_of(row.namespaces, is_asked);
  });
  std::erase_if(own.waiting, [&](const WaitingJob& job) { return !is_asked(job.name.ns); });
  report.others_waiting += static_cast<int64_t>(
      std::erase_if(own.waiting, [&](const WaitingJob& job) { return !is_shown(job.name.ns); }));
  for (Review::Concern& each : review.concerns) {
    if (each.namespaces.empty() ? namespaces.empty() : std::ranges::any_of(each.namespaces, is_shown)) {
      report.findings.push_back(std::move(each.finding));
    }
  }
  Append(report.queues, std::move(own.queues));
  Append(report.waiting, std::move(own.waiting));
  Append(report.flavors, std::move(own.flavors));
  Append(report.room, std::move(own.room));
  Append(report.checks, std::move(own.checks));
  std::ranges::stable_sort(report.waiting, std::greater(),
                           [](const WaitingJob& job) { return job.standing.waited; });
  std::ranges::stable_sort(report.findings, std::greater(), &Finding::severity);
}

}  // namespace gpuplan
