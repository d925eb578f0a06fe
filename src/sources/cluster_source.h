#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/inputs.h"
#include "sources/history/metric_store.h"
#include "sources/options.h"

namespace gpuplan {

// One cluster on its way to being read.
struct ClusterSource {
  explicit ClusterSource(const std::string& name) : inputs{.name = name}, notes(name) {}

  ClusterInputs inputs;
  Notes notes;
  std::optional<KubeTarget> kube;
  std::optional<DceLogin> dce;
  PrometheusSettings prometheus;
  std::vector<std::unique_ptr<MetricStore>> stores;
  std::shared_ptr<History> history;  // In the end it takes over the stores.
  std::optional<Time> oldest_file_end;
  std::optional<Time> newest;  // In its files.

  bool is_demo = false;
  bool is_capture = false;
  std::set<std::string> uuids;           // Of the GPUs that its stores have on its nodes.
  bool shares_unlabelled_store = false;  // Then the request rate in it cannot be told from another cluster's.
  std::vector<Error> obstacles;  // Each is a gap if something else can be read, and fatal if nothing can.
  std::optional<Error> failure;  // Set once the cluster is lost.
};

// Lists the objects, finds the store, and works out which of its series are this cluster's.
Status Connect(ClusterSource& source, const SourceOptions& options, const Needs& needs, Time clock);

Status ReadTelemetry(ClusterSource& source, const SourceOptions& options, const Needs& needs, Time clock);

}  // namespace gpuplan
