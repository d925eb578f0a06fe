// Prints a generated cluster as `kubectl get -o json` would. Usage: gpuplan_make_fleet NODES PODS

#include <cstdio>

#include <fmt/core.h>

#include "base/text.h"
#include "demo/manifests.h"

int main(int argc, char** argv) {
  const int64_t nodes = argc == 3 ? gpuplan::ParseInteger(argv[1]).value_or(0) : 0;
  const int64_t pods = argc == 3 ? gpuplan::ParseInteger(argv[2]).value_or(0) : 0;
  if (nodes <= 0 || pods <= 0) {
    fmt::print(stderr, "usage: gpuplan_make_fleet NODES PODS\n");
    return 2;
  }
  const gpuplan::demo::SampleCluster cluster(
      gpuplan::demo::ClusterOfSize(static_cast<int>(nodes), static_cast<int>(pods)));
  fmt::print("{{\n    \"apiVersion\": \"v1\",\n    \"items\": [");
  const char* separator = "";
  gpuplan::demo::ForEachObject(cluster, [&](const gpuplan::Json& object) {
    fmt::print("{}\n        {}", std::exchange(separator, ","), gpuplan::ToJsonText(object, 4, 2));
  });
  fmt::print(
      "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {{\n        \"resourceVersion\": \"\"\n    "
      "}}\n}}\n");
  return 0;
}
