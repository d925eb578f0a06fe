#include "analysis/waste/usage.h"

#include <algorithm>
#include <set>

#include "fleet/observed.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

std::string ProfileHeld(const HeldDevice& held) {
  return held.AsSlice() != nullptr ? held.AsSlice()->profile : "";
}

bool IsUniform(const std::vector<const Holding*>& pods) {
  const Holding& first = *pods.front();
  return std::ranges::all_of(pods, [&](const Holding* pod) {
    return pod->devices.size() == first.devices.size() &&
           std::ranges::all_of(pod->devices, [&](const HeldDevice& held) {
             return !held.IsShared() && held.gpu->model == first.devices.front().gpu->model &&
                    ProfileHeld(held) == ProfileHeld(first.devices.front());
           });
  });
}

// One pod's peaks in one period, by device.
struct PodPeaks {
  Usage* usage = nullptr;
  std::map<std::pair<std::string, std::optional<int>>, double> memory;
  std::map<std::pair<std::string, std::optional<int>>, double> activity;
  std::set<Time> steps;
  std::set<Time> hours_with_memory;
  bool is_certain = true;  // Otherwise only its name says that it was the workload's.
};

double SumOfPeaks(const auto& by_device) {
  double sum = 0;
  for (const auto& [device, peak] : by_device) sum += peak;
  return sum;
}

void AddPeaks(Signal signal, const Series& series, PodPeaks& peaks) {
  const Subject& subject = series.subject;
  const HeldDevice& now = peaks.usage->pods.front()->devices.front();
  const bool is_memory = signal == Signal::kMemoryUsedMiB;
  // Activity on another kind of device is on another scale, and on a slice the plain figure may be a constant
  // 0.
  const bool is_comparable = ProfileName(subject.slice_profile) == ProfileHeld(now) &&
                             (subject.model.empty() || ModelName(subject.model) == now.gpu->model) &&
                             (!subject.slice_id || signal == Signal::kEngineActive);
  if (!is_memory && !is_comparable) return;
  double& peak = (is_memory ? peaks.memory : peaks.activity)[{GpuKey(subject), subject.slice_id}];
  for (const Step& step : series.steps) {
    peak = std::max(peak, is_memory ? step.max : std::min(step.max, 1.0));
    if (is_memory) peaks.hours_with_memory.insert(CeilTo(step.end, std::chrono::hours(1)));
    if (!is_memory) peaks.steps.insert(step.end);
  }
}

void AddToUsages(const std::map<PodName, PodPeaks>& pods, const Period& period) {
  std::map<Usage*, std::set<Time>> measured;
  for (const auto& [name, peaks] : pods) {
    if (peaks.usage == nullptr) continue;
    peaks.usage->peak_memory_mib = std::max(peaks.usage->peak_memory_mib, SumOfPeaks(peaks.memory));
    peaks.usage->peak_activity = std::max(peaks.usage->peak_activity, SumOfPeaks(peaks.activity));
    const size_t devices = peaks.usage->pods.front()->devices.size();
    if (!peaks.is_certain || peaks.memory.size() < devices || peaks.activity.size() < devices) continue;
    for (const Time end : peaks.steps) {
      if (peaks.hours_with_memory.contains(CeilTo(end, std::chrono::hours(1)))) {
        measured[peaks.usage].insert(end);
      }
    }
  }
  for (const auto& [usage, steps] : measured) {
    for (const Time end : steps) {
      const Interval step = Interval{end - period.range.step, end}.Within(period.counted);
      if (step.Length() == Duration::zero()) continue;
      usage->measured += step.Length();
      usage->span = {std::min(usage->span.start, step.start), std::max(usage->span.end, step.end)};
    }
  }
}

}  // namespace

UsageTracker::UsageTracker(const std::vector<Holding>& holdings) {
  for (const Holding& holding : holdings) workloads_[holding.Group()].pods.push_back(&holding);
  std::erase_if(workloads_, [](const auto& entry) { return !IsUniform(entry.second.pods); });
}

// A deleted pod whose owner is unknown may have been a replica, and then its peak counts.
Usage* UsageTracker::NamedLike(const PodName& pod) {
  Usage* best = nullptr;
  size_t longest = 0;
  for (auto at = workloads_.lower_bound({pod.ns, ""}); at != workloads_.end() && at->first.first == pod.ns;
       ++at) {
    const std::string& workload = at->first.second;
    const std::string prefix = workload.substr(workload.find('/') + 1) + "-";
    if (workload.starts_with("Pod/") || !pod.name.starts_with(prefix) || prefix.size() <= longest) continue;
    best = &at->second;
    longest = prefix.size();
  }
  return best;
}

void UsageTracker::Observe(const Period& period, const PastObjects& objects) {
  std::map<PodName, PodPeaks> pods;
  for (const Signal signal : {Signal::kUtilization, Signal::kEngineActive, Signal::kMemoryUsedMiB}) {
    for (const Series& series : period.Of(signal)) {
      const PodName* pod = objects.HolderIn(series.subject);
      if (pod == nullptr) continue;
      const auto [entry, is_new] = pods.try_emplace(*pod);
      if (is_new) {
        const std::string workload = objects.PayerOf(*pod, series.steps.back().end).workload;
        entry->second.usage =
            FindOrNull(workloads_, std::pair(pod->ns, workload.empty() ? "Pod/" + pod->name : workload));
        entry->second.is_certain = entry->second.usage != nullptr || !workload.empty();
        if (!entry->second.is_certain) entry->second.usage = NamedLike(*pod);
      }
      if (entry->second.usage != nullptr) AddPeaks(signal, series, entry->second);
    }
  }
  AddToUsages(pods, period);
}

std::vector<Usage> UsageTracker::All() const {
  std::vector<Usage> all;
  for (const auto& [key, usage] : workloads_) {
    if (usage.measured > Duration::zero()) all.push_back(usage);
  }
  return all;
}

}  // namespace gpuplan
