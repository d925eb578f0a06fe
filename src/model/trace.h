#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/collections.h"
#include "base/time.h"
#include "model/labels.h"
#include "model/objects.h"

// A history of jobs, and the nodes to run it on.
namespace gpuplan::replay {

// Parts of a GPU are counted in thousandths.
constexpr int64_t kWholeGpu = 1000;
constexpr std::string_view kGpuResource = "nvidia.com/gpu";
constexpr std::string_view kProductLabel = "nvidia.com/gpu.product";
constexpr std::string_view kBlockLabel = "topology.kubernetes.io/block";
constexpr std::string_view kRackLabel = "topology.kubernetes.io/rack";

// What one pod asks for. Zero CPU or memory means that the trace does not say.
struct Ask {
  int64_t cpu = 0;            // Millicores.
  int64_t share = kWholeGpu;  // Of each GPU. It is less than a whole only if it asks for one.
  int64_t gpus = 0;
  std::string models;  // Those that will do, separated by "|". Empty for any.
  int64_t memory_mib = 0;
  size_t pod = 0;  // Among the trace's templates, if it has any.

  [[nodiscard]] int64_t Milli() const { return gpus * share; }
  [[nodiscard]] bool IsShare() const { return gpus > 0 && share < kWholeGpu; }
  [[nodiscard]] bool Takes(std::string_view model) const;
  auto operator<=>(const Ask&) const = default;
};

// What the scheduler's filters look at in a pod of a cluster's own history.
struct PodTemplate {
  std::string ns;
  Labels labels;
  SharedSpec spec;          // With the tolerations that Kueue's flavors gave it when it ran.
  SharedSpec before_kueue;  // Without them.
};

struct Pods {
  size_t ask = 0;
  int64_t count = 1;

  auto operator<=>(const Pods&) const = default;
};

// Where a job comes from. Only Kubernetes has namespaces, and a trace need not name queues.
struct Origin {
  std::string tenant;
  std::string ns;
  std::string queue;

  auto operator<=>(const Origin&) const = default;
};

struct TraceJob {
  std::string name;
  size_t origin = 0;
  Time submit;
  Duration duration{};
  int64_t priority = 0;
  std::vector<Pods> pods;
  bool is_one_sum = false;  // Its one ask is the whole job's, to be cut into pods that fit a node.
  std::optional<Duration> recorded_wait;
};

// Numbers the distinct values that it is given.
template <typename T>
class Distinct {
 public:
  size_t IdOf(const T& value) {
    const auto [entry, is_new] = ids_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }
  [[nodiscard]] const T& operator[](size_t id) const { return values_[id]; }
  [[nodiscard]] const std::vector<T>& All() const { return values_; }

 private:
  std::vector<T> values_;
  std::map<T, size_t> ids_;
};

struct Trace {
  Distinct<Ask> asks;
  Distinct<Origin> origins;
  std::vector<TraceJob> jobs;
  std::vector<PodTemplate> templates;                // None if it is from a file.
  std::string resource = std::string(kGpuResource);  // What quotas call its GPUs.

  // In thousandths.
  [[nodiscard]] int64_t GpusOf(const TraceJob& job) const;
  [[nodiscard]] const std::string& TenantOf(const TraceJob& job) const { return origins[job.origin].tenant; }
  // Sorted, and only those that have a job.
  [[nodiscard]] std::vector<std::string> Tenants() const;
  // From the first submission to the last end, had nothing waited. There must be a job.
  [[nodiscard]] Interval Span() const;

  // A job's totals as pods that differ by at most one GPU.
  std::vector<Pods> Spread(const Ask& sum, int64_t pods);
};

struct TraceNode {
  std::string name;
  std::string model;
  int64_t gpus = 0;
  int64_t cpu = 0;  // As in Ask.
  int64_t memory_mib = 0;
  Labels labels;
  // If it is a Node, or a copy of one: its name, and the cluster that it is in, with no job running.
  std::string original;
  std::shared_ptr<const Objects> cluster;
};

// With this name, and a host name if it has none.
TraceNode Named(TraceNode node, std::string name);

// A label by which every GPU node tells its model. Empty if there is none.
std::string_view ModelLabelOf(std::span<const TraceNode> nodes);

// The labels by which every GPU node tells its switches or its NVLink domain, from wide to narrow.
std::vector<std::string> FabricLevelsOf(std::span<const TraceNode> nodes);

// GPUs that may be held at once, in thousandths. Whoever is not named has no limit.
struct StaticQuotas {
  NameMap<int64_t> limits;
  bool is_by_namespace = false;

  [[nodiscard]] const std::string& KeyOf(const Origin& origin) const {
    return is_by_namespace && !origin.ns.empty() ? origin.ns : origin.tenant;
  }
  // Those of its tenants or namespaces that are not named.
  [[nodiscard]] std::vector<std::string> Unlimited(const Trace& trace) const;
};

// What a tenant held and waited for, from this time until its next row.
struct UsageRow {
  Time time;
  double quota = 0;
  double running = 0;
  double pending = 0;
};

struct UsageTable {
  NameMap<std::vector<UsageRow>> tenants;  // In order of time.
  Interval span;
};

struct TeamShare {
  std::string team;
  double weight = 0;
  bool is_production = false;
};

}  // namespace gpuplan::replay
