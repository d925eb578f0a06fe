#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/engines.h"
#include "model/labels.h"

// What each model server and proxy calls its load.
namespace gpuplan {

struct EngineMetric {
  Engine engine;
  Measure measure;
  std::string name;
  std::string_view label;  // If set, only the series in which it has this value count.
  std::string_view value;
  double scale = 1;

  [[nodiscard]] bool Passes(const Labels& labels) const { return label.empty() || labels[label] == value; }
  // Parts of a server, such as its engines, add up, unless the measure is a share.
  [[nodiscard]] bool AddsUp() const { return measure != Measure::kKvUse; }
  // Series that differ only in these are copies: of two scrapers, or of two ranks that share their requests.
  [[nodiscard]] std::vector<std::string_view> CopyLabels() const;
};

const std::vector<EngineMetric>& EngineMetrics();
bool IsEngineMetric(std::string_view name);

// The labels that say which server and model a series is of.
std::span<const std::string_view> ServerLabels();

// Joins the answers for one measure. It may come under an old and a new name, and from several scrapers.
class LoadCollector {
 public:
  // `labels` has only ServerLabels.
  void Add(const EngineMetric& metric, const Labels& labels, std::vector<Step> steps);
  [[nodiscard]] std::vector<LoadSeries> Take() &&;

 private:
  std::map<std::pair<Engine, std::array<std::string, 6>>, LoadSeries> series_;
};

}  // namespace gpuplan
