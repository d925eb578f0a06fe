#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/collections.h"
#include "model/history.h"
#include "model/objects.h"
#include "model/settings.h"
#include "sources/dce/login.h"
#include "sources/kubernetes/contexts.h"

namespace gpuplan {

// Told what each cluster is busy with, from any thread; empty text means that it is done.
using Progress = std::function<void(const std::string& cluster, const std::string& doing)>;

// A continuous profiler. At most one URL is set.
struct ProfilerOptions {
  std::string pyroscope;
  std::string parca;
  std::string token_file;
  std::string tenant;
  std::string certificate_authority;
  bool insecure_skip_tls_verify = false;
  std::vector<std::string> headers;

  [[nodiscard]] bool NamesOne() const { return !pyroscope.empty() || !parca.empty(); }
};

// Where to read from.
struct SourceOptions {
  NameMap<std::vector<std::string>> files;  // Paths by cluster.
  bool demo = false;
  KubeOptions kube;
  DceOptions dce;
  NameMap<PrometheusSettings> prometheus;  // From flags, by cluster; those under "" are for all.
  ProfilerOptions profiler;
  std::vector<std::string> only_clusters;
  std::optional<Time> at;
  Duration request_timeout = std::chrono::seconds(30);
  bool may_prompt = false;

  Progress progress = [](auto&, auto&) {};
};

struct PastNeed {
  Signal signal;
  Duration window;
  int steps;
  bool (*only_if)(Signal, const Readings& latest) = nullptr;
  bool samples = false;
};

// What a command needs beyond Nodes, Pods, their owners and the GPUs' latest readings.
struct Needs {
  bool autoscalers = false;
  bool demand = false;  // Those too, ResourceQuotas and the request rate.
  bool survey = false;  // Every right is tried, and clusters that cannot be read are no error.
  bool label_schemes = false;
  bool scheduling = false;  // All that the scheduler's twin reads.
  bool statements = false;  // With that, Events, and the controllers that could not make their pods.
  bool serving = false;     // With that, ScaledObjects, and how controllers roll their pods.
  bool job_runs = false;    // With that, every job that is still there, finished or not.
  bool alert_rules = false;
  bool setup = false;  // Versions, the images of known software, and the ClusterPolicy.

  bool telemetry = true;
  // Set if the question is about one namespace, which is all that the account need be allowed. Empty text is
  // the context's.
  std::optional<std::string> home;
  std::vector<PastNeed> past;
  // Set if it asks about a time when the cluster may have had GPUs that are gone now.
  std::function<Interval(Time clock)> window;
  std::vector<std::string> clusters;  // Those that its own flags name, which must exist.

  [[nodiscard]] Detail ObjectDetail() const {
    return scheduling || setup ? Detail::kScheduling : Detail::kHoldings;
  }
};

}  // namespace gpuplan
