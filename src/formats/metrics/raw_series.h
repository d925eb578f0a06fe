#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/labels.h"

namespace gpuplan {

struct RawPoint {
  std::optional<Time> time;  // A scrape has none.
  double value = 0;          // May be NaN or infinite.
};

// A series as Prometheus or an exporter gives it.
struct RawSeries {
  std::string name;
  Labels labels;
  std::vector<RawPoint> points;
};

}  // namespace gpuplan
