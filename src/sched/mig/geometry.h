#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The ways in which one GPU model can be divided.
namespace gpuplan::mig {

// MIG under either strategy of the device plugin, or replicas. All but kMixed divide a node's GPUs alike.
enum class Sharing { kMixed, kSingle, kTimeSlicing };
constexpr auto NamesOf(Sharing) { return std::array{"mixed", "single", "time-slicing"}; }

// Sizes are numbered from the smallest. Each fits wherever a later one does.
using SizeId = size_t;
constexpr SizeId kWhole = 5;
using Counts = std::array<int64_t, kWhole + 1>;

// Of a GPU, in parts that every size has a whole number of.
constexpr int64_t kGpuVolume = 168;

struct Size {
  std::string name;  // A MIG profile, or "1/4" for a replica.
  int length = 1;    // In memory slices.
  std::vector<int> starts;
  int64_t memory = 0;  // Of kGpuVolume.
  int64_t compute = 0;

  [[nodiscard]] int64_t PerGpu() const { return std::ssize(starts); }
};

struct Instance {
  SizeId size = 0;
  int start = 0;

  auto operator<=>(const Instance&) const = default;
};
using Layout = std::vector<Instance>;  // Empty for a whole GPU.

class Geometry {
 public:
  Geometry(std::string_view model, Sharing sharing);

  [[nodiscard]] const std::vector<Size>& Sizes() const { return sizes_; }
  [[nodiscard]] std::optional<SizeId> Find(std::string_view name) const;
  [[nodiscard]] bool IsUniform() const { return is_uniform_; }
  // The memory slices that it covers, a bit for each.
  [[nodiscard]] unsigned Covers(Instance instance) const;
  // Every legal instance, in the order that wastes least when one GPU is filled after another.
  [[nodiscard]] const std::vector<Instance>& FillOrder() const { return fill_order_; }

  // For the slices, on GPUs that may each be cut in their own way.
  [[nodiscard]] int64_t FewestGpus(const Counts& counts) const;
  // What a node of this many GPUs needs for its slices and its whole GPUs. Empty if it has too few.
  [[nodiscard]] std::optional<int64_t> GpusTaken(const Counts& counts, int64_t gpus) const;
  // The layout of each GPU that is cut, if GpusTaken allows it. What is left over becomes spare slices, of
  // the sizes in `wanted` if they fit.
  [[nodiscard]] std::vector<Layout> Cut(const Counts& counts, int64_t gpus, const Counts& wanted) const;

 private:
  bool Pack(const Counts& counts, std::vector<unsigned>& covered, std::vector<Layout>* layouts) const;
  void AddSpares(SizeId size, unsigned& covered, Layout& layout) const;

  bool is_uniform_;
  std::vector<Size> sizes_;
  std::vector<Instance> fill_order_;
};

}  // namespace gpuplan::mig
