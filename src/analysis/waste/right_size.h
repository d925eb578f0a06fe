#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/usage.h"

namespace gpuplan {

constexpr std::chrono::days kLeastHistory{7};
constexpr double kSizingHeadroom = 0.2;

// What each pod could run on.
struct Fit {
  enum class Kind { kFewerGpus, kMigProfile, kSmallerModel };

  Kind kind = Kind::kFewerGpus;
  int64_t devices = 1;
  std::string model;
  std::string profile;
  double gpus = 0;          // Physical, for all the pods.
  double memory_ratio = 0;  // At its peaks.
  double activity = 0;
  std::optional<double> saving_per_month;
};
constexpr auto NamesOf(Fit::Kind) { return std::array{"fewer-gpus", "mig-profile", "smaller-model"}; }

struct Oversized {
  std::string cluster;
  Usage usage;
  double gpus = 0;
  std::vector<Fit> fits;  // The greatest saving first.

  [[nodiscard]] const Holding& FirstPod() const { return *usage.pods.front(); }
};

enum class Unsized { kUnmeasured, kUnused, kKept, kReservesMemory };

// The part of one GPU that each pod of a workload needs.
struct Sizing {
  std::optional<Unsized> why_not;
  std::string profile;  // The smallest that holds its peaks, if that is smaller than what it has.
  int64_t sharers = 1;  // So many such pods could peak at once on its present device.
};

Sizing SizeForSharing(const Usage& usage, const ClusterView& view, const WasteRequest& request);

std::vector<Oversized> FindOversized(const std::vector<Usage>& usages, const ClusterView& view,
                                     const WasteRequest& request, Notes& notes);

}  // namespace gpuplan
