#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/filter.h"
#include "commands/parameters.h"
#include "sources/options.h"

// The parameters that several commands share. Each has one meaning everywhere.
namespace gpuplan {

// Files, the demo, the configuration, the clock, Kubernetes, Prometheus and DCE.
std::vector<Parameter> SourceParameters();
Result<SourceOptions> SourceOptionsFrom(const Values& values);
Result<NameMap<std::vector<std::string>>> FilesFrom(const Values& values);

// Pyroscope and Parca. Only some commands take them.
std::vector<Parameter> ProfilerParameters();

// These of: cluster, node, namespace, team, gpu-model, state and type.
std::vector<Parameter> FilterParameters(const std::vector<std::string_view>& names);
Result<GpuFilter> FilterFrom(const Values& values);

Result<Time> ParseTimeValue(std::string_view text);
Parameter WindowParameter(const char* help, const char* fallback);
Result<Duration> WindowFrom(const Values& values);
Result<Duration> HorizonFrom(const Values& values);
Parameter StrictParameter();

std::vector<Parameter> IdleRuleParameters();
Result<Thresholds> IdleRuleFrom(const Values& values, Thresholds configured);

// A value of the form [CLUSTER=]VALUE. The cluster is empty if there is no prefix.
struct ForCluster {
  std::string cluster;
  std::string value;

  // `equals` is the position of the separator, or npos.
  static ForCluster Split(const std::string& text, size_t equals);
};

}  // namespace gpuplan
