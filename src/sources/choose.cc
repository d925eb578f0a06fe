#include "sources/choose.h"

#include "base/text.h"
#include "formats/config/settings_file.h"
#include "sources/dce/client.h"
#include "sources/demo_source.h"
#include "sources/files/clusters.h"
#include "sources/prometheus/connect.h"

namespace gpuplan {
namespace {

std::vector<std::string> NamesOfSources(const std::vector<ClusterSource>& sources) {
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const ClusterSource& source : sources) names.push_back(source.inputs.name);
  return names;
}

Result<ClusterSource*> AddNew(const std::string& name, std::vector<ClusterSource>& sources) {
  if (!Has(NamesOfSources(sources), name)) return &sources.emplace_back(name);
  return BadInput(fmt::format("two sources have a cluster named \"{}\"", name),
                  "Read them in separate runs, or name the files with -f NAME=PATH.");
}

Status AddLiveClusters(const SourceOptions& options, std::vector<ClusterSource>& sources) {
  ASSIGN_OR_RETURN(std::vector<KubeTarget> targets, FindKubeTargets(options.kube));
  for (KubeTarget& target : targets) {
    ASSIGN_OR_RETURN(ClusterSource* const source, AddNew(target.name, sources));
    source->kube = std::move(target);
  }
  if (!sources.empty()) return Ok();
  // With no API server, a store alone still tells what the GPUs are doing.
  for (const auto& [cluster, store] : options.prometheus) {
    if (store.NamesAStore()) sources.emplace_back(cluster.empty() ? "default" : cluster);
  }
  if (!sources.empty()) return Ok();
  return Unavailable(
      "there is no kubeconfig, so there is no cluster to read",
      "Name one with --kubeconfig, read saved files with -f, or try the sample fleet with --demo.");
}

Status AddDceClusters(const SourceOptions& options, std::vector<ClusterSource>& sources) {
  ASSIGN_OR_RETURN(const DceLogin login, FindDceLogin(options.dce, options.request_timeout));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, DceClient(login).GpuClusters());
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(ClusterSource* const source, AddNew(name, sources));
    source->dce = login;
  }
  return Ok();
}

// Flags win over the configuration, and a cluster's own flags over the common ones.
Result<PrometheusSettings> StoreSettingsFor(const ClusterSource& source, const SourceOptions& options,
                                            const Settings& settings) {
  const PrometheusSettings* configured = FindOrNull(settings.prometheus, source.inputs.name);
  PrometheusSettings merged = configured != nullptr ? *configured : PrometheusSettings();
  // With files, nothing is contacted unless a flag names it.
  std::string url = source.kube || source.dce ? merged.url : "";
  std::vector<const PrometheusSettings*> layers;
  for (const std::string& name : {std::string(), source.inputs.name}) {
    if (const PrometheusSettings* flags = FindOrNull(options.prometheus, name)) layers.push_back(flags);
  }
  for (const PrometheusSettings* flags : layers) {
    if (!flags->url.empty()) url = flags->url;
  }
  // Credentials that were configured for one store are not sent to another.
  if (!merged.url.empty() && merged.url != url) merged = {.selector = merged.selector};
  for (const PrometheusSettings* flags : layers) {
    for (const PrometheusField& field : PrometheusFields()) {
      if (!(flags->*field.member).empty()) merged.*field.member = flags->*field.member;
    }
    merged.insecure_skip_tls_verify |= flags->insecure_skip_tls_verify;
    Append(merged.headers, flags->headers);
  }
  merged.url = url;
  RETURN_IF_ERROR(CheckPrometheusSettings(merged));
  return merged;
}

}  // namespace

Status CheckClusterName(std::string_view name, const std::vector<std::string>& clusters) {
  if (name.empty() || Has(clusters, name)) return Ok();
  return BadInput(fmt::format("no cluster named \"{}\" is being read", name), Suggest(name, clusters));
}

Result<std::vector<ClusterSource>> ChooseSources(const SourceOptions& options, const Settings& settings,
                                                 const Needs& needs) {
  std::vector<ClusterSource> sources;
  if (options.demo) {
    if (!options.files.empty() || !options.dce.host.empty() || options.kube.NamesACluster()) {
      return BadInput("--demo cannot be mixed with real clusters or files", "Leave one of them out.");
    }
    ASSIGN_OR_RETURN(sources, OpenDemo());
  }
  RETURN_IF_ERROR(AddFileClusters(options, needs.ObjectDetail(), sources));
  if (!options.dce.host.empty()) {
    RETURN_IF_ERROR(AddDceClusters(options, sources));
  }
  if (sources.empty() || options.kube.NamesACluster()) {
    RETURN_IF_ERROR(AddLiveClusters(options, sources));
  }

  const std::vector<std::string> names = NamesOfSources(sources);
  for (const std::vector<std::string>& named :
       {Keys(options.prometheus), options.only_clusters, needs.clusters}) {
    for (const std::string& name : named) {
      RETURN_IF_ERROR(CheckClusterName(name, names));
    }
  }
  if (!options.only_clusters.empty()) {
    std::erase_if(sources, [&](const ClusterSource& source) {
      return !Has(options.only_clusters, source.inputs.name);
    });
  }
  for (ClusterSource& source : sources) {
    ASSIGN_OR_RETURN(source.prometheus, StoreSettingsFor(source, options, settings));
    if (options.demo && !source.prometheus.url.empty()) {
      return BadInput("--demo has its own metrics", "Leave out --prometheus.");
    }
  }
  return sources;
}

}  // namespace gpuplan
