#pragma once

#include <vector>

#include "base/result.h"
#include "model/change.h"

namespace gpuplan {

// Every nominal quota and hard limit.
std::vector<QuotaFigure> QuotaFiguresOf(const Objects& setup);

// The one that is meant, with its new amount. Where no resource is named, it is that of GPUs.
Result<QuotaFigure> FindQuotaFigure(const QuotaSetting& setting, const Objects& setup);

void SetQuotaFigure(const QuotaFigure& figure, Objects& setup);

// The resource that a key of a ResourceQuota limits the requests of.
std::string_view ResourceOfKey(std::string_view key);

}  // namespace gpuplan
