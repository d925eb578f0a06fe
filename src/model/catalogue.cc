#include "model/catalogue.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/collections.h"
#include "base/text.h"

namespace gpuplan {
namespace {

struct MigModel {
  std::string_view family;
  std::string_view variant;  // A word that must also be in the name.
  int gigabytes;
  int compute_slices = 7;
  int memory_slices = 8;
};

// The first match counts. GH200's "120GB" and "480GB" are not GPU memory.
constexpr auto kMigModels = std::to_array<MigModel>({
    {"A30", "", 24, 4, 4},
    {"A100", "80GB", 80},
    {"A100", "40GB", 40},
    {"A800", "80GB", 80},
    {"A800", "40GB", 40},
    {"H100", "NVL", 94},
    {"H100", "", 80},
    {"H800", "NVL", 94},
    {"H800", "", 80},
    {"H20", "3e", 141},
    {"H20", "", 96},
    {"H200", "", 141},
    {"GH200", "144G", 144},
    {"GH200", "", 96},
    {"B200", "", 180},
    {"GB200", "", 186},
    {"B300", "", 269},
    {"GB300", "", 278},
    {"RTX-PRO-6000", "", 96, 4, 4},
});

struct GkeAccelerator {
  std::string_view label;
  std::string_view model;
};

constexpr auto kGkeAccelerators = std::to_array<GkeAccelerator>({
    {"nvidia-tesla-a100", "A100-SXM4-40GB"},
    {"nvidia-a100-80gb", "A100-SXM4-80GB"},
    {"nvidia-h100-80gb", "H100-80GB-HBM3"},
    {"nvidia-h100-mega-80gb", "H100-80GB-HBM3"},
    {"nvidia-h200-141gb", "H200"},
    {"nvidia-rtx-pro-6000", "RTX-PRO-6000-Blackwell-Server-Edition"},
});

struct Rating {
  std::string_view model;
  double watts;
};

// The first match counts.
constexpr auto kRatings = std::to_array<Rating>({{"T4", 70},
                                                 {"L4", 72},
                                                 {"A10", 150},
                                                 {"A30", 165},
                                                 {"V100", 250},
                                                 {"A100-SXM4", 400},
                                                 {"A100", 250},
                                                 {"A40", 300},
                                                 {"L40S", 350},
                                                 {"H100-PCIe", 350},
                                                 {"H100-NVL", 400},
                                                 {"H100", 700},
                                                 {"H200-NVL", 600},
                                                 {"H200", 700},
                                                 {"B200", 1000},
                                                 {"GB200", 1200}});

// The first match counts.
constexpr auto kModelPowers = std::to_array<ModelPower>({{"T4", 15360, 65, 320},
                                                         {"L4", 23034, 121, 300},
                                                         {"A10G", 23028, 70, 600},
                                                         {"A10", 23028, 125, 600},
                                                         {"A30", 24576, 165, 933},
                                                         {"A40", 46068, 150, 696},
                                                         {"L40S", 46068, 362, 864},
                                                         {"A100-SXM4-80GB", 81920, 312, 2039},
                                                         {"A100-80GB", 81920, 312, 1935},
                                                         {"A100", 40960, 312, 1555},
                                                         {"H100-PCIe", 81559, 756, 2000},
                                                         {"H100-NVL", 95830, 835, 3900},
                                                         {"H100", 81559, 989, 3350},
                                                         {"H200", 143771, 989, 4800},
                                                         {"B200", 183359, 2250, 7700}});

// Sizes are rounded or less what is reserved, but an instance always has 1, 2, 4 or 8 memory slices.
double MemorySlices(const MigModel& model, double gigabytes) {
  return std::exp2(std::max(0.0, std::round(std::log2(gigabytes * model.memory_slices / model.gigabytes))));
}

struct ProfileSize {
  int64_t instance_slices = 0;
  int64_t compute_slices = 0;  // Fewer for "1c.3g.40gb", a compute instance inside a 3g.40gb.
  int64_t gigabytes = 0;
};

const MigModel* FindMigModel(std::string_view model) {
  const auto* found = std::ranges::find_if(kMigModels, [&](const MigModel& known) {
    return ModelMatches(model, known.family) && (known.variant.empty() || ModelMatches(model, known.variant));
  });
  return found == kMigModels.end() ? nullptr : found;
}

std::optional<ProfileSize> ParseProfile(std::string_view profile) {
  constexpr int64_t kMostSlices = 8;
  ProfileSize size;
  for (std::string_view part : Split(profile, '.')) {
    if (ConsumeSuffix(part, "gb")) {
      size.gigabytes = ParseInteger(part).value_or(0);
    } else if (ConsumeSuffix(part, "g")) {
      size.instance_slices = ParseInteger(part).value_or(0);
    } else if (ConsumeSuffix(part, "c")) {
      size.compute_slices = ParseInteger(part).value_or(0);
    }
  }
  if (size.compute_slices == 0) size.compute_slices = size.instance_slices;
  if (size.instance_slices < size.compute_slices || size.compute_slices <= 0) return std::nullopt;
  if (size.instance_slices > kMostSlices || size.gigabytes <= 0) return std::nullopt;
  return size;
}

}  // namespace

std::string ModelName(std::string_view product) {
  std::string dashed;
  for (const char c : Trim(product)) {
    if (IsLetter(c) || IsDigit(c) || c == '.') {
      dashed += c;
    } else if ((c == ' ' || c == '-' || c == '_') && !dashed.ends_with('-')) {
      dashed += '-';
    }
  }
  std::string_view name = dashed;
  ConsumeSuffix(name, "-SHARED");
  name = name.substr(0, name.find("-MIG-"));
  while (ConsumePrefix(name, "NVIDIA-") || ConsumePrefix(name, "Tesla-") || ConsumePrefix(name, "AMD-")) {
  }
  return std::string(name);
}

std::string ModelOfGkeAccelerator(std::string_view accelerator) {
  const auto* known = std::ranges::find(kGkeAccelerators, accelerator, &GkeAccelerator::label);
  if (known != kGkeAccelerators.end()) return std::string(known->model);
  ConsumePrefix(accelerator, "nvidia-");
  ConsumePrefix(accelerator, "tesla-");
  return ModelName(Upper(accelerator));
}

bool ModelMatches(std::string_view model, std::string_view wanted) {
  const auto words = [](std::string_view name) { return "-" + Lower(name) + "-"; };
  std::string wanted_words = words(ModelName(wanted));
  for (const std::string_view brand : {"-nvidia-", "-tesla-"}) {
    wanted_words = ReplaceAll(wanted_words, brand, "-");
  }
  return Contains(words(model), wanted_words);
}

bool SupportsMig(std::string_view model) { return FindMigModel(model) != nullptr; }

bool IsGridModel(std::string_view model) { return model.starts_with("GRID-"); }

std::string ProfileName(std::string_view profile) { return ReplaceAll(profile, "+", "."); }

std::optional<int64_t> ProfileGigabytes(std::string_view profile) {
  const std::optional<ProfileSize> size = ParseProfile(profile);
  return size ? std::optional(size->gigabytes) : std::nullopt;
}

std::string ProfileOfInstance(std::string_view model, int64_t multiprocessors, double memory_mib) {
  const MigModel* known = FindMigModel(model);
  if (known == nullptr || memory_mib <= 0) return "";
  const double memory_slices =
      std::min<double>(MemorySlices(*known, memory_mib / 1024), known->memory_slices);
  // Two pairs of profiles have the same memory, and differ only in their multiprocessors.
  constexpr int64_t kFewestOf2g = 24;
  constexpr std::array kCountsOf4g = {56, 62, 64, 72, 76};
  auto compute = std::min(static_cast<int>(memory_slices), known->compute_slices);
  if (known->compute_slices == 7 && compute == 2 && multiprocessors < kFewestOf2g) compute = 1;
  if (known->compute_slices == 7 && compute == 4 && !Has(kCountsOf4g, multiprocessors)) compute = 3;
  return fmt::format("{}g.{}gb", compute,
                     std::lround(memory_slices * known->gigabytes / known->memory_slices));
}

std::optional<int> PartitionsPerGpu(std::string_view model, std::string_view mode) {
  constexpr auto kModes = std::to_array<std::string_view>({"spx", "dpx", "tpx", "qpx", "cpx"});
  const auto* found = std::ranges::find(kModes, Lower(mode.substr(0, mode.find('_'))));
  if (found == kModes.end()) return std::nullopt;
  if (*found == "cpx") return ModelMatches(model, "MI300A") ? 6 : 8;
  return static_cast<int>(found - kModes.begin()) + 1;
}

std::optional<double> RatedWatts(std::string_view model) {
  const auto* found =
      std::ranges::find_if(kRatings, [&](const Rating& rating) { return ModelMatches(model, rating.model); });
  return found == kRatings.end() ? std::nullopt : std::optional(found->watts);
}

const ModelPower* FindModelPower(std::string_view model) {
  const auto* found = std::ranges::find_if(
      kModelPowers, [&](const ModelPower& power) { return ModelMatches(model, power.model); });
  return found == kModelPowers.end() || IsGridModel(model) ? nullptr : found;
}

std::vector<MigProfile> MigProfiles(std::string_view model) {
  constexpr double kUsable = 0.88;                 // Of the size in a profile's name.
  using Sizes = std::vector<std::pair<int, int>>;  // Compute and memory slices.
  const MigModel* known = IsGridModel(model) ? nullptr : FindMigModel(model);
  std::vector<MigProfile> profiles;
  if (known == nullptr) return profiles;
  for (const auto& [compute, memory] :
       known->compute_slices == 7 ? Sizes{{1, 1}, {1, 2}, {2, 2}, {3, 4}, {4, 4}} : Sizes{{1, 1}, {2, 2}}) {
    const double compute_share = static_cast<double>(compute) / known->compute_slices;
    const double memory_share = static_cast<double>(memory) / known->memory_slices;
    const double gigabytes = std::round(memory_share * known->gigabytes);
    profiles.push_back({fmt::format("{}g.{}gb", compute, static_cast<int>(gigabytes)), compute_share,
                        std::max(compute_share, memory_share), gigabytes * 1024 * kUsable, memory_share,
                        memory});
    for (int start = 0; start + compute <= known->compute_slices; start += memory) {
      profiles.back().starts.push_back(start);
    }
  }
  return profiles;
}

std::optional<double> ComputeShare(std::string_view model, std::string_view profile) {
  if (const std::optional<int> partitions = PartitionsPerGpu(model, profile)) return 1.0 / *partitions;
  const std::optional<ProfileSize> size = ParseProfile(profile);
  if (!size) return std::nullopt;
  const MigModel* known = FindMigModel(model);
  return static_cast<double>(size->compute_slices) / (known != nullptr ? known->compute_slices : 7);
}

std::optional<int> InstancesPerGpu(std::string_view model, std::string_view profile) {
  if (const std::optional<int> partitions = PartitionsPerGpu(model, profile)) return partitions;
  const MigModel* known = FindMigModel(model);
  const std::optional<ProfileSize> size = ParseProfile(profile);
  if (known == nullptr || !size) return std::nullopt;
  if (Contains(profile, ".me")) return 1;  // There is one set of media engines.
  const double memory_slices = MemorySlices(*known, static_cast<double>(size->gigabytes));
  const int64_t instances = std::min(known->compute_slices / size->instance_slices,
                                     static_cast<int64_t>(known->memory_slices / memory_slices));
  if (instances == 0) return std::nullopt;
  return static_cast<int>(instances * (size->instance_slices / size->compute_slices));
}

}  // namespace gpuplan
