#include "demo/kube_state.h"

#include <functional>

#include <fmt/core.h>

#include "base/collections.h"
#include "base/text.h"
#include "demo/manifests.h"
#include "demo/telemetry.h"

namespace gpuplan::demo {
namespace {

using namespace std::chrono_literals;

constexpr Time kCordonedSince = kNow - 8h;
constexpr double kGiB = 1 << 30;

class ObjectScraper {
 public:
  ObjectScraper(const SampleCluster& cluster, std::string_view metric, Time from, Time to)
      : cluster_(cluster), metric_(metric), times_(ScrapeTimes(from, to)) {}

  std::vector<RawSeries> Scrape() && {
    for (const SampleNode& node : cluster_.nodes) AddNode(node);
    for (const SamplePod& pod : cluster_.pods) AddPod(pod);
    for (const Service& service : cluster_.plan.services) AddService(service);
    return std::move(all_);
  }

 private:
  void Add(std::string_view metric, Labels labels, const std::function<double(Time)>& value) {
    if (metric != metric_) return;
    RawSeries& series = all_.emplace_back(RawSeries{std::string(metric), std::move(labels)});
    for (const Time time : times_) series.points.push_back({time, value(time)});
  }
  void Add(std::string_view metric, Labels labels, double value = 1) {
    Add(metric, std::move(labels), [&](Time /*time*/) { return value; });
  }

  void AddNode(const SampleNode& node) {
    const NodeGroup& group = *node.group;
    const auto labels = [&](std::string_view resource) {
      return Labels{{"node", node.name}, {"resource", MetricLabelName(resource)}};
    };
    for (const auto& [resource, units] : UnitsOf(group)) {
      Add("kube_node_status_capacity", labels(resource), units);
      Add("kube_node_status_allocatable", labels(resource),
          [&, all = units](Time time) { return all - (node.has_lost_gpu && time >= kLostSince ? 1 : 0); });
    }
    Add("kube_node_status_allocatable", labels("cpu"), group.gpus * kCoresPerGpu);
    Add("kube_node_status_allocatable", labels("memory"), group.gpus * kGiBPerGpu * kGiB);
    Add("kube_node_status_condition", {{"node", node.name}, {"condition", "Ready"}, {"status", "true"}});
    Add("kube_node_spec_unschedulable", {{"node", node.name}},
        [&](Time time) { return node.cordoned && time >= kCordonedSince ? 1 : 0; });
    Add("kube_node_labels",
        {{"node", node.name}, {"label_nvidia_com_gpu_count", std::to_string(group.gpus)}});
  }

  // A series for each of the names that the pod had.
  void AddWhileThere(std::string_view metric, const SamplePod& pod, const Labels& more, double value = 1) {
    if (metric != metric_) return;
    std::string last;
    for (const Time time : times_) {
      const std::string name = PodAt(pod, time);
      if (!name.empty() && name != last) {
        Labels& labels = all_.emplace_back(RawSeries{std::string(metric), more}).labels;
        labels.Add("namespace", pod.service->ns);
        labels.Add("pod", name);
      }
      if (!name.empty()) all_.back().points.push_back({time, value});
      last = name;
    }
  }

  void AddPod(const SamplePod& pod) {
    const Service& service = *pod.service;
    if (pod.node == nullptr || service.units == 0) return;
    const auto request = [&](std::string_view resource, double amount) {
      AddWhileThere(
          "kube_pod_container_resource_requests", pod,
          {{"container", "main"}, {"node", pod.node->name}, {"resource", MetricLabelName(resource)}}, amount);
    };
    request(ResourceOf(service), service.units);
    request("cpu", service.cores);
    request("memory", service.memory_gib * kGiB);
    const std::string controller = ControllerName(service);
    AddWhileThere("kube_pod_owner", pod,
                  {{"owner_kind", OwnerKinds(service.behaviour).second.name}, {"owner_name", controller}});
  }

  void AddService(const Service& service) {
    const auto [top, controller] = OwnerKinds(service.behaviour);
    const std::string name = ControllerName(service);
    if (service.behaviour == Behaviour::kNotebook) return;
    const bool is_job = controller.name == "Job";
    Add(is_job ? "kube_job_owner" : "kube_replicaset_owner", {{"namespace", service.ns},
                                                              {is_job ? "job_name" : "replicaset", name},
                                                              {"owner_kind", top.name},
                                                              {"owner_name", service.name}});
  }

  const SampleCluster& cluster_;
  std::string_view metric_;
  std::vector<Time> times_;
  std::vector<RawSeries> all_;
};

}  // namespace

std::vector<RawSeries> ScrapeObjects(const SampleCluster& cluster, std::string_view metric, Time from,
                                     Time to) {
  return ObjectScraper(cluster, metric, from, to).Scrape();
}

}  // namespace gpuplan::demo
