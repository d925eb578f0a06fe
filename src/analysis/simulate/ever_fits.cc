#include "analysis/simulate/ever_fits.h"

#include "fleet/layout.h"

namespace gpuplan {
namespace {

constexpr size_t kMostTriedPerQueue = 25;

// Empty if it starts, even in part, or if that cannot be told.
std::optional<Reasons> WhyNever(const Submission& submission, Twin& twin) {
  LoneFit fit = TryAlone(submission, twin);
  return fit.fits == false && !fit.in_part ? std::optional(std::move(fit.reasons)) : std::nullopt;
}

struct KnownJob {
  JobName name;
  Submission submission;
  GpuCount size;
  int64_t cpu = 0;
};

KnownJob Sized(const LiveJob& live, Submission submission) {
  KnownJob known{{live.ns, live.kind + "/" + live.name}, std::move(submission)};
  for (const PodSet& pods : JobIn(known.submission).pod_sets) {
    const Resources requests = pods.spec->Requests();
    known.size.Add(GpusIn(requests), pods.count);
    known.cpu += Times(Amount(requests, "cpu"), pods.count);
  }
  return known;
}

// A gang is all its pods. Of any other job, one pod has to fit.
std::optional<Job> JobOfPods(const LiveJob& live) {
  Job job{.meta = {live.ns, live.name}, .kind = live.kind};
  for (const Pod* pod : live.pods) {
    const SharedSpec spec = SpecOf(*pod);
    if (!UsesGpus(*pod) || live.kind == "DaemonSet") continue;
    const bool is_gang = IsGang(live.kind, *spec);
    if (job.pod_sets.empty() || (is_gang && !pod->finished && job.pod_sets.back().spec != spec)) {
      job.pod_sets.push_back({.count = 1, .labels = pod->meta.labels, .spec = spec});
    } else if (is_gang && !pod->finished) {
      ++job.pod_sets.back().count;
    }
  }
  return job.pod_sets.empty() ? std::nullopt : std::optional(job);
}

NameMap<std::vector<KnownJob>> JobsByQueue(const Objects& live) {
  NameMap<std::vector<KnownJob>> queues;
  for (const LiveJob& job : LiveJobsOf(live)) {
    if (job.workload != nullptr) {
      kueue::Workload workload = *job.workload;
      workload.active = true;
      const kueue::LocalQueue* local = FindObject(live.local_queues, job.ns, workload.queue);
      if (local != nullptr) queues[local->cluster_queue].push_back(Sized(job, std::move(workload)));
    } else if (std::optional<Job> plain = job.maker != nullptr ? *job.maker : JobOfPods(job)) {
      if (job.group != nullptr && !plain->group && live.HasVolcano()) {
        plain->group = job.group->spec;
        volcano::FitGroupToPods(*plain);
      }
      std::vector<KnownJob>& known = queues[plain->group ? plain->group->queue : job.ns];
      known.push_back(Sized(job, *std::move(plain)));
    }
  }
  return queues;
}

bool AskTheSame(const Job& a, const Job& b) {
  const auto outline = [](const PodSet& pods) {
    return std::tuple(pods.count, pods.min_count, pods.topology, pods.spec->nodes, pods.spec->Requests());
  };
  return a.meta.ns == b.meta.ns && std::ranges::equal(a.pod_sets, b.pod_sets, {}, outline, outline);
}

}  // namespace

LoneFit TryAlone(const Submission& submission, Twin& twin) {
  const size_t first = twin.Jobs().size();
  std::visit([&](const auto& job) { twin.Submit(job); }, submission);
  if (twin.Jobs().size() == first) return {};
  twin.Settle();
  const TwinJob& job = twin.Jobs()[first];
  Reasons reasons = twin.WhyWaiting(job);
  // With nobody else there, what a gang lacks is more nodes.
  std::ranges::stable_partition(reasons,
                                [](const Reason& reason) { return reason.message.id == "why.gang"; });
  bool may_start = false;
  if (!twin.Setup().node_pools.empty() && twin.StateOf(job) != TwinJob::State::kQueued) {
    twin.Grow();
    may_start = !job.reasons.empty() && job.reasons.front().blocker == Blocker::kUnknown;
    if (!job.reasons.empty() && job.reasons.front().message.id == "why.pool-limit") reasons = job.reasons;
  }
  const TwinJob::State state = twin.StateOf(job);
  twin.Withdraw(first);
  if (may_start || state == TwinJob::State::kAdmitted) return {};
  if (!IsWaiting(state)) return {true};
  return {false, state == TwinJob::State::kPartial, std::move(reasons)};
}

Finding FindingWithReason(std::string_view rule, Severity severity, std::string subject,
                          const Reasons& reasons, Arguments arguments) {
  Finding finding{rule, severity, std::move(subject), std::move(arguments)};
  finding.arguments.emplace_back(
      "why", Term{reasons.empty() ? "word.unknown" : std::string(reasons.front().message.id)});
  if (!reasons.empty()) Append(finding.arguments, reasons.front().message.arguments);
  return finding;
}

std::vector<Finding> FindJobsShutOut(const Objects& live, Twin& before, Twin& after) {
  std::vector<Finding> findings;
  for (auto& [queue, jobs] : JobsByQueue(live)) {
    std::ranges::stable_sort(jobs, std::greater(),
                             [](const KnownJob& job) { return std::pair(job.size, job.cpu); });
    std::vector<const Job*> tried;
    for (auto job = jobs.begin(); job != jobs.end() && tried.size() < kMostTriedPerQueue; ++job) {
      const Job& asked = JobIn(job->submission);
      if (std::ranges::any_of(tried, [&](const Job* other) { return AskTheSame(asked, *other); })) continue;
      tried.push_back(&asked);
      const std::optional<Reasons> why = WhyNever(job->submission, after);
      if (!why || WhyNever(job->submission, before)) continue;
      findings.push_back(FindingWithReason("job-shut-out", Severity::kRisk, queue, *why,
                                           {{"subject", queue}, {"job", job->name.Text()}}));
      break;
    }
  }
  return findings;
}

std::vector<Finding> FindHopelessSubmissions(const std::vector<Submission>& submissions, Twin& after) {
  std::vector<Finding> findings;
  for (const Submission& submission : submissions) {
    const Job& job = JobIn(submission);
    const std::string name = ObjectName(job.kind, job.meta);
    if (const std::optional<Reasons> why = WhyNever(submission, after)) {
      findings.push_back(FindingWithReason("job-never-starts", Severity::kRisk, name, *why, {{"job", name}}));
    }
  }
  return findings;
}

}  // namespace gpuplan
