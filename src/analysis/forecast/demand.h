#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/pool_census.h"
#include "model/fleet.h"
#include "model/message.h"
#include "model/objects.h"

// Who asks for a cluster's GPUs: workloads, their autoscalers, pending pods and quotas.
namespace gpuplan {

// A top owner, as far as it runs or waits in one pool.
struct PoolWorkload {
  std::string ns;
  std::string name;  // Kind/name
  int64_t replicas = 0;
  int64_t units = 0;
  std::optional<int64_t> max_replicas;  // Set if it has an HPA.
  int64_t autoscaled_units = 0;         // What its HPA may still add.
};

struct PoolDemand {
  int64_t pending_units = 0;
  std::vector<PoolWorkload> workloads;  // Largest first.

  [[nodiscard]] bool HasAutoscaler() const;
  [[nodiscard]] int64_t AutoscaledUnits() const;
};

struct GpuQuota {
  std::string ns;
  std::string name;
  std::string resource;
  int64_t hard = 0;
  std::optional<int64_t> used;
};

struct ClusterDemand {
  NameMap<PoolDemand> pools;
  int64_t workloads = 0;
  int64_t replicas = 0;
  // Empty if that kind was not listed.
  std::optional<int64_t> autoscalers;
  std::optional<int64_t> quota_count;
  std::vector<GpuQuota> quotas;
};

// A pending pod counts once, in the pool with the most free units among those that it could run in.
ClusterDemand CountDemand(const Cluster& cluster, const Objects& objects,
                          const std::vector<PoolCensus>& pools, Notes& notes);

}  // namespace gpuplan
