#include "fleet/observed.h"

#include <tuple>

#include "base/collections.h"

namespace gpuplan {
namespace {

void MergeIdentity(Subject& known, const Subject& seen) {
  if (known.uuid.empty()) known.uuid = seen.uuid;
  if (!known.index) known.index = seen.index;
  if (known.model.empty()) known.model = seen.model;
  if (!seen.address.empty() && (known.address.empty() || seen.address < known.address)) {
    known.address = seen.address;
  }
  for (const std::string& host : seen.hosts) {
    if (!Has(known.hosts, host)) known.hosts.push_back(host);
  }
}

void MergeTopology(Topology& known, const Topology& seen) {
  const std::string clique = std::max(known.clique, seen.clique);
  if (!seen.gpu_links.empty()) known = seen;
  known.clique = clique;
}

// Some inputs know a GPU only by its index. It is the one with a UUID at that index on the same host, or on
// the only machine that any input describes, if that has as many GPUs.
class KeyResolver {
 public:
  explicit KeyResolver(const Readings& readings) {
    for (const auto& [signal, samples] : readings) {
      for (const Sample& sample : samples) Remember(sample.subject);
    }
  }

  [[nodiscard]] std::string Of(const Subject& subject) const {
    if (!subject.uuid.empty() || !subject.index) return GpuKey(subject);
    const std::map<int, std::string>* machine = FindOrNull(uuids_, HostOf(subject));
    const bool is_only_machine = machine == nullptr && subject.hosts.empty() && unnamed_.size() == 1 &&
                                 unnamed_.begin()->second.size() == distinct_.size();
    if (is_only_machine && !uuids_.empty() && uuids_.begin()->second.size() == distinct_.size()) {
      machine = &uuids_.begin()->second;
    }
    const std::string* uuid = machine != nullptr ? FindOrNull(*machine, *subject.index) : nullptr;
    return uuid != nullptr ? *uuid : GpuKey(subject);
  }

 private:
  void Remember(const Subject& subject) {
    if (!subject.index) return;
    if (subject.uuid.empty()) {
      unnamed_[HostOf(subject)].insert(*subject.index);
    } else {
      uuids_[HostOf(subject)][*subject.index] = subject.uuid;
      distinct_.insert(subject.uuid);
    }
  }

  NameMap<std::map<int, std::string>> uuids_;  // By host and index.
  NameMap<std::set<int>> unnamed_;
  std::set<std::string_view> distinct_;
};

// Where Prometheus renames the holder's label to exported_pod, a free GPU is left with only the exporter's
// own pod label. The other series show which namespace exporters run in.
std::set<std::string_view> ExporterNamespaces(const Readings& readings) {
  std::set<std::string_view> namespaces;
  for (const auto& [signal, samples] : readings) {
    for (const Sample& sample : samples) {
      const Subject& subject = sample.subject;
      if (!subject.pod.name.empty() && !subject.exporter.ns.empty()) namespaces.insert(subject.exporter.ns);
    }
  }
  return namespaces;
}

}  // namespace

void Observation::Add(Signal signal, const Sample& sample, bool names_pod) {
  fractional |= sample.subject.fractional;
  if (sample.subject.fractional && signal == Signal::kPresent) {
    if (names_pod) registered_pods.insert(sample.subject.pod);
    return;
  }
  if (signal == Signal::kLastXid && sample.value > 0 && sample.value < 1000) {
    xids.insert(static_cast<int>(sample.value));
  }
  if (signal == Signal::kUtilization && sample.subject.shared && names_pod) {
    replica_utilization[sample.subject.pod] = sample.value;
  }
  if (sample.time > newest) pods.clear();
  newest = std::max(newest, sample.time);
  if (names_pod && sample.time == newest) pods.insert(sample.subject.pod);
  shared |= sample.subject.shared;

  // Of copies from one scrape, the one without a pod is the whole device's; the rest are at most that.
  const auto rank = [](const Reading& reading) {
    return std::tuple(reading.time, !reading.names_pod, reading.value);
  };
  const Reading reading{sample.value, sample.time, names_pod, sample.subject.metric};
  const auto [known, is_new] = readings.try_emplace(signal, reading);
  if (!is_new && rank(reading) > rank(known->second)) known->second = reading;
}

std::optional<double> Observation::Value(Signal signal) const {
  const Reading* reading = FindOrNull(readings, signal);
  return reading != nullptr ? std::optional(reading->value) : std::nullopt;
}

const std::string& HostOf(const Subject& subject) {
  return subject.hosts.empty() ? subject.address : subject.hosts.front();
}

std::string GpuKey(const Subject& subject) {
  if (!subject.uuid.empty()) return subject.uuid;
  return fmt::format("{}/{}", HostOf(subject), subject.index.value_or(0));
}

std::string GpuKey(const Gpu& gpu) {
  return GpuKey(Subject{.uuid = gpu.uuid, .index = gpu.index, .hosts = {gpu.node}});
}

std::vector<ObservedGpu> Observe(const Readings& readings) {
  const std::set<std::string_view> exporter_namespaces = ExporterNamespaces(readings);
  const KeyResolver keys(readings);
  NameMap<ObservedGpu> gpus;
  for (const auto& [signal, samples] : readings) {
    if (signal == Signal::kRequestsPerSecond) continue;
    for (const Sample& sample : samples) {
      const Subject& subject = sample.subject;
      const bool names_exporter =
          subject.exporter.name.empty() && exporter_namespaces.contains(subject.pod.ns);
      const bool names_pod = !subject.pod.name.empty() && !names_exporter;
      ObservedGpu& gpu = gpus[keys.Of(subject)];
      MergeIdentity(gpu.subject, subject);
      for (const Topology& topology : subject.topology) MergeTopology(gpu.topology, topology);
      if (const std::optional<int> id = subject.slice_id) {
        ObservedSlice& slice = gpu.slices[*id];
        if (sample.time >= slice.newest && !subject.slice_profile.empty()) {
          slice.profile = subject.slice_profile;
        }
        slice.Add(signal, sample, names_pod);
      } else {
        gpu.Add(signal, sample, names_pod);
      }
    }
  }
  std::vector<ObservedGpu> observed;
  observed.reserve(gpus.size());
  for (auto& [key, gpu] : gpus) {
    // Slices with ids of an input's own making are the same as those with real ones.
    if (!gpu.slices.empty() && gpu.slices.rbegin()->first >= 0) {
      std::erase_if(gpu.slices, [](const auto& entry) { return entry.first < 0; });
    }
    observed.push_back(std::move(gpu));
  }
  return observed;
}

}  // namespace gpuplan
