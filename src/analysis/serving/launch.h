#pragma once

#include <vector>

#include "analysis/serving/request.h"
#include "analysis/serving/service.h"

// A service that does not exist yet.
namespace gpuplan::serving {

// The one that is named, the only site, or the only one with a node that suits it.
Result<size_t> SiteOfLaunch(const Launch& launch, const std::vector<const Site*>& sites);

// Its capacity is stated, or is its autoscaler's target, or is that of one of `others` which is like it.
Service ServiceOfLaunch(const Launch& launch, const Request& request, const Site& site,
                        const std::vector<const Service*>& others, Notes& notes);

}  // namespace gpuplan::serving
