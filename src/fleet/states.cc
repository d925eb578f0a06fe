#include "fleet/states.h"

#include <algorithm>

#include "base/collections.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

bool IsActive(const StateContext& context, const Device& device) {
  return device.utilization && *device.utilization >= context.idle_below - kTolerance;
}

Held HeldOf(const StateContext& context, const Device& device) {
  if (!device.holders.empty() || device.unnamed_units > 0 || device.has_process) return Held::kYes;
  if (device.fault && device.fault->kind == Fault::Kind::kLost) return Held::kNo;
  // A device that is not offered as a resource may be handed out in a way that Pods do not show.
  if (context.pods_listed) return device.resource.empty() ? Held::kUnknown : Held::kNo;
  const bool quiet = device.utilization && !IsActive(context, device);
  const bool empty =
      device.memory_used_mib ? *device.memory_used_mib < kUnusedBelowMiB : context.exporter_names_pods;
  return quiet && empty ? Held::kNo : Held::kUnknown;
}

State StateOf(const Gpu& gpu, bool faulty, bool active, bool measured, Held held) {
  if (faulty) return State::kError;
  if (active) return State::kRunning;
  if (held == Held::kYes && measured) return State::kIdle;
  if (held != Held::kNo) return State::kUnknown;
  return gpu.node_unavailable ? State::kUnavailable : State::kFree;
}

}  // namespace

void DecideState(const StateContext& context, Gpu& gpu) {
  for (Device* device : gpu.Devices()) {
    device->held = HeldOf(context, *device);
    device->state = StateOf(gpu, device->fault.has_value(), IsActive(context, *device),
                            device->utilization.has_value(), device->held);
  }
  if (!gpu.mig) return;

  gpu.held = gpu.holders.empty() && !gpu.has_process ? Held::kNo : Held::kYes;
  // Some inputs say that MIG is on, and nothing about its slices.
  if (gpu.slices.empty() && !context.pods_listed && gpu.held == Held::kNo) gpu.held = Held::kUnknown;
  bool active = IsActive(context, gpu);
  bool measured = !gpu.slices.empty();
  for (const Slice& slice : gpu.slices) {
    gpu.held = std::max(gpu.held, slice.held);
    gpu.fault = FirstOf(gpu.fault, slice.fault);
    active |= IsActive(context, slice);
    measured &= slice.utilization.has_value();
  }
  gpu.state = StateOf(gpu, gpu.fault.has_value(), active, measured || gpu.utilization, gpu.held);
}

}  // namespace gpuplan
