#pragma once

#include <optional>

#include "analysis/queues/scene.h"
#include "analysis/simulate/ever_fits.h"

namespace gpuplan {

// The job as its owner would submit it again. Empty if nothing tells what it asks for.
std::optional<Submission> SubmissionOf(const Party& party, const Scene& scene);

// Whether it would start with the cluster to itself, in the scene's empty twin.
LoneFit FitAlone(const Party& party, const Scene& scene, Twin& empty);

}  // namespace gpuplan
