#include "analysis/serving/activity.h"

#include <map>
#include <set>

#include "base/numbers.h"

namespace gpuplan::serving {
namespace {

using DeviceId = std::pair<std::string_view, std::optional<int>>;  // UUID and slice.

DeviceId IdOf(const HeldDevice& held) {
  const Slice* slice = held.AsSlice();
  return {held.gpu->uuid, slice != nullptr ? slice->id : std::nullopt};
}

// Sharers without readings of their own each get the device's.
std::optional<double> ReadingOf(const HeldDevice& held) {
  return FirstOf(held.holder->utilization, held.device->utilization);
}

// A GPU that a pod leaves untouched takes no load off its others, so it is left out.
std::vector<const HeldDevice*> DevicesInUse(const Holding& holding) {
  constexpr double kUntouched = 0.05;  // Of the busiest.
  double busiest = 0;
  for (const HeldDevice& held : holding.devices) busiest = std::max(busiest, ReadingOf(held).value_or(0));
  std::vector<const HeldDevice*> used;
  for (const HeldDevice& held : holding.devices) {
    if (ReadingOf(held).value_or(busiest) >= kUntouched * busiest) used.push_back(&held);
  }
  return used;
}

double DevicesPerReplica(const Service& service) {
  size_t devices = 0;
  for (const Holding* holding : service.holdings) devices += DevicesInUse(*holding).size();
  return std::max(1.0, ShareOf(devices, service.holding).value_or(1));
}

Activity ActivityNow(const Service& service, const NameMap<std::set<const Service*>>& tenants) {
  Activity activity;
  Mean mean;
  for (const Holding* holding : service.holdings) {
    for (const HeldDevice* held : DevicesInUse(*holding)) {
      const std::optional<double> reading = ReadingOf(*held);
      if (reading) mean.Add(*reading);
      activity.is_guessed |= reading && held->holder->inferred && tenants.at(held->gpu->node).size() > 1;
    }
  }
  if (const std::optional<double> each = mean.Value()) {
    activity.busy_now = *each * static_cast<double>(service.holding);
  }
  return activity;
}

// The scrapes that a device which was there throughout has in each step.
std::vector<int64_t> FullSteps(const Stretch& stretch) {
  std::vector<int64_t> full(stretch.range.Count(), 1);
  for (const Series& series : stretch.series) {
    for (const Step& step : series.steps) {
      if (!stretch.range.Holds(step.end)) continue;
      int64_t& most = full[stretch.range.IndexOf(step.end)];
      most = std::max(most, step.samples);
    }
  }
  return full;
}

class PastActivity {
 public:
  PastActivity(const Directory& directory, std::span<const Service> services)
      : directory_(directory), sums_(services.size()) {
    for (size_t at = 0; at < services.size(); ++at) {
      for (const Holding* holding : services[at].holdings) {
        for (const HeldDevice& held : holding->devices) {
          holders_[IdOf(held)].push_back({at, holding->object->started.value_or(Time::min())});
        }
      }
    }
  }

  // A device counts under the first signal that has it.
  void Add(const Stretch& stretch) {
    range_ = stretch.range;
    full_ = FullSteps(stretch);
    std::map<DeviceId, std::vector<const Series*>> by_device;
    for (const Series& series : stretch.series) {
      if (!series.subject.shared) {
        by_device[{series.subject.uuid, series.subject.slice_id}].push_back(&series);
      }
    }
    for (const auto& [device, all] : by_device) {
      if (counted_.insert(device).second) AddDevice(device, all);
    }
  }

  [[nodiscard]] std::vector<LoadSample> Of(size_t service, double devices_per_replica) const {
    std::vector<LoadSample> samples;
    for (size_t step = 0; step < sums_[service].size(); ++step) {
      if (const std::optional<double> sum = sums_[service][step]) {
        samples.push_back({range_.EndOf(step), *sum / devices_per_replica});
      }
    }
    return samples;
  }

 private:
  struct Tenancy {
    size_t service = 0;
    Time since;
  };

  // The exporter names at most one of a shared device's holders, so there today's stand in, since they
  // started.
  [[nodiscard]] std::vector<Tenancy> TenantsOf(const DeviceId& device, const Subject& subject) const {
    const std::vector<Tenancy>* today = FindOrNull(holders_, device);
    if (today != nullptr && (subject.pod.name.empty() || today->size() > 1)) return *today;
    const std::optional<size_t> named =
        subject.pod.name.empty()
            ? std::nullopt
            : directory_.Find({.ns = subject.pod.ns,
                               .pod = subject.pod.name,
                               .workload = std::string(WorkloadOfPodName(subject.pod.name))});
    return named ? std::vector<Tenancy>{{*named, Time::min()}} : std::vector<Tenancy>();
  }

  // Each series counts for the part of a step that it was there, so a rollout does not double the load.
  void AddDevice(const DeviceId& device, const std::vector<const Series*>& all) {
    std::vector<int64_t> whole = full_;
    if (all.size() > 1) {
      std::vector<int64_t> samples(full_.size());
      ForEachStep(all, [&](const Series&, const Step& step, size_t at) { samples[at] += step.samples; });
      for (size_t at = 0; at < whole.size(); ++at) whole[at] = std::max(whole[at], samples[at]);
    }
    const Series* last = nullptr;
    std::vector<Tenancy> tenants;
    ForEachStep(all, [&](const Series& series, const Step& step, size_t at) {
      if (std::exchange(last, &series) != &series) tenants = TenantsOf(device, series.subject);
      for (const auto& [service, since] : tenants) {
        if (step.end - range_.step < since) continue;
        sums_[service].resize(whole.size());
        std::optional<double>& sum = sums_[service][at];
        sum = sum.value_or(0) + std::min(step.mean, 1.0) * ShareOf(step.samples, whole[at]).value_or(0);
      }
    });
  }

  void ForEachStep(const std::vector<const Series*>& all, auto visit) const {
    for (const Series* series : all) {
      for (const Step& step : series->steps) {
        if (range_.Holds(step.end)) visit(*series, step, range_.IndexOf(step.end));
      }
    }
  }

  const Directory& directory_;
  std::map<DeviceId, std::vector<Tenancy>> holders_;
  std::set<DeviceId> counted_;
  Range range_;
  std::vector<int64_t> full_;
  std::vector<std::vector<std::optional<double>>> sums_;  // By service and step.
};

}  // namespace

Result<std::vector<Stretch>> ReadActivity(History& history, const Range& range) {
  std::vector<Stretch> past;
  for (const Signal signal : {Signal::kUtilization, Signal::kEngineActive}) {
    ASSIGN_OR_RETURN(std::vector<Series> series, history.Read(signal, range, {.samples = true}));
    past.push_back({signal, range, std::move(series)});
  }
  return past;
}

std::vector<Activity> MeasureActivity(const Directory& directory, std::span<const Service> services,
                                      const std::vector<Stretch>& past) {
  PastActivity earlier(directory, services);
  for (const Stretch& stretch : past) earlier.Add(stretch);
  NameMap<std::set<const Service*>> tenants;
  for (const Service& service : services) {
    for (const Holding* holding : service.holdings) {
      tenants[holding->devices.front().gpu->node].insert(&service);
    }
  }
  std::vector<Activity> all;
  all.reserve(services.size());
  for (size_t at = 0; at < services.size(); ++at) {
    all.push_back(ActivityNow(services[at], tenants));
    all.back().busy = earlier.Of(at, DevicesPerReplica(services[at]));
  }
  return all;
}

}  // namespace gpuplan::serving
