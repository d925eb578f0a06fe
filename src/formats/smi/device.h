#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/metrics/raw_series.h"

namespace gpuplan {

// Adds one GPU's or slice's series. Fields are named as --query-gpu names them.
class SmiDevice {
 public:
  SmiDevice(std::vector<RawSeries>& series, std::string_view uuid, std::string_view index,
            std::string_view model);

  [[nodiscard]] SmiDevice Slice(int id, std::string_view profile) const;

  // Says that it exists, for inputs that have no reading of it, and what is known of its place.
  void Announce(const Labels& topology = {}) const;
  // `text` may carry a unit, or say that there is no value. A field that is no signal is ignored.
  void Set(std::string_view field, std::string_view text) const;
  void Add(std::string_view metric, double value) const;

  static bool IsField(std::string_view field);

 private:
  std::vector<RawSeries>* series_;
  Labels labels_;
};

// "81559 MiB" as 81559. Empty for "N/A" and the like.
std::optional<double> SmiNumber(std::string_view text);

// What nvidia-smi prints in place of a GPU that has fallen off the bus.
bool SaysLost(std::string_view text);

}  // namespace gpuplan
