#pragma once

#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "model/job.h"

namespace gpuplan {

// Pod, Job, vcjob, JobSet, Deployment, ReplicaSet, StatefulSet, and Kubeflow's training jobs.
bool IsJobKind(std::string_view kind);
Result<Job> DecodeJob(std::string_view kind, JsonView object);

// A pod set from a pod template. It adds the features that the template uses to the job's.
Result<PodSet> DecodePodSet(std::string name, int64_t count, JsonView pod_template, Job& job);
// The same for a manifest, whose containers are checked.
Status AddPodSet(std::string name, Result<int64_t> count, JsonView pod_template, Job& job);
void NoteFeature(Feature feature, bool is_used, std::vector<Feature>& features);
bool IsAtRest(std::string_view kind, JsonView object);
std::optional<ShortJob> ShortOfPods(const Job& job, JsonView object);

}  // namespace gpuplan
