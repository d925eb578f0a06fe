#include "fleet/join.h"
#include "fleet/node_match.h"
#include "formats/dump.h"
#include "formats/json/reader.h"
#include "formats/objects/alert_rules.h"
#include "formats/objects/dce.h"
#include "formats/snapshot/setup.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "model/snapshot_objects.h"

namespace gpuplan::fuzz {
namespace {

// What only servers send.
void TryReplies(std::string_view input) {
  const Result<JsonDocument> document = ParseJsonDocument(input);
  if (!Succeeded(document)) return;
  const JsonView root = document->Root();
  Succeeded(DecodeDceNode(root));
  Succeeded(DecodeDceWorkload("Deployment", root));
  Succeeded(DecodeDceQuota("ml", root));
  DecodeDceGpuStats(root);
  DecodeDceGpus(root);
  DecodeAlertRules(root["groups"]);
  Objects objects;
  DecodeServerVersion(root, objects);
}

}  // namespace

void FuzzObjects(std::string_view input) {
  TryReplies(input);
  StringSource source(input);
  Notes notes;
  auto dump = ReadDump(source, {"input", "machine"},
                       input.size() % 4 == 0 ? Detail::kHoldings : Detail::kScheduling, notes);
  if (!dump) {
    RequireCause(dump.error().error);
    return;
  }
  // Labels and annotations that describe GPUs are parsed in the join.
  ClusterInputs inputs{.objects = std::move(dump->objects)};
  inputs.objects.Normalize();
  JoinCluster(inputs, Settings(), inputs.objects.newest, notes);
  aicr::SnapshotOfObjects("input", inputs.objects);
  for (const Pod& pod : inputs.objects.pods) {
    for (const Node& node : inputs.objects.nodes) SelectsNode(pod.constraints, node);
  }
}

}  // namespace gpuplan::fuzz
