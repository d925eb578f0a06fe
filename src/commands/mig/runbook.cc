#include "commands/mig/runbook.h"

#include "base/text.h"
#include "commands/service/digest.h"
#include "sched/live_jobs.h"

namespace gpuplan::mig {
namespace {

constexpr std::string_view kStateLabel = "nvidia.com/mig.config.state";

// Named for its content, it never replaces one that nodes are using.
std::string NameFor(std::string_view prefix, std::string_view content) {
  constexpr size_t kDigits = 10;
  return fmt::format("{}-{}", prefix, Digest(content).substr(0, kDigits));
}

class Configs {
 public:
  explicit Configs(const ClusterPlan& plan) {
    mig_["all-disabled"] = MigConfigOfAll({});
    for (const auto& [name, slices] : plan.standard_configs) mig_[name] = MigConfigOfAll(slices);
  }

  // Returns the label that asks for the node's new layout.
  std::pair<std::string_view, std::string> Add(const Drain& drain) {
    if (drain.sharing == Sharing::kTimeSlicing) {
      const std::string name = fmt::format("gpuplan-{}-replicas", drain.replicas);
      plugin_[name] = TimeSlicingFile(drain.replicas);
      return {kPluginConfigLabel, name};
    }
    has_mig_ = true;
    if (drain.cut.empty()) return {kMigConfigLabel, "all-disabled"};
    std::vector<SlicesByProfile> gpus(static_cast<size_t>(drain.gpus));
    std::ranges::transform(drain.cut, gpus.begin(), CountSlices);
    Json config = MigConfigOfGpus(gpus);
    const std::string name = NameFor("gpuplan", ToJsonText(config, 0));
    mig_[name] = std::move(config);
    return {kMigConfigLabel, name};
  }

  // Returns what the ClusterPolicy needs in order to use them.
  Json::Object Write(const std::string& ns, Json::Array& manifests) {
    Json::Object spec;
    if (has_mig_) {
      const std::string file = MigPartedFile({mig_.begin(), mig_.end()});
      const std::string name = NameFor("gpuplan-mig", file);
      manifests.push_back(ConfigMapOf(ns, name, {{"config.yaml", file}}));
      spec.emplace_back("migManager", Json::Object{{"config", Json::Object{{"name", name}}}});
    }
    if (!plugin_.empty()) {
      const std::string name = NameFor("gpuplan-time-slicing", Join(Keys(plugin_), ","));
      plugin_["default"] = TimeSlicingFile(1);
      manifests.push_back(ConfigMapOf(ns, name, plugin_));
      spec.emplace_back("devicePlugin",
                        Json::Object{{"config", Json::Object{{"name", name}, {"default", "default"}}}});
    }
    return spec;
  }

 private:
  NameMap<Json> mig_;
  NameMap<std::string> plugin_;
  bool has_mig_ = false;
};

std::string WaitForLabel(const std::string& node, std::string_view key, std::string_view value) {
  const std::string path = fmt::format("{{.metadata.labels.{}}}", ReplaceAll(key, ".", "\\."));
  return fmt::format("kubectl wait {} --for=jsonpath={}={} --timeout=20m", node, ShellQuote(path), value);
}

Runbook::NodeSteps StepsFor(const Drain& drain, Configs& configs) {
  const std::string node = ShellQuote("node/" + drain.node->meta.name);
  Runbook::NodeSteps steps;
  steps.commands.push_back(fmt::format("kubectl drain {} --ignore-daemonsets --delete-emptydir-data", node));
  if (drain.is_recut) {
    const auto [key, value] = configs.Add(drain);
    steps.labels.Add(key, value);
    // The state is taken off, so that the wait does not see that of the last change.
    const bool is_mig = key == kMigConfigLabel;
    steps.commands.push_back(fmt::format("kubectl label {} --overwrite {}={}{}", node, key, value,
                                         is_mig ? fmt::format(" {}-", kStateLabel) : ""));
    steps.commands.push_back(is_mig ? WaitForLabel(node, kStateLabel, "success")
                                    : WaitForLabel(node, kReplicasLabel, std::to_string(drain.replicas)));
  }
  steps.commands.push_back("kubectl uncordon " + node);
  return steps;
}

// The place among the pod's main containers of the only one that has the resource.
std::optional<std::pair<size_t, const Container*>> GpuContainer(const PodSpec& spec,
                                                                const std::string& resource) {
  std::optional<std::pair<size_t, const Container*>> found;
  size_t index = 0;
  for (const Container& container : spec.containers) {
    if (container.Requests().contains(resource)) {
      if (found || container.is_init) return std::nullopt;
      found = {index, &container};
    }
    index += container.is_init ? 0 : 1;
  }
  return found;
}

// A JSON patch, which fails whole if the template is not as the pod suggests. The template may lack
// `requests` and `nodeSelector`, so those are written in full.
std::string PatchFor(const Resize& resize) {
  const SharedSpec spec = SpecOf(*resize.pods.front());
  const auto container = GpuContainer(*spec, resize.from_resource);
  if (!container ||
      !(resize.workload.starts_with("Deployment/") || resize.workload.starts_with("StatefulSet/"))) {
    return "";
  }
  const auto add = [](const std::string& path, Json::Object value) {
    return Json::Object{{"op", "add"}, {"path", "/spec/template/spec/" + path}, {"value", std::move(value)}};
  };
  Json::Array patch;
  if (resize.resource != resize.from_resource) {
    const std::string resources = fmt::format("containers/{}/resources", container->first);
    const auto limit = [&](const std::string& name) {
      return fmt::format("/spec/template/spec/{}/limits/{}", resources, ReplaceAll(name, "/", "~1"));
    };
    Json::Object requests;
    for (const auto& [name, amount] : container->second->requests) {
      if (name != resize.from_resource) requests.emplace_back(name, AmountText(name, amount));
    }
    patch.emplace_back(Json::Object{
        {"op", "move"}, {"from", limit(resize.from_resource)}, {"path", limit(resize.resource)}});
    patch.emplace_back(add(resources + "/requests", std::move(requests)));
  }
  Labels selector = spec->nodes.selector;
  for (const auto& [key, value] : resize.selector.Entries()) selector = WithLabel(selector, key, value);
  const std::vector<Labels::Entry> entries = selector.Entries();
  patch.emplace_back(add("nodeSelector", {entries.begin(), entries.end()}));
  const size_t slash = resize.workload.find('/');
  return fmt::format("kubectl patch {} --namespace={} --type=json -p {}",
                     ShellQuote(Lower(resize.workload.substr(0, slash)) + resize.workload.substr(slash)),
                     ShellQuote(resize.ns), ShellQuote(ToJsonText(patch, 0)));
}

}  // namespace

SlicesByProfile CountSlices(const CutGpu& gpu) {
  SlicesByProfile counts;
  for (const auto& [profile, start] : gpu.slices) ++counts[profile];
  return counts;
}

Runbook WriteRunbook(ClusterPlan plan, const std::string& operator_namespace) {
  Runbook book;
  Configs configs(plan);
  book.nodes.reserve(plan.changes.drains.size());
  for (const Drain& drain : plan.changes.drains) book.nodes.push_back(StepsFor(drain, configs));
  book.patches.reserve(plan.changes.resizes.size());
  for (const Resize& resize : plan.changes.resizes) book.patches.push_back(PatchFor(resize));
  Json::Object spec = configs.Write(operator_namespace, book.manifests);
  if (plan.new_strategy) spec.emplace_back("mig", Json::Object{{"strategy", NameOf(*plan.new_strategy)}});
  if (!spec.empty()) {
    book.operator_patch = "kubectl patch clusterpolicy/cluster-policy --type=merge -p " +
                          ShellQuote(ToJsonText(Json::Object{{"spec", std::move(spec)}}, 0));
  }
  book.plan = std::move(plan);
  return book;
}

}  // namespace gpuplan::mig
