#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/cpu_use.h"
#include "model/engines.h"
#include "model/enum_names.h"
#include "model/facts.h"
#include "model/steps.h"

namespace gpuplan {

// All that a source of history can be asked for. Ratios run from 0 to 1.
enum class Signal {
  kUtilization,   // Share of time that anything ran. Absent under MIG.
  kEngineActive,  // The same from the profiling counters; per instance under MIG.
  kMemoryUsedMiB,
  kMemoryFreeMiB,
  kMemoryReservedMiB,
  kMemoryTotalMiB,
  kPowerWatts,
  kTemperatureC,
  kPowerLimitWatts,
  kEnergyJoules,
  kClockEvents,  // NVML's mask of the reasons for lowered clocks.
  kLastXid,
  kRowRemapPending,
  kRowRemapFailure,
  kHealthy,
  kLost,
  kMigMode,
  kComputeProcess,     // A series for each.
  kPresent,            // Says only that the device exists, and perhaps who holds it.
  kRequestsPerSecond,  // One series for the whole cluster.
};
constexpr auto NamesOf(Signal) {
  return std::array{"utilization",       "engineActive",    "memoryUsedMiB", "memoryFreeMiB",
                    "memoryReservedMiB", "memoryTotalMiB",  "powerWatts",    "temperatureC",
                    "powerLimitWatts",   "energyJoules",    "clockEvents",   "lastXid",
                    "rowRemapPending",   "rowRemapFailure", "healthy",       "lost",
                    "migMode",           "computeProcess",  "present",       "requestsPerSecond"};
}

struct PodName {
  std::string ns;
  std::string name;

  auto operator<=>(const PodName&) const = default;
};

// Where a GPU sits in its machine, as far as nvidia-smi told.
struct Topology {
  std::optional<int> numa_node;
  std::string cpu_affinity;
  std::vector<std::string> gpu_links;  // To each GPU by index: X for itself, NV18, PIX, SYS and so on.
  std::vector<std::string> nic_links;
  std::string clique;  // GPUs with the same one form an NVLink domain.

  auto operator<=>(const Topology&) const = default;
};

// What a series is about, whichever exporter and relabelling it came through.
struct Subject {
  std::string uuid;  // Of the physical GPU.
  std::optional<int> index;
  std::string model;
  std::optional<int> slice_id;  // Negative if the input numbers slices in a way of its own.
  std::string slice_profile;
  std::vector<std::string> hosts;  // Names that may be its node's or its exporter pod's, best first.
  std::string address;             // The IP or host that was scraped, or the file that was read.
  PodName pod;                     // Its holder, as far as the exporter knows.
  PodName exporter;                // The pod that was scraped, where the labels tell it from the holder.
  bool shared = false;             // The series is about one replica of the device.
  bool fractional = false;         // It comes from a scheduler that hands out parts of GPUs.
  std::string metric;              // Where the figure came from.
  std::vector<Topology> topology;  // None or one: a vector, so that the usual series does not pay for it.
};

struct Sample {
  Subject subject;
  Time time;
  double value = 0;
};

struct Series {
  Subject subject;
  std::vector<Step> steps;  // In order. A step with no samples is left out.
};

// What a reader will use, so that a source can leave the rest out. It may give more.
struct Wanted {
  bool mean = true;               // Otherwise the maximum may stand in for it.
  bool samples = false;           // Otherwise their number may be given as 1.
  std::vector<std::string> gpus;  // By UUID. Here and below, empty means all.
  std::vector<std::string> nodes;
  std::vector<std::string> namespaces;
};

// A day in steps of 5 and of 30 minutes.
constexpr int kFineSteps = 288;
constexpr int kCoarseSteps = 48;
// Two weeks in hours.
constexpr int kLongSteps = 336;

// A sample older than this says nothing about the present. It is Prometheus's own default.
constexpr std::chrono::minutes kLookBack{5};

// The one seam for measurements over time. Sources reduce samples to steps and apply no thresholds.
class History {
 public:
  virtual ~History() = default;

  // The newest sample of each series that is current at `at`.
  virtual Result<std::vector<Sample>> Latest(Signal signal, Time at) = 0;
  virtual Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) = 0;
  virtual Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) = 0;
  // Each step's mean, or for a counter its rate.
  virtual Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) = 0;
  // Of each container, over the whole range.
  virtual Result<std::vector<CpuUse>> ReadCpuUse(const Range& /*range*/) { return {}; }

  // What the store said about the answers so far, which may mean that data is missing.
  virtual std::vector<std::string> TakeWarnings() { return {}; }
};

using Readings = std::map<Signal, std::vector<Sample>>;

// A signal over a range, as it was read.
struct Stretch {
  Signal signal = Signal::kUtilization;
  Range range;
  std::vector<Series> series;
};

}  // namespace gpuplan
