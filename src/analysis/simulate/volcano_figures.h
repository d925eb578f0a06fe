#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "model/change.h"

// The figures of Volcano's queues that can be set. A figure's flavor is the name of its field.
namespace gpuplan {

constexpr const char* kVolcanoQueueKind = "Queue";

// The one that QUEUE[:FIELD][:RESOURCE] means, stated or not. Empty if there is no such queue.
Result<std::optional<QuotaFigure>> VolcanoFigureAt(std::string_view address, const Objects& setup);

void SetVolcanoFigure(const QuotaFigure& figure, Objects& setup);

// Fails for a queue that Volcano's webhook would refuse after a change, and would not have before it.
Status CheckVolcanoQueues(const std::vector<volcano::Queue>& before,
                          const std::vector<volcano::Queue>& after);

}  // namespace gpuplan
