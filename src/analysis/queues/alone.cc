#include "analysis/queues/alone.h"

namespace gpuplan {
namespace {

void AddPodSet(const Pod& pod, Job& job) {
  const SharedSpec spec = SpecOf(pod);
  const auto alike =
      std::ranges::find_if(job.pod_sets, [&](const PodSet& pods) { return *pods.spec == *spec; });
  if (alike != job.pod_sets.end()) {
    ++alike->count;
  } else {
    job.pod_sets.push_back({.name = pod.meta.name, .labels = pod.meta.labels, .spec = spec});
  }
}

// Its pods need not exist, so it is put together from what the twin has.
std::optional<Submission> VolcanoSubmission(const TwinJob& known, const Twin& twin) {
  Job job{.meta = {known.ns, known.name}, .kind = known.kind};
  const auto add = [&](const PodShape& pod, int64_t count) {
    const auto alike = std::ranges::find_if(job.pod_sets, [&](const PodSet& pods) {
      return pods.labels[volcano::kTaskLabel] == pod.labels[volcano::kTaskLabel] &&
             pods.labels[volcano::kPartitionLabel] == pod.labels[volcano::kPartitionLabel] &&
             *pods.spec == *pod.spec;
    });
    if (alike != job.pod_sets.end()) {
      alike->count += count;
    } else {
      job.pod_sets.push_back({.name = std::string(pod.labels[volcano::kTaskLabel]),
                              .count = count,
                              .labels = pod.labels,
                              .spec = pod.spec});
    }
  };
  for (const PodId pod : known.pods) add(*twin.Nodes().hosts.PodAt(pod).shape, 1);
  for (const TwinJob::Lack& lack : known.lacks) add(*lack.waiting.shape, lack.waiting.count + lack.uncreated);
  if (!known.group || job.pod_sets.empty()) return std::nullopt;
  job.group = known.group->spec;
  if (!known.group->succeeded.empty()) volcano::FitGroupToPods(job);
  return job;
}

}  // namespace

std::optional<Submission> SubmissionOf(const Party& party, const Scene& scene) {
  const Twin& twin = scene.AsItIs();
  if (!party.in_twin.empty() && twin.Jobs()[party.in_twin.front()].group) {
    return VolcanoSubmission(twin.Jobs()[party.in_twin.front()], twin);
  }
  if (party.is_manifest) return scene.submissions.front();
  for (const size_t id : party.in_twin) {
    if (const std::optional<kueue::Workload>& workload = scene.AsItIs().Jobs()[id].workload) return *workload;
  }
  if (party.in_twin.empty()) return std::nullopt;
  const TwinJob& first = scene.AsItIs().Jobs()[party.in_twin.front()];
  Job job{.meta = {first.ns, first.name}, .kind = first.kind};
  for (const Pod* pod : party.pods) {
    if (!pod->finished) AddPodSet(*pod, job);
  }
  for (const Job& missing : party.missing) Append(job.pod_sets, missing.pod_sets);
  return job.pod_sets.empty() ? std::nullopt : std::optional<Submission>(job);
}

LoneFit FitAlone(const Party& party, const Scene& scene, Twin& empty) {
  const auto is_queued = [&](size_t id) { return scene.AsItIs().Jobs()[id].workload.has_value(); };
  const std::optional<Submission> submission = SubmissionOf(party, scene);
  if (!submission || (std::ranges::any_of(party.in_twin, is_queued) && !scene.SeesKueue())) return {};
  return TryAlone(*submission, empty);
}

}  // namespace gpuplan
