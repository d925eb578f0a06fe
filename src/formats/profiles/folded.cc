// Folded or collapsed stacks: "root;caller;leaf 12".

#include <unordered_map>

#include "base/limits.h"
#include "formats/profiles/readers.h"
#include "formats/text/text_source.h"

namespace gpuplan::cpu {
namespace {

constexpr double kLargestCount = 1e6;  // One stack with more than this holds periods, not samples.

std::optional<double> CountIn(std::string_view line) {
  const size_t space = line.find_last_of(" \t");
  return space == std::string_view::npos ? std::nullopt : ParseNumber(line.substr(space + 1));
}

std::string_view WithoutLineEnd(std::string_view line) {
  while (!line.empty() && IsSpace(line.back())) line.remove_suffix(1);
  return line;
}

// Up to the next semicolon that is not inside a name, as it is in Rust's [u8; 2] and Java's Lpkg/Class;::run.
std::string_view TakeFrameText(std::string_view& stack) {
  size_t end = stack.find(';');
  while (end != std::string_view::npos) {
    const std::string_view after = stack.substr(end + 1);
    const bool is_length = after.size() > 1 && after[0] == ' ' && Contains(after.substr(0, 24), "]");
    if (!is_length && !after.starts_with("::")) break;
    end = stack.find(';', end + 1);
  }
  const std::string_view frame = stack.substr(0, end);
  stack.remove_prefix(std::min(frame.size() + 1, stack.size()));
  return frame;
}

FrameId FoldedFrame(std::string_view text, Symbols& symbols) {
  std::string_view module;
  if (text.size() > 4 && text.ends_with(']') && text.substr(text.size() - 4, 2) == "_[") {
    if (text.ends_with("k]")) module = kKernelModule;
    text.remove_suffix(4);
  }
  // py-spy: "name (file.py:12)", or "name (libc.so.6)".
  const size_t open = text.rfind(" (");
  if (open == std::string_view::npos || !text.ends_with(')')) {
    return symbols.At(symbols.Add(text, "", module));
  }
  const std::string_view place = text.substr(open + 2, text.size() - open - 3);
  const size_t colon = place.rfind(':');
  const std::optional<int64_t> line =
      colon == std::string_view::npos ? std::nullopt : ParseInteger(place.substr(colon + 1));
  const std::string_view file = line ? place.substr(0, colon) : place;
  const std::string name = fmt::format("{} ({})", text.substr(0, open), file);
  if (!line && !file.ends_with(".py")) return symbols.At(symbols.Add(name, "", file));
  return symbols.At(symbols.Add(name, file), line.value_or(0));
}

// Only a recording of a whole machine has the idle task, and there each root is a process.
void SplitByProcess(ProfileBuilder& builder) {
  Profile& profile = builder.Draft();
  const Symbols& symbols = builder.Names();
  const auto root_of = [&](const Stack& stack) -> std::string_view {
    if (stack.depth == 0) return "";
    return symbols.Functions()[symbols.Frames()[profile.frames[stack.start]].function].name;
  };
  if (std::ranges::none_of(profile.stacks, [&](const Stack& stack) { return root_of(stack) == "swapper"; })) {
    return;
  }
  for (Stack& stack : profile.stacks) {
    stack.origin = builder.OriginId({.process = std::string(root_of(stack))});
    if (stack.depth < 2) continue;
    ++stack.start;
    --stack.depth;
  }
}

}  // namespace

bool IsThreadLabel(std::string_view name) {
  return name.starts_with("thread (") || (name.starts_with("process ") && Contains(name, ":\"")) ||
         (name.starts_with('[') && Contains(name, "tid="));
}

bool IsFoldedLine(std::string_view line) { return !line.starts_with('#') && CountIn(WithoutLineEnd(line)); }

Status ReadFolded(ByteSource& text, ProfileBuilder& builder) {
  std::unordered_map<std::string, FrameId> known;
  std::string key;
  std::vector<FrameId> stack;
  bool counts_samples = true;
  RETURN_IF_ERROR(ForEachLine(text, [&](std::string_view line, size_t number) {
    line = WithoutLineEnd(line);
    if (line.empty() || line.starts_with('#')) return;
    const std::optional<double> count = CountIn(line);
    if (!count) return builder.Skip(fmt::format("line {}: \"{}\" ends in no count", number, Excerpt(line)));
    stack.clear();
    for (std::string_view rest = Trim(line.substr(0, line.find_last_of(" \t")));
         !rest.empty() && stack.size() <= limits::kStackDepth;) {
      key = TakeFrameText(rest);
      if (key.empty() || (stack.empty() && IsThreadLabel(key))) continue;
      const auto [found, is_new] = known.try_emplace(key);
      if (is_new) found->second = FoldedFrame(key, builder.Names());
      stack.push_back(found->second);
    }
    builder.Add(stack, *count);
    counts_samples &= *count <= kLargestCount;
  }));
  SplitByProcess(builder);
  Profile& profile = builder.Draft();
  profile.format = "folded";
  profile.sample_type = "samples";
  profile.is_on_cpu = false;
  if (counts_samples) profile.samples = profile.Total();
  return builder.TakeTypeFromOptions();
}

}  // namespace gpuplan::cpu
