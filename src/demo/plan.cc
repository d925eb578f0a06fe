#include "demo/plan.h"

#include <algorithm>

#include <fmt/core.h>

namespace gpuplan::demo {
namespace {

NodeGroup H100Nodes(int nodes) { return {"h100", "NVIDIA H100 80GB HBM3", 81559, 700, nodes, 8}; }

Service Serving(const char* ns, const char* name, const char* group, int pods, int units, double utilization,
                int max_replicas = 0) {
  return {.ns = ns,
          .name = name,
          .group = group,
          .pods = pods,
          .units = units,
          .utilization = utilization,
          .memory = 0.88,
          .max_replicas = max_replicas};
}

Service With(Service service, Behaviour behaviour, double memory) {
  service.behaviour = behaviour;
  service.memory = memory;
  return service;
}

Service OnSlices(Service service, const char* profile) {
  service.profile = profile;
  // A node has several such pods for each GPU.
  service.cores = 4;
  service.memory_gib = 32;
  return service;
}

Service On(Server server, Service service) {
  service.server = std::move(server);
  return service;
}

Server Llama(double used) { return {"meta-llama/Llama-3.3-70B-Instruct", true, 24, used}; }
Server Coder(double used) { return {"Qwen/Qwen2.5-Coder-32B", true, 60, used, 0.5}; }

Service UnderQuota(Service service, int quota) {
  service.quota = quota;
  return service;
}

// It takes most of a node's CPU, whatever its share of the GPUs.
Service Notebook(const char* ns, const char* name, int units, double utilization, double memory) {
  Service service = With(Serving(ns, name, "a100", 1, units, utilization), Behaviour::kNotebook, memory);
  service.cores = 62;
  service.contact = fmt::format("#{}-gpus", ns);
  return service;
}

Service UsingOneGpu(Service service) {
  service.unused_units = service.units - 1;
  return service;
}

ClusterPlan UsEast() {
  NodeGroup mig{"a100-mig", "NVIDIA A100-SXM4-80GB", 81920, 400, 1, 4};
  mig.slices = {"3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"};
  return {"prod-us-east",
          1,
          1840,
          {H100Nodes(6),
           mig,
           {"a100", "NVIDIA A100-SXM4-80GB", 81920, 400, 2, 4},
           {"l40s", "NVIDIA L40S", 46068, 350, 4, 4}},
          {On(Llama(0.66), UnderQuota(Serving("chat", "llama-70b", "h100", 8, 4, 0.80, 12), 40)),
           On(Coder(0.47), Serving("code", "completion", "h100", 4, 2, 0.66, 8)),
           On({"sdxl-turbo", false, 4, 0.62}, Serving("media", "image-gen", "l40s", 9, 1, 0.62, 16)),
           With(Serving("search", "reranker", "a100", 3, 1, 0.16), Behaviour::kServing, 0.17),
           OnSlices(Serving("search", "embeddings", "a100-mig", 6, 1, 0.55, 10), "1g.10gb"),
           OnSlices(Serving("speech", "transcribe", "a100-mig", 2, 1, 0.51), "2g.20gb"),
           OnSlices(Serving("safety", "moderation", "a100-mig", 2, 1, 0.34), "3g.40gb"),
           Serving("gateway", "router", "", 6, 0, 0)}};
}

ClusterPlan EuWest() {
  NodeGroup shared{"t4", "Tesla T4", 15360, 70, 2, 2};
  shared.replicas = 4;
  return {"prod-eu-west",
          2,
          610,
          {H100Nodes(4), shared},
          {On(Llama(0.45), Serving("chat", "llama-70b", "h100", 3, 4, 0.58, 8)),
           On(Coder(0.33), Serving("code", "completion", "h100", 1, 2, 0.47, 4)),
           Serving("docs", "translate", "h100", 1, 1, 0, 3),
           With(Serving("docs", "ocr", "t4", 9, 1, 0.14), Behaviour::kServing, 0.17),
           Serving("gateway", "router", "", 4, 0, 0)}};
}

ClusterPlan Research() {
  NodeGroup nodes{"a100", "NVIDIA A100-SXM4-80GB", 81920, 400, 6, 8};
  nodes.last_is_cordoned = true;
  nodes.last_gpu_is_lost = true;
  return {"research",
          3,
          0,
          {nodes},
          {UnderQuota(With(Serving("vision", "pretrain-vit", "a100", 2, 8, 0.94), Behaviour::kTraining, 0.92),
                      24),
           With(Serving("nlp", "finetune-summaries", "a100", 1, 8, 0.83), Behaviour::kTraining, 0.74),
           Notebook("nlp", "ablations", 4, 0.45, 0.31), Notebook("vision", "scratch", 2, 0.30, 0.12),
           UsingOneGpu(With(Serving("vision", "eval-api", "a100", 1, 4, 0.18), Behaviour::kServing, 0.15))},
          {{"vision", 8}, {"nlp", 16}},
          {Serving("nlp", "pretrain-encoder", "a100", 2, 8, 0)}};
}

}  // namespace

std::vector<ClusterPlan> SampleFleet() { return {UsEast(), EuWest(), Research()}; }

ClusterPlan ClusterOfSize(int nodes, int pods) {
  constexpr int kPodsPerService = 50;
  constexpr int kNamespaces = 200;
  ClusterPlan plan{"large", 4, 0, {H100Nodes(nodes)}};
  // A fifth of the pods hold a GPU, as far as there are any.
  const int gpu_pods = std::min(pods / 5, nodes * 8);
  for (int made = 0; made < pods; made += kPodsPerService) {
    const int number = made / kPodsPerService;
    Service service = Serving("", "", made < gpu_pods ? "h100" : "", std::min(kPodsPerService, pods - made),
                              made < gpu_pods ? 1 : 0, 0.6);
    service.ns = fmt::format("team-{}", number % kNamespaces);
    service.name = fmt::format("service-{}", number);
    plan.services.push_back(std::move(service));
  }
  return plan;
}

}  // namespace gpuplan::demo
