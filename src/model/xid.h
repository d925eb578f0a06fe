#pragma once

#include <array>

#include "base/collections.h"

namespace gpuplan {

// By what NVIDIA's catalogue says to do.
enum class XidClass {
  kOther,        // None, unknown to us, or only about another XID.
  kApplication,  // The GPU is fine.
  kWatch,
  kNvlink,    // Its severity depends on a sub-code that the metric lacks.
  kHardware,  // Reset the GPU or reboot the node.
};

constexpr std::array kHardwareXids = {46, 48, 62, 64, 79, 95, 110, 119, 120, 136, 140, 143, 171, 172};

inline XidClass ClassOfXid(int xid) {
  if (Has(kHardwareXids, xid)) return XidClass::kHardware;
  if (Has(std::array{74, 144, 145, 149, 150}, xid)) return XidClass::kNvlink;
  if (Has(std::array{38, 63, 92, 94, 109, 121, 137}, xid)) return XidClass::kWatch;
  if (Has(std::array{8, 13, 31, 32, 43, 45, 68, 69}, xid)) return XidClass::kApplication;
  return XidClass::kOther;
}

// The clock events that are a problem: hardware slowdown, heat and the power brake. The power cap is normal.
constexpr int64_t kThermalEvents = 0x20 | 0x40;
constexpr int64_t kPowerEvents = 0x8 | 0x80;

}  // namespace gpuplan
