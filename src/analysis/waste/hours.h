#pragma once

#include <array>
#include <numeric>

#include "model/enum_names.h"

namespace gpuplan {

// What became of a GPU-hour.
enum class Use { kBusy, kIdle, kFree, kStranded, kUnavailable, kError, kUnknown };
constexpr auto NamesOf(Use) {
  return std::array{"busy", "idle", "free", "stranded", "unavailable", "error", "unknown"};
}

// Whose it was. An unattributed hour was used by no known pod, or may have been held by one.
enum class Bearer { kHolder, kUnheld, kUnattributed };
constexpr auto NamesOf(Bearer) { return std::array{"holder", "unheld", "unattributed"}; }

class Hours {
 public:
  double& operator[](Use use) { return by_use_.at(static_cast<size_t>(use)); }
  double operator[](Use use) const { return by_use_.at(static_cast<size_t>(use)); }
  [[nodiscard]] double Total() const { return std::accumulate(by_use_.begin(), by_use_.end(), 0.0); }

  Hours& operator+=(const Hours& more) {
    for (size_t i = 0; i < by_use_.size(); ++i) by_use_.at(i) += more.by_use_.at(i);
    return *this;
  }

 private:
  std::array<double, NamesOf(Use{}).size()> by_use_{};
};

}  // namespace gpuplan
