#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/collections.h"
#include "base/time.h"
#include "model/prices.h"
#include "model/scheduling.h"
#include "model/workload_rule.h"

namespace gpuplan {

struct Thresholds {
  double idle_below = 0.10;
  Duration idle_for = std::chrono::hours(2);
  Duration longest_gap = std::chrono::minutes(2);  // Between two samples of one idle spell.
  double utilization_limit = 0.90;
};

// How to reach one Prometheus-compatible store. Empty means not set.
struct PrometheusSettings {
  std::string url;       // Empty: discover it. "none": do without.
  std::string selector;  // LABEL=VALUE that picks this cluster out of a shared store.
  std::string token;
  std::string token_file;
  std::string token_command;
  std::string user;
  std::string password_file;
  std::string client_certificate;
  std::string client_key;
  std::string certificate_authority;
  bool insecure_skip_tls_verify = false;
  std::string sigv4_region;
  std::string tenant;
  std::vector<std::string> headers;
  std::string qps_query;

  [[nodiscard]] bool NamesAStore() const { return !url.empty() && url != "none"; }
};

struct Mute {
  std::string rule;
  std::string subject;  // Empty for every subject.
};

struct ConfiguredPool {
  std::string cluster;  // Empty for every cluster.
  NodePool pool;
};

// The configuration file.
struct Settings {
  std::string team_label = "team";
  NameMap<std::string> contacts;           // By team.
  std::string platform_team = "platform";  // It gets the alerts about GPUs that no pod holds.
  std::string time_zone = "UTC";
  PriceList prices;
  Thresholds thresholds;
  NameMap<PrometheusSettings> prometheus;  // By cluster.
  std::vector<Mute> muted;
  std::vector<ConfiguredPool> node_pools;
  std::vector<WorkloadRule> workloads;

  [[nodiscard]] std::vector<NodePool> PoolsOf(std::string_view cluster) const {
    std::vector<NodePool> pools;
    for (const ConfiguredPool& each : node_pools) {
      if (each.cluster.empty() || each.cluster == cluster) pools.push_back(each.pool);
    }
    return pools;
  }
};

}  // namespace gpuplan
