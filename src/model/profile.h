#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/cpu_use.h"
#include "model/enum_names.h"

// Sampled call stacks, whichever profiler took them.
namespace gpuplan::cpu {

using FunctionId = uint32_t;
using FrameId = uint32_t;

constexpr std::string_view kUnknownName = "[unknown]";
// Modules of our own, for what a format says about a frame without naming a binary.
constexpr std::string_view kKernelModule = "[kernel.kallsyms]";
constexpr std::string_view kBuiltinModule = "[builtin]";

struct Function {
  std::string name;    // As the profile spells it.
  std::string file;    // Of its source.
  std::string module;  // The binary or library.
  int first_line = 0;  // Set only where it tells two functions of one name apart.
};

struct Frame {
  FunctionId function = 0;
  int line = 0;  // From 1. 0 is unknown.
};

// The functions and frames of any number of profiles, each once, so that profiles can be added and compared.
class Symbols {
 public:
  FunctionId Add(std::string_view name, std::string_view file = "", std::string_view module = "",
                 int first_line = 0);
  FrameId At(FunctionId function, int64_t line = 0);

  [[nodiscard]] const std::vector<Function>& Functions() const { return functions_; }
  [[nodiscard]] const std::vector<Frame>& Frames() const { return frames_; }

 private:
  std::vector<Function> functions_;
  std::vector<Frame> frames_;
  std::unordered_map<std::string, FunctionId> function_ids_;
  std::unordered_map<uint64_t, FrameId> frame_ids_;
  std::string key_;
};

// What a profile's values measure. Only the first is ever priced.
enum class Quantity { kCpu, kWall, kLock, kAllocation, kOther };
constexpr auto NamesOf(Quantity) { return std::array{"cpu", "wall", "lock", "allocation", "other"}; }

struct Stack {
  uint32_t start = 0;  // In Profile::frames.
  uint32_t depth = 0;
  uint32_t origin = 0;  // In Profile::origins.
  double value = 0;
};

struct Profile {
  std::string name;       // Of the file or server, for messages.
  std::string workload;   // Whose samples are those that name no origin.
  bool is_named = false;  // The user named the workload, so that origins do not divide it.
  std::string_view format;
  std::string sample_type;
  Quantity quantity = Quantity::kCpu;
  bool is_on_cpu = true;  // Otherwise the profiler may have sampled threads that were blocked.

  std::optional<double> samples;
  std::optional<double> seconds_per_value;
  double timeless_value = 0;  // The part of the values that the file itself calls no CPU time.
  std::optional<double> window_seconds;
  std::optional<double> start_seconds;  // Since 1970.

  std::vector<CpuOrigin> origins = {{}};
  std::vector<Stack> stacks;
  std::vector<FrameId> frames;

  // From the root to the leaf.
  [[nodiscard]] std::span<const FrameId> FramesOf(const Stack& stack) const {
    return std::span(frames).subspan(stack.start, stack.depth);
  }
  [[nodiscard]] double Total() const;
  // Empty unless it measures CPU at a known rate.
  [[nodiscard]] std::optional<double> CpuSecondsOf(double value) const;
};

std::string_view BaseName(std::string_view path);

}  // namespace gpuplan::cpu
