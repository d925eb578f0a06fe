#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/enum_names.h"
#include "model/history.h"
#include "model/objects.h"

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
  int64_t units = 1;                  // Replicas of this device.
  bool inferred = false;              // The pod is on this node, but no input names its device.
  bool assigned = false;              // A claim or an annotation names its device.
  bool reserves_for_others = false;   // It only keeps the GPU for the pods that share it.
  std::optional<double> utilization;  // Its own, where the exporter tells sharers apart.
  std::optional<double> share;        // Of a FRACTION GPU's memory.

  // Kind/name of the top owner.
  [[nodiscard]] std::string Workload() const { return owners.empty() ? "" : owners.back(); }
};

struct Fault {
  enum class Kind { kXid, kRowRemapFailure, kUnhealthy, kLost };

  Kind kind = Kind::kUnhealthy;
  int64_t code = 0;          // The XID.
  bool from_counts = false;  // The node says how many are at fault, not which.
};
constexpr auto NamesOf(Fault::Kind) { return std::array{"xid", "row-remap-failure", "unhealthy", "lost"}; }

// A whole GPU or a MIG slice: the thing that has a state and holders.
struct Device {
  State state = State::kUnknown;
  Held held = Held::kUnknown;
  std::vector<Holder> holders;
  int64_t unnamed_units = 0;  // Held, by the word of a platform that does not say by whom.
  bool has_process = false;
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
  // The same, except where pods take parts of a GPU that is offered as one unit: then the sum of the parts.
  [[nodiscard]] double Allocation() const;
  // The share of its memory that holders have to themselves. Empty under time-slicing, which reserves none.
  [[nodiscard]] std::optional<double> ReservedMemory() const;
};

struct Slice : Device {
  std::string profile;
  std::optional<int> id;
  std::optional<int> start;
  bool guessed = false;  // Only the node's labels tell of it, and they do not say on which GPU it is.
};

// Signs of trouble that fall short of a fault.
struct Symptoms {
  std::vector<int> xids;
  bool remap_pending = false;
  int64_t clock_events = 0;
  bool stale = false;  // Its exporter repeats old values, so its readings were dropped.
};

struct Gpu : Device {
  std::string node;
  std::optional<int> index;
  std::string uuid;
  std::string model;
  bool node_unavailable = false;  // Cordoned, not ready, or rejecting GPU pods.
  bool mig = false;
  std::vector<Slice> slices;
  std::optional<double> power_watts;
  std::optional<double> power_limit_watts;
  std::optional<double> temperature_c;
  Topology topology;
  Symptoms symptoms;
  std::optional<GpuTotals> node_totals;

  [[nodiscard]] GpuType Type() const;
  // Its slices under MIG, else itself.
  [[nodiscard]] std::vector<const Device*> Devices() const;
  [[nodiscard]] std::vector<Device*> Devices();
  // Its own and its slices'.
  [[nodiscard]] std::vector<const Holder*> AllHolders() const;
};

// As it reports it, else as its model is rated.
std::optional<double> PowerLimitOf(const Gpu& gpu);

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

// A Ready node whose kubelet keeps refusing GPU pods.
struct RejectingNode {
  std::string name;
  int64_t pods = 0;
  std::optional<Time> since;
};

struct Cluster {
  std::string name;
  std::vector<Gpu> gpus;  // By node, then index.
  std::vector<Pool> pools;
  std::vector<PendingPod> pending;
  std::vector<UnmatchedGpu> unmatched;
  std::vector<RejectingNode> rejecting;
  bool pods_listed = false;
  bool holdings_listed = false;  // By Pods, ResourceClaims or a platform's totals.
};

}  // namespace gpuplan
