#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.h"
#include "formats/trace/read.h"
#include "sched/replay/run.h"

// What replay and plan quotas read: a history, nodes and quotas, each from a file or from a cluster.
namespace gpuplan::replay {

std::vector<Parameter> HistoryParameters(const char* trace_help);
Parameter QuotasParameter(const char* help, Parameter::Kind kind);

struct NamedSheet {
  std::string name;
  Sheet sheet;
};
// Empty if no trace is given.
Result<std::optional<NamedSheet>> TraceSheetFrom(const Request& request);

// Where jobs run.
struct Site {
  std::shared_ptr<const Fleet> fleet;
  const ClusterView* cluster = nullptr;  // Null if none is read.
  std::vector<TraceNode> all_nodes;      // Empty if none are known.
  std::vector<TraceNode> nodes;          // What the reserve leaves of them.
  std::string resource = std::string(kGpuResource);

  [[nodiscard]] int64_t Reserve() const;
};

// A cluster is read only if it is `needed`, or if a flag names one.
Result<Site> SiteFrom(const Request& request, bool is_cluster_needed, Notes& notes);

// The sheet's jobs, else the cluster's. There may be none.
Result<Trace> TraceFrom(const Request& request, const std::optional<NamedSheet>& sheet, const Site& site,
                        Timing timing, Notes& notes);
Failure NoJobs(bool is_of_cluster);

// One for each --quotas.
Result<std::vector<Regime>> RegimesFrom(const Request& request, const Site& site, Notes& notes);
Regime CurrentRegime(const Site& site);
// The cluster lends what they leave out: flavors, topologies and the scheduler's settings.
Regime RegimeOfManifests(std::string name, Objects setup, const Site& site);
// Once the history is known. It notes whom the regime does not limit.
Status FitRegime(const Trace& trace, const Site& site, bool is_of_cluster, Regime& regime, Notes& notes);

Result<int64_t> CountFrom(const Values& values, std::string_view name, int64_t least, int64_t most);
// Each NAME=PERCENT.
Result<NameMap<double>> PercentsByName(const Values& values, std::string_view name);

}  // namespace gpuplan::replay
