#pragma once

#include <cstddef>
#include <cstdint>

// Bounds on input, well above real use. docs/sources.md states them.
namespace gpuplan::limits {

constexpr size_t kMiB = size_t{1} << 20;

constexpr uint64_t kInputBytes = uint64_t{64} << 30;
constexpr size_t kObjectBytes = 64 * kMiB;  // One object or series. etcd stores at most 1.5 MiB.
constexpr size_t kLineBytes = kMiB;
constexpr size_t kReplyBytes = 1024 * kMiB;
constexpr size_t kNesting = 200;
constexpr size_t kAliasBytes = 256 * kMiB;  // What the aliases of one YAML input may expand to in memory.
constexpr size_t kTitleLines = 10;

// Past this much output, input that expands more than the ratio is refused.
constexpr uint64_t kExpansionGraceBytes = 256 * kMiB;
constexpr uint64_t kExpansionRatio = 900;

constexpr int64_t kPodsPerSet = 100'000;
constexpr size_t kTwinNodes = 20'000;  // With those that a simulation adds.
constexpr int64_t kSubmittedPods = 20'000;
constexpr size_t kScenarioSteps = 2'000;
constexpr size_t kScenarioStandings = 500'000;  // Each step lists every workload.
constexpr size_t kTraceBytes = 1024 * kMiB;
constexpr size_t kTraceCells = 50'000'000;
constexpr int kTraceJobs = 5'000'000;          // With those that growth or a fill adds.
constexpr size_t kProfileBytes = 1024 * kMiB;  // Of a protobuf, which is held whole.
constexpr size_t kStackDepth = 4096;
constexpr size_t kStackFrames = 200'000'000;  // In all the distinct stacks of a profile.
constexpr size_t kDistinctFrames = 4'000'000;
constexpr int kGpusPerNode = 1024;
constexpr int64_t kReplicasPerDevice = 10'000;
constexpr int64_t kResourceAmount = int64_t{1} << 53;  // So that sums cannot overflow.

}  // namespace gpuplan::limits
