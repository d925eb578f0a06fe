#include "formats/capture/redact.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "formats/capture/scheduling_fields.h"

namespace gpuplan {
namespace {

bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// Labels whose values describe hardware, and which the GPU stacks read.
bool IsHardwareLabel(std::string_view key) {
  if (StartsWithAny(key, {"nvidia.com/gpu.clique", "nvidia.com/gpu.machine", "nvidia.com/mig.config"})) {
    return false;
  }
  return StartsWithAny(
      key, {"nvidia.com/gpu.", "nvidia.com/mig", "nvidia.com/cuda", "amd.com/", "beta.amd.com/",
            "gpu.intel.com/", "cloud.google.com/gke-accelerator", "cloud.google.com/gke-gpu-",
            "cloud.google.com/gke-max-shared", "karpenter.k8s.aws/instance-", "kubernetes.io/arch",
            "kubernetes.io/os", "node.kubernetes.io/instance-type"});
}

bool IsWellKnownKey(std::string_view key) {
  constexpr auto kBare = std::to_array<std::string_view>(
      {"app", "team", "pod-template-hash", "job-name", "metadata.name", "runai-gpu-group", "cluster",
       "driver", "PriorityClass", "Terminating", "NotTerminating", "BestEffort", "NotBestEffort",
       "CrossNamespacePodAffinity"});
  // Not node-role.kubernetes.io or feature.node.kubernetes.io, whose keys sites make up.
  return Has(kBare, key) || IsHardwareLabel(key) ||
         StartsWithAny(
             key, {"kubernetes.io/", "app.kubernetes.io/", "node.kubernetes.io/", "topology.kubernetes.io/",
                   "batch.kubernetes.io/", "nvidia.com/", "cloud.google.com/gke-", "eks.amazonaws.com/",
                   "karpenter.sh/", "kubernetes.azure.com/", "kueue.x-k8s.io/", "gpuplan/",
                   "jobset.sigs.k8s.io/", "serving.knative.dev/", "serving.kserve.io/",
                   "autoscaling.knative.dev/", "leaderworkerset.sigs.k8s.io/", "volcano.sh/"});
}

// A pod of one of these has only a generated suffix, unlike those that are named after their node.
bool IsSystemName(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"default", "kube-system", "gpu-operator", "nvidia-gpu-operator", "monitoring", "runai-reservation",
       "kai-resource-reservation", "dcgm-exporter", "nvidia-dcgm-exporter", "nvidia-device-plugin-daemonset",
       "gpu-feature-discovery", "gpu.nvidia.com", "mig.nvidia.com", "volcano", "root",
       "system-cluster-critical", "system-node-critical", "true", "false"});
  constexpr size_t kSuffix = 6;
  const bool is_pod = name.size() > kSuffix && name[name.size() - kSuffix] == '-' &&
                      StartsWithAny(name, {"nvidia-d", "dcgm-", "gpu-feature-"});
  return Has(kNames, name) || (is_pod && Has(kNames, name.substr(0, name.size() - kSuffix)));
}

// Walks a capture and calls `rename` with each text that could name something.
class NameWalker {
 public:
  NameWalker(std::string_view team_label, std::function<void(std::string&)> rename)
      : team_label_(team_label), rename_(std::move(rename)) {}

  void Walk(Capture& capture) {
    (*this)("", capture.notes);
    for (ClusterInputs& cluster : capture.clusters) {
      Name("", cluster.name);
      ForEachList(cluster.objects, *this);
      for (auto& [signal, samples] : cluster.latest) (*this)("", samples);
      for (Stretch& stretch : cluster.past) (*this)("", stretch.series);
      for (FactStretch& stretch : cluster.facts) (*this)("", stretch.series);
      for (LoadStretch& stretch : cluster.load) (*this)("", stretch.series);
      for (CpuStretch& stretch : cluster.cpu) (*this)("", stretch.series);
      (*this)("", cluster.selector);
    }
  }

  template <typename T>
  void operator()(const char* key, T& value) {
    if constexpr (kIsOptional<T>) {
      if (value) (*this)(key, *value);
    } else if constexpr (kIsVector<T>) {
      for (auto& element : value) (*this)(key, element);
    } else if constexpr (std::is_same_v<T, SharedSpec>) {
      std::optional<PodSpec> spec = value ? std::optional(*value) : std::nullopt;
      (*this)(key, spec);
      if (spec) value = std::make_shared<const PodSpec>(*std::move(spec));
    } else if constexpr (std::is_same_v<T, Labels>) {
      value = Renamed(value);
    } else if constexpr (requires { Fields(*this, value); }) {
      Fields(*this, value);
    }
  }

  void Name(const char* /*key*/, std::string& text) {
    if (!text.empty()) rename_(text);
  }
  void Name(const char* key, std::vector<std::string>& texts) {
    for (std::string& text : texts) Name(key, text);
  }
  void Label(std::string& key, auto& value) {
    if (!IsHardwareLabel(key)) Name("", value);
    Key("", key);
  }
  void Key(const char* /*name*/, std::string& key) {
    const bool is_team = key == team_label_ || key == MetricLabelName(team_label_);
    if (!IsWellKnownKey(key) && !is_team) Name("", key);
  }
  void Key(const char* name, std::vector<std::string>& keys) {
    for (std::string& key : keys) Key(name, key);
  }

 private:
  Labels Renamed(const Labels& labels) {
    Labels renamed;
    for (const auto& entry : labels.Entries()) {
      std::string key(entry.first);
      std::string value(entry.second);
      if (key != kKeepAnnotation || !ParseTime(value)) Label(key, value);
      renamed.Add(key, value);
    }
    return renamed;
  }

  std::string_view team_label_;
  std::function<void(std::string&)> rename_;
};

// Small numbers stay, for the selectors that compare them.
bool Stays(std::string_view name) {
  return IsSystemName(name) || IsWellKnownStage(name) || (name.size() <= 3 && ParseInteger(name));
}

// Aliases between two names that stay get a prefix that sorts between those two.
NameMap<std::string> AliasesInOrder(const std::set<std::string>& names) {
  NameMap<std::string> aliases;
  const size_t digits = std::to_string(names.size()).size();
  const auto prefix_after = [&](auto kept) {
    const auto next = std::find_if(kept == names.end() ? names.begin() : std::next(kept), names.end(), Stays);
    std::string letter = {kept == names.end() ? 'a' : static_cast<char>(kept->front() + 1), '-'};
    if (IsLetter(letter.front()) && (next == names.end() || letter < *next)) return letter;
    return kept == names.end() ? std::string("-") : *kept + "-";
  };
  std::string prefix = prefix_after(names.end());
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (Stays(*name)) {
      prefix = prefix_after(name);
    } else {
      aliases.emplace(*name, fmt::format("{}{:0{}}", prefix, aliases.size() + 1, digits));
    }
  }
  return aliases;
}

// Nodes are listed in natural order, and all else in byte order.
NameMap<std::string> NodeAliases(const Capture& capture) {
  std::set<std::string, bool (*)(std::string_view, std::string_view)> nodes(NaturalLess);
  for (const ClusterInputs& cluster : capture.clusters) {
    for (const Node& node : cluster.objects.nodes) nodes.insert(node.meta.name);
    for (const Pod& pod : cluster.objects.pods) nodes.insert(pod.node);
    for (const ResourceSlice& slice : cluster.objects.slices) nodes.insert(slice.node);
    for (const auto& [signal, samples] : cluster.latest) {
      for (const Sample& sample : samples) {
        nodes.insert(sample.subject.hosts.empty() ? sample.subject.address : sample.subject.hosts.front());
      }
    }
  }
  nodes.erase("");
  NameMap<std::string> aliases;
  for (const std::string& node : nodes) {
    aliases.emplace(node, fmt::format("node{:0{}}", aliases.size() + 1, std::to_string(nodes.size()).size()));
  }
  return aliases;
}

// A pattern would match no alias.
void SpellOutPatterns(Objects& objects) {
  std::vector<std::string> nodes;
  nodes.reserve(objects.nodes.size());
  for (const Node& node : objects.nodes) nodes.push_back(node.meta.name);
  for (volcano::HyperNode& hyper : objects.hypernodes) {
    for (const std::string& pattern : std::exchange(hyper.node_patterns, {})) {
      Append(hyper.nodes, volcano::NamesMatching(pattern, nodes).value_or(std::vector<std::string>()));
    }
  }
}

// A note quotes names and addresses, and a custom query may.
void DropFreeText(Capture& capture) {
  for (CapturedNote& note : capture.notes) note.text.clear();
  for (ClusterInputs& cluster : capture.clusters) {
    ForEachStatement(cluster.objects, [](Statement& statement) { statement.text.clear(); });
    if (std::vector<Sample>* rates = FindOrNull(cluster.latest, Signal::kRequestsPerSecond)) {
      for (Sample& rate : *rates) rate.subject.metric = "redacted";
    }
    for (Stretch& stretch : cluster.past) {
      if (stretch.signal != Signal::kRequestsPerSecond) continue;
      for (Series& series : stretch.series) series.subject.metric = "redacted";
    }
  }
}

}  // namespace

void Redact(Capture& capture, std::string_view team_label) {
  DropFreeText(capture);
  for (ClusterInputs& cluster : capture.clusters) SpellOutPatterns(cluster.objects);
  std::set<std::string> names;
  NameWalker(team_label, [&](const std::string& name) { names.insert(name); }).Walk(capture);
  NameMap<std::string> aliases = NodeAliases(capture);
  aliases.merge(AliasesInOrder(names));
  NameWalker(team_label, [&](std::string& name) {
    if (const std::string* alias = FindOrNull(aliases, name)) name = *alias;
  }).Walk(capture);
  capture.redacted = true;
}

}  // namespace gpuplan
