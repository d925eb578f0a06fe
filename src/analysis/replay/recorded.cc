// Jobs that are gone from the cluster, from what kube-state-metrics said of their pods.

#include <cmath>

#include "analysis/replay/history.h"
#include "analysis/waste/past_objects.h"
#include "base/text.h"

namespace gpuplan::replay {
namespace {

constexpr Duration kRecordStep = std::chrono::hours(1);

struct RecordedPod {
  PodName name;
  int64_t gpus = 0;
  Interval ran;
  bool is_running = false;
  bool has_rough_end = false;
};

// The values that a fact of Unix times had, for each object.
class Stamps {
 public:
  explicit Stamps(const std::vector<FactSeries>& all) {
    constexpr double kLatestSeconds = 1e11;
    for (const auto& [subject, steps] : all) {
      for (const Step& step : steps) {
        if (step.max < kLatestSeconds) {
          times_[{subject.ns, subject.name}].emplace(Duration(std::llround(step.max * 1000)));
        }
      }
    }
  }

  [[nodiscard]] std::optional<Time> LastUntil(const PodName& object, Time limit) const {
    const std::set<Time>* times = FindOrNull(times_, object);
    if (times == nullptr || *times->begin() > limit) return std::nullopt;
    return *std::prev(times->upper_bound(limit));
  }

 private:
  std::map<PodName, std::set<Time>> times_;
};

// A pod that was deleted is taken to end when its samples do, which the last step's count of them tells.
Time LastSeen(const std::vector<Step>& steps, Time start, int64_t samples_in_step) {
  const Step& last = steps.back();
  const Duration there = kRecordStep * last.samples / samples_in_step;
  return std::min(last.end, std::max(start, last.end - kRecordStep) + there);
}

std::vector<RecordedPod> PodsThatRan(const Period& period, Time now) {
  const Stamps starts(period.Of(Fact::kPodStarted));
  const Stamps ends(period.Of(Fact::kPodCompleted));
  int64_t samples_in_step = 1;
  std::map<PodName, std::vector<const FactSeries*>> containers;
  for (const FactSeries& series : period.Of(Fact::kPodRequests)) {
    for (const Step& step : series.steps) samples_in_step = std::max(samples_in_step, step.samples);
    containers[{series.subject.ns, series.subject.name}].push_back(&series);
  }
  std::vector<RecordedPod> pods;
  for (auto& [name, all] : containers) {
    const std::optional<Time> start = starts.LastUntil(name, now);
    if (!start) continue;
    // While it waits, a container has a second series, without a node.
    const auto is_unbound = [](const FactSeries* series) { return series->subject.node.empty(); };
    if (!std::ranges::all_of(all, is_unbound)) std::erase_if(all, is_unbound);
    RecordedPod& pod = pods.emplace_back(RecordedPod{name});
    for (const FactSeries* series : all) {
      pod.gpus += std::llround(std::min<double>(series->steps.back().max, limits::kGpusPerNode));
    }
    const Time last_seen = LastSeen(all.front()->steps, *start, samples_in_step);
    const std::optional<Time> end = ends.LastUntil(name, now);
    pod.is_running = !end && last_seen + kLookBack >= period.range.end;
    pod.has_rough_end = !end && !pod.is_running;
    pod.ran = {*start, std::max(*start, end.value_or(pod.is_running ? now : last_seen))};
  }
  return pods;
}

// Pods may follow one another, so the job is as wide as its peak, and as long as keeps its GPU-hours.
void AddShape(const std::vector<const RecordedPod*>& pods, RecordedJob& job) {
  std::map<Time, int64_t> changes;
  double gpu_seconds = 0;
  for (const RecordedPod* pod : pods) {
    changes[pod->ran.start] += pod->gpus;
    changes[pod->ran.end + (pod->ran.start == pod->ran.end ? Duration(1) : Duration())] -= pod->gpus;
    gpu_seconds += static_cast<double>(pod->gpus) * ToSeconds(pod->ran.Length());
    job.is_running |= pod->is_running;
    job.has_rough_end |= pod->has_rough_end;
  }
  int64_t held = 0;
  int64_t peak = 0;
  for (const auto& [time, change] : changes) {
    held += change;
    if (held > peak) std::tie(peak, job.start) = std::pair(held, time);
  }
  for (const RecordedPod* pod : pods) {
    const auto& [start, end] = pod->ran;
    if (start == job.start || (start < job.start && job.start < end)) job.pods.push_back(pod->gpus);
  }
  job.duration = Duration(std::llround(1000 * gpu_seconds / static_cast<double>(peak)));
}

RecordedJobs JobsOfPods(const std::vector<RecordedPod>& pods, const Period& period, const PastObjects& past) {
  const Stamps creations(period.Of(Fact::kJobCreated));
  const auto owner_in = [&](Fact fact, const PodName& object, Time time) {
    const FactSubject* subject = past.SubjectOf(fact, object, time);
    return subject != nullptr ? subject->owner : std::nullopt;
  };
  std::map<std::tuple<std::string, std::string, Time>, std::vector<const RecordedPod*>> by_job;
  std::set<std::pair<std::string, std::string>> undated;
  for (const RecordedPod& pod : pods) {
    const Time start = pod.ran.start;
    const std::optional<OwnerRef> owner =
        FirstOf(owner_in(Fact::kPodInfo, pod.name, start), owner_in(Fact::kPodOwner, pod.name, start));
    if (pod.gpus == 0 || !owner || !owner->kind.ends_with("Job")) continue;
    const PodName job{pod.name.ns, owner->name};
    const std::optional<Time> created = owner->kind == "Job" ? creations.LastUntil(job, start) : std::nullopt;
    const std::optional<OwnerRef> above = created ? owner_in(Fact::kJobOwner, job, start) : std::nullopt;
    const std::string workload = (above && above->kind != "CronJob" ? *above : *owner).KindAndName();
    if (!created) {
      undated.emplace(job.ns, workload);
      continue;
    }
    // The Jobs of one JobSet are made within moments of each other.
    constexpr Duration kTogether = std::chrono::minutes(1);
    const auto sibling = by_job.lower_bound({job.ns, workload, *created - kTogether});
    const bool has_sibling =
        sibling != by_job.end() && sibling->first <= std::tuple(job.ns, workload, *created + kTogether);
    (has_sibling ? sibling->second : by_job[{job.ns, workload, *created}]).push_back(&pod);
  }
  RecordedJobs recorded{.undated = {undated.begin(), undated.end()}};
  recorded.jobs.reserve(by_job.size());
  for (const auto& [key, own] : by_job) {
    const auto& [ns, workload, created] = key;
    const std::string team = past.PayerOf(own.front()->name, own.front()->ran.start + Duration(1)).team;
    AddShape(own, recorded.jobs.emplace_back(RecordedJob{ns, workload, team, created}));
  }
  return recorded;
}

}  // namespace

Result<RecordedJobs> ReadRecordedJobs(const ClusterView& view, std::string_view resource,
                                      const Interval& window, std::string_view team_label) {
  Period period{window, {FloorTo(window.start, kRecordStep), FloorTo(window.end, kRecordStep), kRecordStep}};
  if (period.range.Count() == 0) return RecordedJobs();
  std::vector<FactSeries>& requests = period.facts[Fact::kPodRequests];
  ASSIGN_OR_RETURN(requests, view.history->ReadFacts(Fact::kPodRequests, period.range, {.samples = true}));
  std::erase_if(requests, [&](const FactSeries& series) { return series.subject.resource != resource; });
  std::set<std::string> namespaces;
  for (const FactSeries& series : requests) namespaces.insert(series.subject.ns);
  if (namespaces.empty()) return RecordedJobs();
  RETURN_IF_ERROR(ReadPodFacts(*view.history, namespaces, period,
                               {Fact::kJobCreated, Fact::kPodStarted, Fact::kPodCompleted}));
  const PastObjects past(period, view.inputs.objects, team_label);
  return JobsOfPods(PodsThatRan(period, window.end), period, past);
}

}  // namespace gpuplan::replay
