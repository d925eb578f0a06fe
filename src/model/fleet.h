#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/enum_names.h"
#include "model/history.h"

// What exists, who holds it and what it is doing: objects and telemetry, joined.
namespace gpuplan {

enum class State { kRunning, kIdle, kFree, kError, kUnknown, kUnavailable };
constexpr auto NamesOf(State) {
  return std::array{"running", "idle", "free", "error", "unknown", "unavailable"};
}

enum class GpuType { kFull, kMig, kTimeSliced, kMps, kFraction, kGrid };
constexpr auto NamesOf(GpuType) { return std::array{"FULL", "MIG", "TS", "MPS", "FRACTION", "GRID"}; }

enum class Mode { kGpu, kMig, kVgpu };
constexpr auto NamesOf(Mode) { return std::array{"GPU", "MIG", "VGPU"}; }

// What a pool of each mode counts.
enum class Unit { kGpu, kSlice, kReplica };
constexpr auto NamesOf(Unit) { return std::array{"gpu", "slice", "replica"}; }
constexpr Unit UnitOf(Mode mode) { return static_cast<Unit>(mode); }

enum class Held { kNo, kUnknown, kYes };

struct Holder {
  PodName pod;
  std::vector<std::string> owners;  // Kind/name of each, nearest first. Empty if the Pod was not read.
  std::string team;
  int64_t units = 1;      // Replicas of this device.
  bool inferred = false;  // The pod is on this node, but no input names its device.

  // Kind/name of the top owner.
  [[nodiscard]] std::string Workload() const { return owners.empty() ? "" : owners.back(); }
};

struct Fault {
  enum class Kind { kXid, kRowRemapFailure, kUnhealthy, kLost };

  Kind kind = Kind::kUnhealthy;
  int64_t code = 0;       // The XID.
  bool inferred = false;  // The node says how many are at fault, not which.
};
constexpr auto NamesOf(Fault::Kind) { return std::array{"xid", "row-remap-failure", "unhealthy", "lost"}; }

// A whole GPU or a MIG slice: the thing that has a state and holders.
struct Device {
  State state = State::kUnknown;
  Held held = Held::kUnknown;
  std::vector<Holder> holders;
  std::optional<Fault> fault;

  std::string pool;      // Empty for a MIG GPU: its slices are in pools.
  std::string resource;  // What pods request to get it. Empty if its node does not offer it.
  GpuType sharing = GpuType::kFull;
  std::optional<int64_t> replicas = 1;  // Units that it is offered as; empty if shared in an unknown way.

  std::optional<double> utilization;
  std::string utilization_metric;
  std::optional<double> memory_used_mib;
  std::optional<double> memory_total_mib;
  bool memory_total_is_short = false;  // Used plus free, without the 400 to 600 MiB that the driver reserves.

  [[nodiscard]] int64_t HeldUnits() const;
};

struct Slice : Device {
  std::string profile;
  std::optional<int> id;  // Empty when only the node's labels tell of it; its GPU is then a guess.
};

struct Gpu : Device {
  std::string node;
  std::optional<int> index;
  std::string uuid;
  std::string model;
  bool node_unavailable = false;  // Cordoned or not ready.
  bool mig = false;
  std::vector<Slice> slices;
  std::optional<double> power_watts;
  std::optional<double> temperature_c;

  [[nodiscard]] GpuType Type() const;
  // Its slices under MIG, else itself.
  [[nodiscard]] std::vector<const Device*> Devices() const;
  [[nodiscard]] std::vector<Device*> Devices();
  // Its own and its slices'.
  [[nodiscard]] std::vector<const Holder*> AllHolders() const;
};

struct Pool {
  std::string name;  // MODEL/MODE[/PROFILE]
  std::string model;
  Mode mode = Mode::kGpu;
  std::string profile;
};

// A pod that asks for GPUs and has no node yet.
struct PendingPod {
  Holder holder;
  std::string resource;
  std::vector<std::string> pools;  // Those that it could run in.
};

// Telemetry of a GPU that the listed Nodes do not account for.
struct UnmatchedGpu {
  std::string uuid;
  std::string host;
  std::string model;
};

struct Cluster {
  std::string name;
  std::vector<Gpu> gpus;  // By node, then index.
  std::vector<Pool> pools;
  std::vector<PendingPod> pending;
  std::vector<UnmatchedGpu> unmatched;
  bool pods_listed = false;
};

}  // namespace gpuplan
