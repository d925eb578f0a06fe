#include "fleet/observed.h"

#include <tuple>

#include "base/collections.h"

namespace gpuplan {
namespace {

void MergeIdentity(Subject& known, const Subject& seen) {
  if (known.uuid.empty()) known.uuid = seen.uuid;
  if (!known.index) known.index = seen.index;
  if (known.model.empty()) known.model = seen.model;
  if (known.address.empty()) known.address = seen.address;
  for (const std::string& host : seen.hosts) {
    if (!Has(known.hosts, host)) known.hosts.push_back(host);
  }
}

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

std::string GpuKey(const Subject& subject) {
  if (!subject.uuid.empty()) return subject.uuid;
  return fmt::format("{}/{}", subject.hosts.empty() ? subject.address : subject.hosts.front(),
                     subject.index.value_or(0));
}

std::vector<ObservedGpu> Observe(const Readings& readings) {
  const std::set<std::string_view> exporter_namespaces = ExporterNamespaces(readings);
  NameMap<ObservedGpu> gpus;
  for (const auto& [signal, samples] : readings) {
    if (signal == Signal::kRequestsPerSecond) continue;
    for (const Sample& sample : samples) {
      const Subject& subject = sample.subject;
      const bool names_exporter =
          subject.exporter.name.empty() && exporter_namespaces.contains(subject.pod.ns);
      const bool names_pod = !subject.pod.name.empty() && !names_exporter;
      ObservedGpu& gpu = gpus[GpuKey(subject)];
      MergeIdentity(gpu.subject, subject);
      if (const std::optional<int> id = subject.slice_id) {
        ObservedSlice& slice = gpu.slices[*id];
        if (sample.time >= slice.newest) slice.profile = subject.slice_profile;
        slice.Add(signal, sample, names_pod);
      } else {
        gpu.Add(signal, sample, names_pod);
      }
    }
  }
  std::vector<ObservedGpu> observed;
  observed.reserve(gpus.size());
  for (auto& [key, gpu] : gpus) observed.push_back(std::move(gpu));
  return observed;
}

}  // namespace gpuplan
