#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/allot.h"
#include "analysis/waste/period.h"

namespace gpuplan {

// What telemetry saw of one GPU over a period, merged over its holders and metrics.
class PastGpu {
 public:
  // What a slot is made with, beyond the series.
  struct Context {
    double idle_below = 0;
    bool exporter_names_pods = false;
    bool has_memory = false;  // For each step.
    std::string_view node_model;
    std::function<const Stock*(const std::string& profile)> stock_of;
    std::function<bool(const PodName&)> is_gone;  // A label can outlive its pod.
  };

  void Add(Signal signal, const Series& series, const PodName* holder);
  // Call it once, after the last Add. `usual` is the cluster's samples per step of each activity signal.
  void Measure(const Range& range, const std::map<Signal, double>& usual);

  // The share of the step for which it was measured.
  [[nodiscard]] double Covered(size_t step) const;
  [[nodiscard]] bool IsFaulty(Time end) const;
  // Adds slots for `existence` GPUs in all.
  void AddSlots(const Range& range, size_t step, double existence, const Context& context,
                std::vector<Slot>& slots) const;

  [[nodiscard]] const std::string& Model() const { return model_; }
  [[nodiscard]] std::optional<int> Index() const { return index_; }
  [[nodiscard]] std::vector<std::string> SliceProfiles() const;

 private:
  struct Reading {
    Signal signal;
    const Series* series;
    const PodName* holder;
    double usual = 1;
  };
  struct PastDevice {
    std::string profile;
    std::vector<Reading> activity;
    std::vector<const Series*> memory;
    std::vector<double> covered;
  };
  // One holder's, or nobody's, time on a device.
  struct Tenure {
    const PodName* holder;
    std::map<Signal, double> by_signal;
    double peak = 0;

    [[nodiscard]] double Share() const;
  };

  static std::vector<Tenure> TenuresAt(const PastDevice& device, Time end, const Context* context);
  void AddDeviceSlots(const PastDevice& device, Time end, double gpus, const Context& context,
                      std::vector<Slot>& slots) const;

  std::string model_;
  std::optional<int> index_;
  std::map<std::optional<int>, PastDevice> devices_;  // By slice; the whole GPU has none.
  std::vector<const Series*> faults_;
};

}  // namespace gpuplan
