#pragma once

#include <vector>

#include "model/confidence.h"
#include "model/message.h"
#include "sched/pod_shape.h"

namespace gpuplan {

// Something in the cluster that the twin does not follow, or could not see.
struct Caveat {
  Confidence confidence = Confidence::kMedium;  // The most that is left.
  Message message;
};

void NoteCaveats(const std::vector<Caveat>& caveats, Notes& notes);

// `work` has the Workloads, jobs and pods; `setup` all else.
std::vector<Caveat> KueueCaveats(const Objects& setup, const std::vector<const Job*>& work);

// `live` has the PodGroups and the pods.
std::vector<Caveat> VolcanoCaveats(const Objects& setup, const Objects& live,
                                   const std::vector<const Job*>& work);

// Of placing these pods, which are the ones that wait or move.
std::vector<Caveat> PlacementCaveats(const Objects& setup, const std::vector<SharedShape>& pods,
                                     bool runs_volcano = false);

}  // namespace gpuplan
