#include "demo/telemetry.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "base/collections.h"

namespace gpuplan::demo {
namespace {

using namespace std::chrono_literals;

constexpr double kReservedMiB = 480;

struct Activity {
  std::string pod;  // The one that the exporter names.
  std::string ns;
  double utilization = 0;
  double memory = 0;
};

double LoadAt(const Service& service, Time time) {
  if (service.behaviour == Behaviour::kServing) return Traffic(time);
  const Duration of_day = time - std::chrono::floor<std::chrono::days>(time);
  return service.behaviour == Behaviour::kTraining || (of_day > 7h && of_day < 9h) ? 1 : 0;
}

Activity ActivityAt(const SampleDevice& device, uint64_t seed, Time time) {
  Activity activity;
  for (const SamplePod* pod : device.pods) {
    std::string name = PodAt(*pod, time);
    if (name.empty()) continue;
    activity.pod = std::move(name);
    activity.ns = pod->service->ns;
    if (device.unused) continue;
    activity.utilization += pod->service->utilization * LoadAt(*pod->service, time);
    activity.memory += pod->service->memory;
  }
  activity.utilization = std::min(1.0, activity.utilization * (0.94 + 0.12 * Noise(seed, Tick(time))));
  return activity;
}

std::optional<double> MetricValue(std::string_view metric, const SampleDevice& device,
                                  const Activity& activity, Time time) {
  if (device.lost && time >= kLostSince) {
    return metric == "DCGM_FI_DEV_XID_ERRORS" ? std::optional(79.0) : std::nullopt;
  }
  const double busy = activity.utilization;
  const double usable = device.memory_mib - kReservedMiB;
  const double used = std::round(activity.memory * usable);
  if (metric == "DCGM_FI_DEV_GPU_UTIL" && device.profile.empty()) return std::round(100 * busy);
  if (metric == "DCGM_FI_PROF_GR_ENGINE_ACTIVE") return std::round(1000 * busy) / 1000;
  if (metric == "DCGM_FI_DEV_FB_USED") return used;
  if (metric == "DCGM_FI_DEV_FB_FREE") return usable - used;
  if (metric == "DCGM_FI_DEV_FB_RESERVED") return kReservedMiB;
  if (metric == "DCGM_FI_DEV_POWER_USAGE") {
    return std::round(device.node->group->max_watts * (0.13 + 0.8 * busy));
  }
  if (metric == "DCGM_FI_DEV_GPU_TEMP") return std::round(31 + 42 * busy);
  // The counter rises as if the GPU drew half its limit.
  if (metric == "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION") {
    return 500 * device.node->group->max_watts * ToSeconds(time - (kNow - kHistory));
  }
  if (metric == "DCGM_FI_DEV_CLOCKS_EVENT_REASONS") return busy > 0.9 ? 0x4 : 0;
  if (metric == "DCGM_FI_DEV_ROW_REMAP_FAILURE") return 0;
  return std::nullopt;
}

Labels LabelsOf(const SampleDevice& device, const Activity& activity) {
  const SampleNode& node = *device.node;
  Labels labels = {{"gpu", std::to_string(device.index)},
                   {"UUID", device.uuid},
                   {"modelName", node.group->product},
                   {"Hostname", node.name},
                   {"instance", node.ip + ":9400"},
                   {"namespace", "gpu-operator"},
                   {"pod", "nvidia-dcgm-exporter-" + RandomHex(SeedFor(0, node.name), 5)},
                   {"exported_namespace", activity.ns},
                   {"exported_pod", activity.pod}};
  if (!device.profile.empty()) {
    labels.Add("GPU_I_ID", std::to_string(device.slice_id));
    labels.Add("GPU_I_PROFILE", device.profile);
  }
  return labels;
}

// Only differences of a counter matter, so it starts from 0 wherever it is asked for.
RawSeries RequestCount(const ClusterPlan& plan, const std::vector<Time>& times) {
  RawSeries series{"inference_requests_total", {{"service", "router"}}};
  double count = 0;
  for (const Time time : times) {
    series.points.push_back({time, count += plan.qps * Traffic(time) * ToSeconds(kScrapeInterval)});
  }
  return series;
}

}  // namespace

uint64_t Tick(Time time) { return static_cast<uint64_t>(time.time_since_epoch() / kScrapeInterval); }

double Traffic(Time time) {
  const auto level = [](Time at) {
    const auto day = std::chrono::floor<std::chrono::days>(at);
    const double phase = 2 * std::numbers::pi * ToSeconds(at - day - 17h) / ToSeconds(24h);
    const bool weekend = std::chrono::weekday(day).iso_encoding() > 5;
    return (0.68 + 0.32 * std::cos(phase)) * (weekend ? 0.75 : 1) *
           (1 + 0.06 * ToSeconds(at - kNow) / ToSeconds(168h));
  };
  return level(time) / level(kNow);
}

// Before today's run of a training job, there were others, with a pause between them.
std::string PodAt(const SamplePod& pod, Time time) {
  constexpr Duration kRunLength = 60h;
  if (time >= pod.started) return pod.name;
  const Duration before = pod.started - time;
  if (pod.service->behaviour != Behaviour::kTraining || before % kRunLength < 3h) return "";
  return pod.name.substr(0, pod.name.size() - 5) +
         RandomHex(SeedFor(static_cast<uint64_t>(before / kRunLength), pod.name), 5);
}

std::vector<Time> ScrapeTimes(Time from, Time to) {
  std::vector<Time> times;
  const Time first =
      std::chrono::floor<std::chrono::minutes>(std::max<Time>(from, kNow - kHistory)) + kScrapeInterval;
  for (Time time = first; time <= std::min(to, kNow); time += kScrapeInterval) times.push_back(time);
  return times;
}

std::vector<RawSeries> Scrape(const SampleCluster& cluster, std::string_view metric, Time from, Time to) {
  const std::vector<Time> times = ScrapeTimes(from, to);
  if (metric == "inference_requests_total" && cluster.plan.qps > 0) {
    return {RequestCount(cluster.plan, times)};
  }
  std::vector<RawSeries> all;
  for (const SampleDevice& device : cluster.devices) {
    const uint64_t seed = SeedFor(static_cast<uint64_t>(device.slice_id), device.uuid);
    if (!MetricValue(metric, device, {}, kNow) && !MetricValue(metric, device, {}, kNow - kHistory)) continue;
    NameMap<RawSeries> by_pod;
    for (const Time time : times) {
      const Activity activity = ActivityAt(device, seed, time);
      const std::optional<double> value = MetricValue(metric, device, activity, time);
      if (!value) continue;
      RawSeries& series = by_pod[activity.pod];
      if (series.points.empty()) series = {std::string(metric), LabelsOf(device, activity)};
      series.points.push_back({time, *value});
    }
    for (auto& [pod, series] : by_pod) all.push_back(std::move(series));
  }
  return all;
}

}  // namespace gpuplan::demo
