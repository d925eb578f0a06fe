#include "sources/dce/cluster.h"

#include <cmath>
#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/objects/dce.h"
#include "formats/objects/decode.h"
#include "formats/skipped.h"
#include "formats/text/encodings.h"
#include "sources/dce/client.h"
#include "sources/prometheus/store.h"

namespace gpuplan {
namespace {

// By node, mode and rule.
using RuleValues = NameMap<NameMap<NameMap<double>>>;

Result<RuleValues> ReadRules(QueryEngine& insight, Time clock) {
  RuleValues nodes;
  for (const std::string_view rule : {"count", "allocated", "device_core_utilization", "device_memory_total",
                                      "device_memory_used", "mem_allocated"}) {
    const auto answer = insight.Query(
        fmt::format("{}(kpanda_gpu_{}) by (node, mode)", rule.ends_with("utilization") ? "avg" : "sum", rule),
        clock);
    if (!answer) return Failure(answer.error().error);
    for (const RawSeries& series : *answer) {
      const double value = series.points.empty() ? -1 : series.points.back().value;
      if (value >= 0 && value < 1e12) {
        nodes[std::string(series.labels["node"])][Upper(series.labels["mode"])][std::string(rule)] = value;
      }
    }
    if (nodes.empty()) break;
  }
  return nodes;
}

// A rule with no series says nothing, so the node's own figure stays.
void ApplyRules(const NameMap<double>& rules, GpuTotals& totals) {
  const auto rule = [&](std::string_view name) {
    const double* value = FindOrNull(rules, name);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  };
  totals.units = std::llround(rule("count").value_or(0));
  if (totals.mode == "GPU") totals.gpus = totals.units;
  if (const auto allocated = rule("allocated")) totals.allocated = std::llround(*allocated);
  if (const auto percent = rule("device_core_utilization")) {
    totals.utilization = std::min(*percent / 100, 1.0);
  }
  if (const auto memory = rule("device_memory_total"); memory > 0) {
    totals.memory_total_mib = memory;
    if (const auto used = rule("device_memory_used")) totals.memory_used_ratio = *used / *memory;
    if (const auto allocated = rule("mem_allocated")) totals.memory_allocated_ratio = *allocated / *memory;
  }
}

class DceReader {
 public:
  DceReader(const DceLogin& login, ClusterSource& source)
      : client_(std::make_shared<DceClient>(login)),
        source_(source),
        objects_(source.inputs.objects),
        path_("/clusters/" + PercentEncode(source.inputs.name)) {}

  Status Read(const Needs& needs, Time clock) {
    RETURN_IF_ERROR(InContext("listing nodes", List(path_ + "/nodes", [&](JsonView item) -> Status {
                                ASSIGN_OR_RETURN(Node node, DecodeDceNode(item));
                                objects_.nodes.push_back(std::move(node));
                                return Ok();
                              })));
    objects_.MarkListed("Node");

    auto insight = std::make_unique<InsightApi>(client_, source_.inputs.name);
    const Result<RuleValues> rules = ReadRules(*insight, clock);
    if (!rules || rules->empty()) {
      source_.notes.Chose("note.dce-fallback", {{"cause", rules ? "" : ": " + rules.error().message}});
    }
    if (rules && source_.prometheus.url.empty()) {
      source_.stores.push_back(
          std::make_unique<PrometheusStore>(std::move(insight), source_.prometheus.qps_query));
    }
    for (Node& node : objects_.nodes) AddTotals(node, rules ? FindOrNull(*rules, node.meta.name) : nullptr);
    source_.notes.Assume("note.dce-totals");

    if (const Status demand = needs.demand ? ReadDemand() : Ok(); !demand) source_.notes.Gap(demand.error());
    skipped_.Report("DCE", source_.notes);
    objects_.Normalize();
    return Ok();
  }

 private:
  Status List(const std::string& path, const std::function<Status(JsonView)>& decode) {
    return client_->List(path, [&](JsonView item) {
      if (const Status decoded = decode(item); !decoded) skipped_.Add(decoded.error());
    });
  }

  // After one failure the node APIs are left alone, since each call could take a whole time-out.
  JsonDocument AskNode(const Node& node, std::string_view what) {
    if (node_apis_failed_) return {};
    const Result<JsonDocument> reply =
        client_->Get(fmt::format("{}{}/nodes/{}/{}", kKpanda, path_, PercentEncode(node.meta.name), what));
    if (!reply) source_.notes.Gap(reply.error().In(fmt::format("reading {} of {}", what, node.meta.name)));
    node_apis_failed_ = !reply;
    return reply.value_or(JsonDocument());
  }

  // The rules count units, so for slices and replicas the node APIs must tell the GPUs.
  void AddTotals(Node& node, const NameMap<NameMap<double>>* modes) {
    if (modes == nullptr && node.totals.empty()) return;
    GpuTotals own = node.totals.empty() ? GpuTotals() : node.totals.front();
    const bool only_whole = modes != nullptr && modes->size() == 1 && modes->contains("GPU");
    if (const auto stats = only_whole ? std::nullopt : DecodeDceGpuStats(AskNode(node, "gpu-stats").Root())) {
      std::tie(own.mode, own.gpus, own.units, own.allocated) =
          std::tie(stats->mode, stats->gpus, stats->units, stats->allocated);
    }
    if (!only_whole || !node.meta.labels.Find("nvidia.com/gpu.product")) {
      node.declared = DecodeDceGpus(AskNode(node, "gpus").Root());
    }
    node.totals = modes == nullptr ? std::vector{own} : TotalsByRules(*modes, own, node);
    for (GpuTotals& totals : node.totals) {
      if (totals.mode != "VGPU") {
        totals.memory_allocated_ratio.reset();  // A held GPU or slice has all its memory.
      }
    }
  }

  static std::vector<GpuTotals> TotalsByRules(const NameMap<NameMap<double>>& modes, const GpuTotals& own,
                                              const Node& node) {
    std::vector<GpuTotals> all;
    for (const auto& [mode, rules] : modes) {
      GpuTotals totals = modes.size() == 1 && own.mode == mode ? own : GpuTotals{mode};
      ApplyRules(rules, totals);
      const auto in_mode = std::ranges::count_if(
          node.declared, [&](const DeclaredGpu& gpu) { return gpu.slices.empty() != (mode == "MIG"); });
      if (!totals.gpus) {
        totals.gpus = in_mode > 0 ? std::optional(in_mode) : (own.mode == mode ? own.gpus : std::nullopt);
      }
      if (totals.units > 0) all.push_back(std::move(totals));
    }
    return all;
  }

  // HPAs and quotas can be asked for only by namespace, so only those of GPU workloads are.
  Status ReadDemand() {
    for (const std::string kind : {"Deployment", "StatefulSet"}) {
      const std::string path =
          fmt::format("/asl/{}s?cluster={}&gpuType=%2A", Lower(kind), PercentEncode(source_.inputs.name));
      RETURN_IF_ERROR(InContext("listing workloads", List(path, [&](JsonView item) -> Status {
                                  ASSIGN_OR_RETURN(Workload workload, DecodeDceWorkload(kind, item));
                                  objects_.workloads.push_back(std::move(workload));
                                  return Ok();
                                })));
    }
    std::set<std::string> namespaces;
    for (const Workload& workload : objects_.workloads) namespaces.insert(workload.meta.ns);
    bool all_quotas_read = true;
    for (const std::string& ns : namespaces) {
      const std::string path = fmt::format("{}/namespaces/{}", path_, PercentEncode(ns));
      RETURN_IF_ERROR(InContext("listing HPAs", List(path + "/horizontalpodautoscalers", [&](JsonView item) {
                                  return DecodeObject("HorizontalPodAutoscaler", item, Detail::kHoldings,
                                                      objects_);
                                })));
      const Result<JsonDocument> quota =
          client_->Get(fmt::format("{}{}/resourcequotas:compute", kKpanda, path));
      all_quotas_read &= quota || quota.error().message.starts_with("404");
      if (!quota) continue;
      if (const Result<ResourceQuota> decoded = DecodeDceQuota(ns, quota->Root())) {
        objects_.quotas.push_back(*decoded);
      }
    }
    objects_.MarkListed("HorizontalPodAutoscaler");
    if (all_quotas_read) objects_.MarkListed("ResourceQuota");
    return Ok();
  }

  std::shared_ptr<DceClient> client_;
  ClusterSource& source_;
  Objects& objects_;
  std::string path_;
  SkippedRecords skipped_;
  bool node_apis_failed_ = false;
};

}  // namespace

Status ReadDceCluster(const DceLogin& login, const Needs& needs, Time clock, ClusterSource& source) {
  return DceReader(login, source).Read(needs, clock);
}

}  // namespace gpuplan
