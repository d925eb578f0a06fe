#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Facts about GPU models and MIG profiles.
namespace gpuplan {

// One spelling for the driver's name and the labels made from it:
// "NVIDIA H100 80GB HBM3" and "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb-SHARED" give "H100-80GB-HBM3".
std::string ModelName(std::string_view product);

// The model behind a value of cloud.google.com/gke-accelerator.
std::string ModelOfGkeAccelerator(std::string_view accelerator);

// Whether the words of `wanted` stand in `model`: "a100" matches "A100-SXM4-40GB", and "A10" does not.
bool ModelMatches(std::string_view model, std::string_view wanted);

// A virtual machine's part of a card, such as "GRID-A100-10C".
bool IsGridModel(std::string_view model);

bool SupportsMig(std::string_view model);

// "1g.10gb+me" as the device plugin spells it: "1g.10gb.me".
std::string ProfileName(std::string_view profile);

std::optional<int64_t> ProfileGigabytes(std::string_view profile);

// The share of the GPU's compute slices that one instance has.
std::optional<double> ComputeShare(std::string_view model, std::string_view profile);

// The profile of an instance, for inputs that give only its size.
std::string ProfileOfInstance(std::string_view model, int64_t multiprocessors, double memory_mib);

// For an AMD partition mode such as "cpx_nps4". Empty for anything else.
std::optional<int> PartitionsPerGpu(std::string_view model, std::string_view mode);

// The board's usual power limit.
std::optional<double> RatedWatts(std::string_view model);

// How many instances of the profile fit on one GPU. Empty for a model that the catalogue lacks.
std::optional<int> InstancesPerGpu(std::string_view model, std::string_view profile);

struct MigProfile {
  std::string name;
  double compute_share = 0;
  double gpu_share = 0;   // The greater of its shares of compute and of memory.
  double memory_mib = 0;  // Usable, at the least.
  double memory_share = 0;
  int memory_slices = 0;
  std::vector<int> starts;  // The memory slices at which an instance may begin.
};

// The smallest first. None for a model without MIG.
std::vector<MigProfile> MigProfiles(std::string_view model);

// From the maker's data sheets.
struct ModelPower {
  std::string_view model;
  double memory_mib;
  double teraflops;  // Dense 16-bit tensor arithmetic.
  double gigabytes_per_second;
};

// Null for a model that the catalogue lacks.
const ModelPower* FindModelPower(std::string_view model);

}  // namespace gpuplan
