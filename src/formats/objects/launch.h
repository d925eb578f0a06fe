#pragma once

#include <string_view>

#include "base/result.h"
#include "model/change.h"

namespace gpuplan {

// One Deployment, StatefulSet or LeaderWorkerSet, and its autoscaler if it has one. Other objects, such as
// its Service, are passed over.
Result<NewService> ReadNewService(std::string_view text);

}  // namespace gpuplan
