#pragma once

#include <array>
#include <span>
#include <string_view>

// What frames and processes mean. rules.cc has every name that the CPU analysis knows.
namespace gpuplan::cpu {

enum class Pattern { kLock, kAllocation, kSerialization, kSyscall, kHotLoop, kGpuWait, kMixed };
constexpr auto NamesOf(Pattern) {
  return std::array{"lock", "allocation", "serialization", "syscall", "hot-loop", "gpu-wait", "mixed"};
}

// What a stack's time went to. Each has a fix of its own, and belongs to one pattern.
enum class Cause : unsigned char {
  kCompute,
  kCompression,
  kCrypto,
  kSorting,
  kMutex,
  kHandoff,
  kGil,
  kScheduler,
  kAllocator,
  kCollector,
  kJson,
  kRegex,
  kText,
  kEncoding,
  kTokenizing,
  kLoading,
  kSyscall,
  kFile,
  kNetwork,
  kGpuLaunch,
  kGpuSync,
  kGpuPeers,
  kIdle,
  kProfiler,
};
constexpr auto NamesOf(Cause) {
  return std::array{"compute", "compression", "crypto",     "sorting",   "mutex",   "handoff",
                    "gil",     "scheduler",   "allocator",  "collector", "json",    "regex",
                    "text",    "encoding",    "tokenizing", "loading",   "syscall", "file",
                    "network", "gpu-launch",  "gpu-sync",   "gpu-peers", "idle",    "profiler"};
}
Pattern PatternOf(Cause cause);

enum class Runtime : unsigned char { kNative, kGo, kJvm, kPython, kNode, kDotnet, kRust };
constexpr auto NamesOf(Runtime) {
  return std::array{"native", "go", "jvm", "python", "node", "dotnet", "rust"};
}

constexpr bool IsCompiled(Runtime runtime) {
  return runtime == Runtime::kNative || runtime == Runtime::kRust;
}

// Whether a thread that is seen here is blocked, in a profile that can hold blocked threads.
enum class Blocks : unsigned char { kNo, kYes, kAsLeaf };

// Globs separated by "|", against the spelling of spelling.h. A place is a source file or a binary, and "-"
// stands for a frame that names neither. Empty matches all.
struct Match {
  std::string_view names;
  std::string_view places;
};

struct FrameRule {
  Cause cause;
  Match match;
  Blocks blocks = Blocks::kNo;
};

struct RuntimeRule {
  Runtime runtime;
  Match match;
};

// In both, the first that matches decides.
std::span<const FrameRule> FrameRules();
std::span<const RuntimeRule> RuntimeRules();
// Code that is not the user's. So is all that a FrameRule matches.
std::span<const Match> LibraryCode();
std::span<const Match> KernelCode();
// Of the rest, what is surely the user's, and not merely unknown to us.
std::span<const Match> SurelyOwnCode();

// Globs for workloads, containers and processes.
struct WorkloadRules {
  std::string_view third_party;
  std::string_view third_party_namespaces;
  std::string_view profilers;
  std::string_view profiler_processes;  // Too common as names of files to go by those.
  std::string_view idle_tasks;
};
const WorkloadRules& KnownWorkloads();

// The calls and options that usually carry out a fix. May be empty.
std::string_view ToolsFor(Cause cause, Runtime runtime);

}  // namespace gpuplan::cpu
