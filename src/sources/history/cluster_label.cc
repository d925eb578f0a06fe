#include "sources/history/cluster_label.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/text.h"
#include "fleet/node_finder.h"
#include "formats/metrics/exporters.h"
#include "formats/metrics/subject.h"

namespace gpuplan {
namespace {

constexpr auto kUsualClusterLabels =
    std::to_array<std::string_view>({"cluster", "cluster_name", "k8s_cluster_name", "k8s_cluster",
                                     "kubernetes_cluster", "kube_cluster", "cluster_id", "clusterName"});

struct GpuSeries {
  const Labels* labels = nullptr;
  Subject subject;
  std::string_view node;  // Empty if it is on none of ours.
};
using SeriesList = std::vector<const GpuSeries*>;

template <typename Value>
std::set<Value> OursBy(const SeriesList& list, Value (*value_of)(const GpuSeries&)) {
  std::set<Value> values;
  for (const GpuSeries* series : list) {
    if (!series->node.empty()) values.insert(value_of(*series));
  }
  return values;
}

size_t NodesIn(const SeriesList& list) {
  return OursBy<std::string_view>(list, [](const GpuSeries& series) { return series.node; }).size();
}

std::set<std::string> UuidsIn(const SeriesList& list) {
  return OursBy<std::string>(list, [](const GpuSeries& series) { return series.subject.uuid; });
}

// Two GPUs in one slot show that another cluster has a node of the same name.
bool HasClash(const SeriesList& list) {
  std::map<std::tuple<std::string_view, Exporter, int>, std::string_view>
      slots;  // Each vendor counts from 0.
  return std::ranges::any_of(list, [&](const GpuSeries* series) {
    const Subject& gpu = series->subject;
    if (series->node.empty() || !gpu.index || gpu.uuid.empty()) return false;
    return slots.try_emplace({series->node, FindGpuMetric(gpu.metric)->exporter, *gpu.index}, gpu.uuid)
               .first->second != gpu.uuid;
  });
}

NameMap<SeriesList> GroupBy(const SeriesList& list, std::string_view label) {
  NameMap<SeriesList> groups;
  for (const GpuSeries* series : list) groups[std::string((*series->labels)[label])].push_back(series);
  return groups;
}

// The values whose series are on every one of our nodes that the store knows.
std::vector<std::string> ValuesCovering(const NameMap<SeriesList>& groups, size_t nodes) {
  std::vector<std::string> values;
  for (const auto& [value, list] : groups) {
    if (nodes > 0 && NodesIn(list) == nodes) values.push_back(value);
  }
  return values;
}

ClusterMatch MatchOf(std::optional<Selector> selector, const SeriesList& list) {
  return {std::move(selector), NodesIn(list), UuidsIn(list)};
}

Result<ClusterMatch> ByUsualLabel(const SeriesList& all, std::string_view label, std::string_view cluster) {
  NameMap<SeriesList> groups = GroupBy(all, label);
  const size_t nodes = NodesIn(all);
  std::vector<std::string> values = ValuesCovering(groups, nodes);
  if (nodes == 0 && groups.contains(cluster)) values = {std::string(cluster)};
  if (values.size() == 1) return MatchOf(Selector{std::string(label), values[0]}, groups[values[0]]);
  const std::string cause =
      values.empty() ? fmt::format("no one value of \"{}\" ({}) has this cluster's nodes", label,
                                   JoinSome(Keys(groups), 6))
                     : fmt::format("this cluster's node names appear under several values of \"{}\": {}",
                                   label, JoinSome(values, 6));
  return AmbiguousCluster(cause, cluster, label);
}

// Sites also name the label after a region or an environment. One will do if a single value of it keeps all
// our GPUs, or resolves the clash; the one that leaves fewest foreign series is best.
std::optional<ClusterMatch> ByAnyLabel(const SeriesList& all) {
  std::set<std::string_view> labels;
  for (const GpuSeries* series : all) {
    for (const auto& [key, value] : series->labels->Entries()) labels.insert(key);
  }
  const bool clash = HasClash(all);
  const size_t nodes = NodesIn(all);
  const size_t gpus = UuidsIn(all).size();
  const auto foreign_in = [](const SeriesList& list) {
    return std::ranges::count_if(list, [](const GpuSeries* series) { return series->node.empty(); });
  };
  std::optional<ClusterMatch> best;
  auto fewest_foreign = foreign_in(all) + (clash ? 1 : 0);
  for (const std::string_view label : labels) {
    if (IsExporterLabel(label) || Has(ReplicaLabels(), label)) continue;
    NameMap<SeriesList> groups = GroupBy(all, label);
    const std::vector<std::string> values = ValuesCovering(groups, nodes);
    if (values.size() != 1 || values[0].empty()) continue;
    const SeriesList& kept = groups[values[0]];
    if (HasClash(kept) || (!clash && UuidsIn(kept).size() < gpus) || foreign_in(kept) >= fewest_foreign) {
      continue;
    }
    fewest_foreign = foreign_in(kept);
    best = MatchOf(Selector{std::string(label), values[0]}, kept);
  }
  return best;
}

}  // namespace

Failure AmbiguousCluster(std::string_view cause, std::string_view cluster, std::string_view label) {
  return Unavailable(
      fmt::format("the metrics are of several clusters, and it is ambiguous which is this one: {}", cause),
      fmt::format("Say which with --prometheus-selector {}.",
                  ShellQuote(fmt::format("{}={}=VALUE", cluster, label))));
}

Result<Selector> ParseSelector(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view label = text.substr(0, equals);
  std::string_view value = equals == std::string_view::npos ? "" : text.substr(equals + 1);
  if (ConsumePrefix(value, "\"")) ConsumeSuffix(value, "\"");
  const bool is_name = !label.empty() && !IsDigit(label.front()) && std::ranges::all_of(label, [](char c) {
    return IsLetter(c) || IsDigit(c) || c == '_';
  });
  if (equals == std::string_view::npos || !is_name) {
    return BadInput(fmt::format("\"{}\" is not a selector", Excerpt(text)),
                    "Write it as LABEL=VALUE, or none.");
  }
  return Selector{std::string(label), std::string(value)};
}

Result<ClusterMatch> InferClusterLabel(const std::vector<Labels>& gpu_series, std::string_view cluster,
                                       const Objects& objects) {
  const NodeFinder finder(objects);
  std::vector<GpuSeries> decoded;
  for (const Labels& labels : gpu_series) {
    if (const auto subject = DecodeSubject(labels["__name__"], labels)) {
      decoded.push_back({&labels, *subject, finder.ByName(*subject)});
    }
  }
  SeriesList all;
  for (const GpuSeries& series : decoded) all.push_back(&series);

  std::optional<Selector> sole;
  for (const std::string_view label : kUsualClusterLabels) {
    NameMap<SeriesList> groups = GroupBy(all, label);
    const bool some_lack_it = groups.erase("") > 0;
    if (groups.size() > 1) return ByUsualLabel(all, label, cluster);
    if (groups.empty() || sole) continue;
    const auto& [value, labelled] = *groups.begin();
    // The cluster that holds the store often leaves its own series unlabelled.
    if (some_lack_it && (NodesIn(labelled) == 0 || HasClash(all))) return ByUsualLabel(all, label, cluster);
    sole = Selector{std::string(label), value, true};
  }
  if (std::optional<ClusterMatch> match = ByAnyLabel(all)) return *std::move(match);
  if (HasClash(all)) return AmbiguousCluster("two sets of GPUs carry this cluster's node names", cluster);
  return MatchOf(sole, all);
}

}  // namespace gpuplan
