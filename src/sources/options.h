#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/collections.h"
#include "model/history.h"
#include "model/settings.h"
#include "sources/dce/login.h"
#include "sources/kubernetes/contexts.h"

namespace gpuplan {

// Where to read from.
struct SourceOptions {
  NameMap<std::vector<std::string>> files;  // Paths by cluster.
  bool demo = false;
  KubeOptions kube;
  DceOptions dce;
  NameMap<PrometheusSettings> prometheus;  // From flags, by cluster; those under "" are for all.
  std::vector<std::string> only_clusters;
  std::optional<Time> at;
  Duration request_timeout = std::chrono::seconds(30);
  bool may_prompt = false;

  // Told what each cluster is busy with, from any thread; empty text means that it is done.
  std::function<void(const std::string& cluster, const std::string& doing)> progress = [](auto&, auto&) {};
};

struct PastNeed {
  Signal signal;
  Duration window;
  int steps;
  bool (*only_if)(Signal, const Readings& latest) = nullptr;
};

// What a command needs beyond Nodes, Pods, their owners and the GPUs' latest readings.
struct Needs {
  bool demand = false;  // HPAs, ResourceQuotas and the request rate.
  bool survey = false;  // Every right is tried, and clusters that cannot be read are no error.
  std::vector<PastNeed> past;
  std::vector<std::string> clusters;  // Those that its own flags name, which must exist.
};

}  // namespace gpuplan
