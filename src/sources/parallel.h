#pragma once

#include <cstddef>
#include <functional>

namespace gpuplan {

// Calls `work` with 0 to count - 1, several at once. Each cluster has one thread and one request in flight.
void ForEachCluster(size_t count, const std::function<void(size_t)>& work);

}  // namespace gpuplan
