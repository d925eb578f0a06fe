#pragma once

#include "fleet/observed.h"
#include "model/fleet.h"

namespace gpuplan {

// A GPU with the identity, slices, readings, faults and holders that telemetry gives it.
Gpu GpuFromTelemetry(const ObservedGpu& observed);

// For a GPU whose exporter repeats old values.
void ForgetReadings(Gpu& gpu);

// Adds up a MIG GPU's activity and memory from its slices.
void SumSlices(Gpu& gpu);

// A busy share above 1 is clamped. Exporters report such values under MIG.
bool HasImpossibleReading(const ObservedGpu& observed);

}  // namespace gpuplan
