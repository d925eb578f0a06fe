#include "fleet/devices.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "model/catalogue.h"

namespace gpuplan {
namespace {

void UseLabelledMemory(Device& device, std::optional<double> labelled) {
  if (!device.memory_total_mib || device.memory_total_is_short) {
    device.memory_total_mib = std::max(device.memory_total_mib, labelled);
  }
}

void TakeOffer(Device& device, const Offer& offer) {
  device.resource = offer.resource;
  device.sharing = offer.sharing;
  device.replicas = offer.replicas;
}

int64_t CountGpus(const NodeLayout& layout, const std::vector<Gpu>& reported) {
  if (!layout.gpus) return std::ssize(reported);
  return layout.gpus_estimated ? std::max<int64_t>(*layout.gpus, std::ssize(reported)) : *layout.gpus;
}

void AddUnreported(int64_t count, std::vector<Gpu>& gpus) {
  std::set<std::optional<int>> taken;
  for (const Gpu& gpu : gpus) taken.insert(gpu.index);
  // If a reported GPU has no index, any number given to the others could be its own.
  const bool can_number = !taken.contains(std::nullopt);
  for (int index = 0; std::ssize(gpus) < count; ++index) {
    if (!taken.contains(index)) gpus.emplace_back().index = can_number ? std::optional(index) : std::nullopt;
  }
}

// Labels say how many GPUs are in MIG mode. Those that telemetry does not name are taken from the end.
void MarkMigGpus(const NodeLayout& layout, std::vector<Gpu>& gpus) {
  int64_t missing = layout.mig_gpus - std::ranges::count_if(gpus, &Gpu::mig);
  for (const bool even_if_measured : {false, true}) {
    for (Gpu& gpu : std::views::reverse(gpus)) {
      if (missing <= 0 || gpu.mig || (gpu.utilization && !even_if_measured)) continue;
      gpu.mig = true;
      --missing;
    }
  }
}

void OfferWholeGpus(const NodeLayout& layout, std::vector<Gpu>& gpus) {
  auto whole = gpus | std::views::filter([](const Gpu& gpu) { return !gpu.mig; });
  auto next = whole.begin();
  for (const Offer& offer : layout.offers) {
    if (!offer.profile.empty()) continue;
    for (int64_t i = 0; i < offer.devices && next != whole.end(); ++i) TakeOffer(*next++, offer);
  }
  for (int64_t i = 0; i < layout.lost_gpus && next != whole.end(); ++i, ++next) {
    if (!next->fault) next->fault = Fault{.kind = Fault::Kind::kLost, .from_counts = true};
  }
}

// Returns how many of the offer's slices telemetry did not report.
int64_t OfferReportedSlices(const Offer& offer, std::vector<Gpu>& gpus) {
  int64_t left = offer.devices;
  for (Gpu& gpu : gpus) {
    for (Slice& slice : gpu.slices) {
      if (left == 0 || slice.profile != offer.profile || !slice.resource.empty()) continue;
      TakeOffer(slice, offer);
      UseLabelledMemory(slice, offer.memory_mib);
      --left;
    }
  }
  return left;
}

// Labels never say which GPU holds a slice. Spreading them evenly is right for every uniform layout.
Gpu* RoomiestMigGpu(std::vector<Gpu>& gpus) {
  const auto crowding = [](const Gpu& gpu) {
    double used = 0;
    for (const Slice& slice : gpu.slices) used += ComputeShare(gpu.model, slice.profile).value_or(0);
    const bool slices_reported = !gpu.slices.empty() && !gpu.slices.front().guessed;
    return std::tuple(!gpu.mig, slices_reported, used, gpu.slices.size());
  };
  const auto roomiest = std::ranges::min_element(gpus, {}, crowding);
  return roomiest != gpus.end() && roomiest->mig ? &*roomiest : nullptr;
}

void OfferSlices(const NodeLayout& layout, std::vector<Gpu>& gpus) {
  std::vector<Offer> largest_first = layout.offers;
  std::erase_if(largest_first, [](const Offer& offer) { return offer.profile.empty(); });
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](const Offer& offer) { return ComputeShare(layout.model, offer.profile); });
  for (const Offer& offer : largest_first) {
    for (int64_t left = OfferReportedSlices(offer, gpus); left > 0; --left) {
      Gpu* gpu = RoomiestMigGpu(gpus);
      if (gpu == nullptr) return;
      Slice& slice = gpu->slices.emplace_back();
      slice.profile = offer.profile;
      slice.guessed = true;
      slice.memory_total_mib = offer.memory_mib;
      TakeOffer(slice, offer);
    }
  }
}

void SortByIndex(std::vector<Gpu>& gpus) {
  std::ranges::stable_sort(gpus, {}, [](const Gpu& gpu) { return std::pair(!gpu.index, gpu.index); });
}

}  // namespace

std::vector<Gpu> FitToLayout(const NodeLayout& layout, std::vector<Gpu>& gpus) {
  SortByIndex(gpus);
  const int64_t count = CountGpus(layout, gpus);
  std::vector<Gpu> surplus;
  if (std::ssize(gpus) > count) {
    surplus.assign(gpus.begin() + count, gpus.end());
    gpus.resize(static_cast<size_t>(count));
  }
  // The driver's name is more exact than a cloud's label, and an unreported GPU is like its neighbours.
  const auto named = std::ranges::find_if(gpus, [](const Gpu& gpu) { return !gpu.model.empty(); });
  const bool label_is_vaguer =
      named != gpus.end() && (layout.model.empty() || ModelMatches(named->model, layout.model));
  const std::string model = label_is_vaguer ? named->model : layout.model;

  // Until the last sort, reported GPUs come first: so a GPU that is lost is one that went silent.
  AddUnreported(count, gpus);
  for (Gpu& gpu : gpus) {
    if (gpu.model.empty()) gpu.model = model;
    if (gpu.model == model) UseLabelledMemory(gpu, layout.memory_mib);
  }
  MarkMigGpus(layout, gpus);
  OfferWholeGpus(layout, gpus);
  SortByIndex(gpus);
  OfferSlices(layout, gpus);
  return surplus;
}

void AssumeUsualResources(const std::vector<const Pod*>& pods, std::vector<Gpu>& gpus) {
  SortByIndex(gpus);
  Resources requested;
  for (const Pod* pod : pods) {
    for (const auto& [name, amount] : pod->requests) requested[name] += amount;
  }
  const auto requested_name = [&](const std::string& name) {
    return Amount(requested, name + ".shared") > 0 ? name + ".shared" : name;
  };
  const bool all_mig = std::ranges::all_of(gpus, &Gpu::mig);
  const auto other_vendor = std::ranges::find_if(requested, [](const auto& entry) {
    return IsGpuResource(entry.first) && !entry.first.starts_with("nvidia.com/");
  });
  const std::string whole =
      other_vendor != requested.end() ? other_vendor->first : requested_name("nvidia.com/gpu");
  for (Gpu& gpu : gpus) {
    if (!gpu.mig) gpu.resource = whole;
    for (Slice& slice : gpu.slices) {
      const bool single_strategy = all_mig && Amount(requested, whole) > 0;
      slice.resource = single_strategy ? whole : requested_name("nvidia.com/mig-" + slice.profile);
    }
  }
  for (const auto& [name, amount] : requested) {
    const std::vector<Device*> devices = DevicesOfferedAs(name, gpus);
    if (amount <= std::ssize(devices) && !name.ends_with(".shared")) continue;
    for (Device* device : devices) {
      if (device->sharing == GpuType::kFull) device->sharing = GpuType::kTimeSliced;
      device->replicas = std::nullopt;
    }
  }
}

void ApplyTotals(const NodeLayout& layout, std::vector<Gpu>& gpus) {
  for (const Offer& offer : layout.offers) {
    if (!offer.totals) continue;
    std::vector<Device*> devices = DevicesOfferedAs(offer.resource, gpus);
    for (Gpu& gpu : gpus) {
      if (gpu.mig != offer.profile.empty() && (gpu.mig || gpu.resource == offer.resource)) {
        gpu.node_totals = offer.totals;
      }
    }
    int64_t left = offer.totals->allocated.value_or(0);
    for (Device* device : devices) {
      if (!offer.totals->allocated) device->resource.clear();
      left -= device->HeldUnits();
    }
    std::ranges::stable_sort(devices, std::greater(), &Device::utilization);
    for (Device* device : devices) {
      // The count includes pending pods, so the last device takes what does not fit.
      const int64_t room = device == devices.back() ? left : offer.replicas - device->HeldUnits();
      device->unnamed_units = std::max<int64_t>(0, std::min(left, room));
      left -= device->unnamed_units;
    }
  }
}

void MarkUnhealthy(const NodeLayout& layout, std::vector<Gpu>& gpus) {
  for (Gpu& gpu : gpus) {
    for (Slice& slice : gpu.slices) slice.fault = FirstOf(slice.fault, gpu.fault);
  }
  for (const Offer& offer : layout.offers) {
    if (offer.unhealthy == 0 || offer.resource.empty()) continue;
    std::vector<Device*> suspects = DevicesOfferedAs(offer.resource, gpus);

    std::ranges::reverse(suspects);
    std::ranges::stable_sort(suspects, {}, [](const Device* device) {
      return std::tuple(!device->fault, device->utilization.has_value(), !device->holders.empty(),
                        device->utilization);
    });
    for (Device* device : suspects | std::views::take(offer.unhealthy)) {
      if (!device->fault) device->fault = Fault{.kind = Fault::Kind::kUnhealthy, .from_counts = true};
    }
  }
}

std::vector<Device*> DevicesOfferedAs(std::string_view resource, std::vector<Gpu>& gpus) {
  std::vector<Device*> offered;
  for (Gpu& gpu : gpus) {
    for (Device* device : gpu.Devices()) {
      if (device->resource == resource) offered.push_back(device);
    }
  }
  return offered;
}

}  // namespace gpuplan
