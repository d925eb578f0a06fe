#include "model/profile.h"

#include <limits>

namespace gpuplan::cpu {

FunctionId Symbols::Add(std::string_view name, std::string_view file, std::string_view module,
                        int first_line) {
  if (name.empty()) name = kUnknownName;
  key_.assign(name).append(1, '\0').append(file).append(1, '\0').append(module);
  if (first_line != 0) key_.append(1, '\0').append(std::to_string(first_line));
  const auto [found, is_new] = function_ids_.try_emplace(key_, static_cast<FunctionId>(functions_.size()));
  if (is_new) functions_.push_back({std::string(name), std::string(file), std::string(module), first_line});
  return found->second;
}

FrameId Symbols::At(FunctionId function, int64_t line) {
  if (line < 0 || line > std::numeric_limits<int>::max()) line = 0;
  const uint64_t key = uint64_t{function} << 32 | static_cast<uint64_t>(line);
  const auto [found, is_new] = frame_ids_.try_emplace(key, static_cast<FrameId>(frames_.size()));
  if (is_new) frames_.push_back({function, static_cast<int>(line)});
  return found->second;
}

double Profile::Total() const {
  double total = 0;
  for (const Stack& stack : stacks) total += stack.value;
  return total;
}

std::optional<double> Profile::CpuSecondsOf(double value) const {
  if (quantity != Quantity::kCpu || !seconds_per_value) return std::nullopt;
  return value * *seconds_per_value;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

}  // namespace gpuplan::cpu
