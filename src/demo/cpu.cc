#include "demo/cpu.h"

#include <fmt/core.h>

namespace gpuplan::demo {
namespace {

// The router spends its time on JSON, and the reranker tokenizes on too few cores.
double CoresOf(const Service& service) {
  if (service.name == "router") return 6.5;
  if (service.name == "reranker") return 7.8;
  if (service.behaviour == Behaviour::kNotebook) return 0.02;
  return service.behaviour == Behaviour::kTraining ? 4.5 : 0.1 + 1.2 * service.utilization * service.units;
}

std::string Under(std::string_view callers, std::initializer_list<const char*> stacks) {
  std::string text;
  for (const char* stack : stacks) text += fmt::format("{};{}\n", callers, stack);
  return text;
}

std::string RouterProfile() {
  constexpr std::string_view kRoute =
      "net/http.(*conn).serve;net/http.serverHandler.ServeHTTP;main.(*Router).Route";
  return Under(fmt::format("{};main.modelOf;encoding/json.Unmarshal", kRoute),
               {"encoding/json.checkValid 2900", "encoding/json.(*decodeState).object 2100",
                "encoding/json.(*decodeState).object;encoding/json.unquoteBytes 2600",
                "encoding/json.(*decodeState).object;runtime.mallocgc 1300"}) +
         Under(kRoute,
               {"main.(*Ring).Pick 900", "main.(*Ring).Pick;sync.(*Mutex).Lock;sync.(*Mutex).lockSlow 1500",
                "main.relayTokens;net.(*conn).Write;internal/poll.(*FD).Write;syscall.Syscall 4600",
                "main.relayTokens;bufio.(*Reader).ReadSlice 500", "main.authorize;crypto/sha256.block 600"}) +
         "net/http.(*conn).serve;net/http.readRequest 700\n"
         "runtime.gcBgMarkWorker;runtime.gcDrain;runtime.scanobject 1700\n"
         "runtime.mcall;runtime.schedule;runtime.findRunnable 600\n";
}

std::string RerankerProfile() {
  return Under(
      "run (threading.py:1012);rerank (server.py:58)",
      {"encode_pairs (batch.py:21);tokenize (transformers/tokenization_utils.py:650) 6100",
       "encode_pairs (batch.py:21);pad (transformers/tokenization_utils_base.py:3290) 900",
       "score (model.py:44);forward (torch/nn/modules/linear.py:125);cudaLaunchKernel (libcudart.so) 1400",
       "score (model.py:47);cudaStreamSynchronize (libcudart.so) 1000",
       "parse_request (server.py:31);loads (json/__init__.py:346) 600"});
}

std::string ModelProfile() {
  return Under("main (worker.py:90);step (worker.py:52)",
               {"forward (torch/nn/modules/linear.py:125);cudaLaunchKernel (libcudart.so) 2200",
                "read_results (worker.py:31);cudaStreamSynchronize (libcudart.so) 6600",
                "next_batch (worker.py:18) 1200"});
}

}  // namespace

std::vector<CpuUse> CpuUses(const SampleCluster& cluster) {
  std::vector<CpuUse> uses;
  for (const SamplePod& pod : cluster.pods) {
    if (pod.node == nullptr) continue;
    const Service& service = *pod.service;
    CpuUse& use = uses.emplace_back(CpuUse{
        {.ns = service.ns, .pod = pod.name, .container = "main", .node = pod.node->name}, CoresOf(service)});
    use.request_cores = service.cores;
    if (service.name != "reranker") continue;
    use.limit_cores = service.cores;
    use.periods = 10;
    use.throttled_periods = 6.2;
    use.pressure = 0.34;
  }
  for (const SampleNode& node : cluster.nodes) {
    for (const auto& [name, cores] : {std::pair("kube-proxy", 0.8), {"parca-agent", 0.15}}) {
      const std::string pod = fmt::format("{}-{}", name, &node - cluster.nodes.data());
      uses.push_back({{.ns = "kube-system", .pod = pod, .container = name, .node = node.name}, cores});
    }
  }
  return uses;
}

std::string CpuProfile(std::string_view workload) {
  if (workload == "router") return RouterProfile();
  if (workload == "kube-proxy" || workload == "parca-agent") {
    return "main.main;main.sync;syscall.Syscall 1000\n";
  }
  return workload == "reranker" ? RerankerProfile() : ModelProfile();
}

}  // namespace gpuplan::demo
