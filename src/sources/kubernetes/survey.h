#pragma once

#include <vector>

#include "model/inputs.h"
#include "sources/kubernetes/client.h"

namespace gpuplan {

// Tries the rights that reading the cluster did not get to use, so that one report names all that are
// missing. A SelfSubjectAccessReview would be a write, so each is tried with a small GET.
std::vector<Right> SurveyRights(KubeClient& client, bool needs_proxy, bool store_found);

}  // namespace gpuplan
