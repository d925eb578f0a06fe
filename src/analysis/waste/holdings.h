#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/request.h"

// The pods that hold GPUs now, and what their objects ask of us.
namespace gpuplan {

struct HeldDevice {
  const Gpu* gpu = nullptr;
  const Device* device = nullptr;
  const Holder* holder = nullptr;

  // Null for a whole GPU.
  [[nodiscard]] const Slice* AsSlice() const;
  [[nodiscard]] bool IsShared() const { return device->replicas != 1 || device->holders.size() > 1; }
  // The holder's part of a physical GPU.
  [[nodiscard]] double Gpus() const;
};

struct Keep {
  std::optional<Time> until;  // The latest, even if it has passed.
  std::string invalid;        // A value that is not a date.
};

Keep KeepOn(const Metadata& object);

struct Holding {
  PodName pod;
  std::string workload;
  std::string team;
  std::string contact;
  std::vector<std::string> owners;
  const Pod* object = nullptr;
  std::vector<HeldDevice> devices;
  Keep keep;
  std::optional<int64_t> min_replicas;  // Set if it is a replica of something that scales with its traffic.
  bool at_minimum = false;
  int64_t pods_in_workload = 0;

  [[nodiscard]] bool IsKept(Time clock) const { return keep.until > clock; }
  // The least that keeps its workload's own pods apart from others'.
  [[nodiscard]] std::pair<std::string, std::string> Group() const { return {pod.ns, workload}; }
};

// Of the pods that are still running, in order of name.
std::vector<Holding> FindHoldings(const ClusterView& view, const Settings& settings);

// Per month. Empty if the GPU has no price.
std::optional<double> MonthlyPrice(const Gpu& gpu, const ClusterView& view, const PriceList& prices);

}  // namespace gpuplan
