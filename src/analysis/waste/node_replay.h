#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/waste/node_shape.h"

namespace gpuplan {

// Goes through one node's period a step at a time.
class NodeReplay {
 public:
  struct Setting {
    const Period& period;
    const PastObjects& objects;
    double usual_samples = 1;
    double idle_below = 0;
    bool exporter_names_pods = false;
    bool pods_recorded = false;  // So a node without requests had no holder.
  };

  // `gpus_before` were seen on it just before this period.
  NodeReplay(std::string_view name, const PastNode& past, const PresentNode* present, int64_t gpus_before,
             const Setting& setting);

  // The share of the step for which the node was there.
  [[nodiscard]] double Existence(size_t step) const { return existence_[step]; }
  [[nodiscard]] bool IsListed(size_t step) const { return listed_[step] > 0; }
  [[nodiscard]] int64_t GpusSeen() const { return gpus_seen_; }

  // What it points to lasts until the next call.
  NodeStep At(size_t step);
  [[nodiscard]] const NodeShape& Shape() const { return shape_; }

 private:
  void UpdateShape(Time end, bool listed);
  [[nodiscard]] double PresenceOf(const PastPod& pod, const Step& request, size_t step) const;
  void AddRecordedClaims(size_t step, NodeStep& state);
  void AddPresentClaims(size_t step, NodeStep& state);
  void AddSlots(size_t step, NodeStep& state) const;
  [[nodiscard]] bool IsUsedUp(Time end) const;

  std::string_view name_;
  const PastNode& past_;
  const PresentNode* present_;
  const Setting& setting_;
  const Range& range_;
  std::vector<PodName> present_pods_;
  std::vector<double> samples_;  // Of the node's own series.
  std::vector<double> listed_;
  std::vector<double> existence_;
  int64_t gpus_seen_ = 0;
  std::optional<Node> offered_;
  NodeShape shape_;
};

}  // namespace gpuplan
