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

}  // namespace

std::optional<Submission> SubmissionOf(const Party& party, const Scene& scene) {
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
