#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/fleet.h"

namespace gpuplan {

// What telemetry says about one GPU or slice, with the copies of each series collapsed.
struct Observation {
  struct Reading {
    double value = 0;
    Time time;
    bool names_pod = false;
    std::string metric;
  };

  std::map<Signal, Reading> readings;
  std::set<PodName> pods;             // Named by the newest scrape.
  std::set<PodName> registered_pods;  // Named by a scheduler, whose scrapes have their own times.
  std::map<PodName, double> replica_utilization;
  std::set<int> xids;  // Each code has its own series.
  bool shared = false;
  bool fractional = false;
  Time newest;

  void Add(Signal signal, const Sample& sample, bool names_pod);
  [[nodiscard]] std::optional<double> Value(Signal signal) const;
};

struct ObservedSlice : Observation {
  std::string profile;
};

struct ObservedGpu : Observation {
  Subject subject;  // Its identity, filled in from all its series.
  Topology topology;
  std::map<int, ObservedSlice> slices;
};

// Its best name for its machine.
const std::string& HostOf(const Subject& subject);

// The same for every series of one GPU, whatever its pod, driver or replica labels.
std::string GpuKey(const Subject& subject);
std::string GpuKey(const Gpu& gpu);

std::vector<ObservedGpu> Observe(const Readings& readings);

}  // namespace gpuplan
