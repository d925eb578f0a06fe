#pragma once

#include <string>
#include <vector>

#include "analysis/queues/standing.h"
#include "commands/command.h"

// What simulate, explain and quota have in common.
namespace gpuplan {

// The twin's objects, the cluster's statements, and activity over the window.
Needs NeedsOfQueues(Duration window);

// Of several clusters, the one with Kueue is meant, if there is just one.
Result<const ClusterView*> ClusterToSimulate(const Fleet& fleet, std::vector<Note>& notes);

Status CheckSubmittedPods(const Manifests& manifests);

// Makes a note of each, and returns the confidence that they and the unread objects leave.
Confidence NoteCaveats(const std::vector<Caveat>& caveats, const Fleet& fleet, Notes& notes);

// CPU is in cores, and memory in bytes.
Json AmountJson(std::string_view resource, int64_t amount);
Json SecondsJson(std::optional<Duration> duration);
Json CountsJson(const NameMap<int64_t>& counts);
Json ReasonsJson(const Reasons& reasons);

Json::Object StandingFields(const std::string& cluster, const JobName& name, const Standing& standing);
constexpr std::string_view kStandingOutline = R"(
    cluster namespace workload state summary: string, starts: boolean?, blocker queue: string?,
    pods placedPods gpus slices: integer, waitSeconds: number?)";

// For a column of GPUs, and for a sentence.
std::string SizeText(GpuCount size);
std::string SizeWords(GpuCount size);
std::string CountsText(const NameMap<int64_t>& counts);

// In a terminal a long table is cut, and says so.
Section ShortSection(const char* title, Table table, const View& view, size_t most_rows = 12);

}  // namespace gpuplan
