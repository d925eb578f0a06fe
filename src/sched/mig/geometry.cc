#include "sched/mig/geometry.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include "base/numbers.h"
#include "model/catalogue.h"

namespace gpuplan::mig {
namespace {

std::vector<Size> SizesOf(std::string_view model, Sharing sharing) {
  std::vector<Size> sizes;
  if (sharing == Sharing::kTimeSlicing) {
    for (const int replicas : {8, 6, 4, 3, 2}) {
      Size& size = sizes.emplace_back(Size{.name = fmt::format("1/{}", replicas)});
      size.starts.resize(static_cast<size_t>(replicas));
      std::iota(size.starts.begin(), size.starts.end(), 0);
    }
    return sizes;
  }
  for (const MigProfile& profile : MigProfiles(model)) {
    sizes.push_back({profile.name, profile.memory_slices, profile.starts,
                     std::lround(profile.memory_share * kGpuVolume),
                     std::lround(profile.compute_share * kGpuVolume)});
  }
  return sizes;
}

}  // namespace

Geometry::Geometry(std::string_view model, Sharing sharing)
    : is_uniform_(sharing != Sharing::kMixed), sizes_(SizesOf(model, sharing)) {
  int end = 0;
  for (SizeId id = 0; id < sizes_.size(); ++id) {
    Size& size = sizes_[id];
    if (is_uniform_) size.memory = size.compute = kGpuVolume / size.PerGpu();
    for (const int start : size.starts) fill_order_.push_back({id, start});
    end = std::max(end, size.starts.back() + size.length);
  }
  // Few sizes reach the last memory slice, so those go there first. Then come those with the most compute for
  // their memory.
  std::ranges::stable_sort(fill_order_, std::greater(), [&](Instance instance) {
    const Size& size = sizes_[instance.size];
    const bool is_last = instance.start + size.length == end;
    return std::tuple(is_last && size.compute < size.memory, size.compute * kGpuVolume / size.memory,
                      instance.size);
  });
}

std::optional<SizeId> Geometry::Find(std::string_view name) const {
  const auto found = std::ranges::find(sizes_, name, &Size::name);
  return found == sizes_.end() ? std::nullopt : std::optional(static_cast<SizeId>(found - sizes_.begin()));
}

unsigned Geometry::Covers(Instance instance) const {
  return ((1U << sizes_[instance.size].length) - 1) << instance.start;
}

// The largest first, each at its last start on every GPU before an earlier start on any. That finds a packing
// whenever there is one: places nest, and a later one is of use to fewer of the smaller sizes.
bool Geometry::Pack(const Counts& counts, std::vector<unsigned>& covered,
                    std::vector<Layout>* layouts) const {
  for (SizeId size = sizes_.size(); size-- > 0;) {
    int64_t left = counts[size];
    for (const int start : std::views::reverse(sizes_[size].starts)) {
      if (left == 0) break;
      const unsigned covers = Covers({size, start});
      for (size_t gpu = 0; gpu < covered.size() && left > 0; ++gpu) {
        if ((covered[gpu] & covers) != 0) continue;
        covered[gpu] |= covers;
        if (layouts != nullptr) (*layouts)[gpu].push_back({size, start});
        --left;
      }
    }
    if (left > 0) return false;
  }
  return true;
}

int64_t Geometry::FewestGpus(const Counts& counts) const {
  int64_t memory = 0;
  int64_t compute = 0;
  int64_t enough = 0;
  for (SizeId size = 0; size < sizes_.size(); ++size) {
    memory += counts[size] * sizes_[size].memory;
    compute += counts[size] * sizes_[size].compute;
    enough += DivideRoundingUp(counts[size], sizes_[size].PerGpu());
  }
  int64_t least = DivideRoundingUp(std::max(memory, compute), kGpuVolume);
  std::vector<unsigned> covered;
  while (least < enough && !is_uniform_) {
    const int64_t middle = std::midpoint(least, enough);
    covered.assign(static_cast<size_t>(middle), 0);
    if (Pack(counts, covered, nullptr)) {
      enough = middle;
    } else {
      least = middle + 1;
    }
  }
  return least;
}

std::optional<int64_t> Geometry::GpusTaken(const Counts& counts, int64_t gpus) const {
  const int64_t cut = FewestGpus(counts);
  if (cut + counts[kWhole] > gpus) return std::nullopt;
  if (!is_uniform_ || cut == 0) return cut + counts[kWhole];
  const auto sizes = std::ranges::count_if(counts, [](int64_t count) { return count > 0; });
  return sizes == 1 ? std::optional(gpus) : std::nullopt;
}

void Geometry::AddSpares(SizeId size, unsigned& covered, Layout& layout) const {
  for (const int start : sizes_[size].starts) {
    if ((covered & Covers({size, start})) != 0) continue;
    covered |= Covers({size, start});
    layout.push_back({size, start});
  }
}

std::vector<Layout> Geometry::Cut(const Counts& counts, int64_t gpus, const Counts& wanted) const {
  const int64_t fewest = FewestGpus(counts);
  std::vector<Layout> layouts(static_cast<size_t>(is_uniform_ && fewest > 0 ? gpus : fewest));
  std::vector<unsigned> covered(layouts.size());
  Pack(counts, covered, &layouts);
  for (size_t gpu = 0; gpu < layouts.size(); ++gpu) {
    for (SizeId size = sizes_.size(); size-- > 0;) {
      const bool is_wanted = is_uniform_ ? counts[size] > 0 : wanted[size] > 0 || size == 0;
      if (is_wanted) AddSpares(size, covered[gpu], layouts[gpu]);
    }
    std::ranges::sort(layouts[gpu], {}, &Instance::start);
  }
  std::ranges::sort(layouts, std::greater());
  return layouts;
}

}  // namespace gpuplan::mig
