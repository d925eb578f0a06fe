#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/settings.h"

namespace gpuplan {

// A text setting of a Prometheus store. Its flag and its key in the configuration file come from this one
// row.
struct PrometheusField {
  std::string_view key;
  std::string_view flag;
  std::string PrometheusSettings::* member;
  std::string_view value_name;
  std::string_view help;
};
std::span<const PrometheusField> PrometheusFields();

// Relative paths in it are taken from `folder`.
Result<Settings> ParseSettings(std::string_view text, const std::string& folder);

}  // namespace gpuplan
