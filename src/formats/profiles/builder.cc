#include "formats/profiles/builder.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "base/collections.h"
#include "base/limits.h"

namespace gpuplan::cpu {
namespace {

constexpr double kLargestValue = 1e30;  // So that no sum overflows.
constexpr double kLongestWindowSeconds = 400.0 * 86400;
constexpr double kMostCores = 100'000;

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return Has(choices, text);
}

std::string_view TypeIn(std::string_view type_and_unit) {
  return type_and_unit.substr(0, type_and_unit.find('/'));
}

std::string_view UnitIn(std::string_view type_and_unit) {
  return type_and_unit.substr(type_and_unit.find('/') + 1);
}

uint32_t HashOf(std::span<const FrameId> frames, uint32_t origin) {
  uint64_t hash = uint64_t{origin} + 1;
  for (const FrameId frame : frames) {
    hash = (hash + frame + 1) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return static_cast<uint32_t>(hash);
}

// Lower is better. Time or bytes come before a count of the same thing.
int PreferenceFor(std::string_view type) {
  const std::string_view name = TypeIn(type);
  const Quantity quantity = QuantityOf(name);
  if (name == "samples" || name == "sample") return 7;
  if (quantity == Quantity::kCpu) return Contains(name, "cycles") ? 1 : 0;
  if (quantity == Quantity::kOther) return 8;
  if (UnitIn(type) == "count") return 6;
  return name.starts_with("inuse") ? 5 : 1 + static_cast<int>(quantity);
}

}  // namespace

ProfileBuilder::ProfileBuilder(const ReadOptions& options, Symbols& symbols, Notes& notes)
    : wanted_type_(options.sample_type), symbols_(symbols), notes_(notes), profile_{.name = options.name} {}

uint32_t ProfileBuilder::OriginId(const CpuOrigin& origin) {
  const auto [found, is_new] =
      origin_ids_.try_emplace(origin, static_cast<uint32_t>(profile_.origins.size()));
  if (is_new) profile_.origins.push_back(origin);
  return found->second;
}

bool ProfileBuilder::Add(std::span<const FrameId> root_first, double value, uint32_t origin) {
  if (root_first.size() > limits::kStackDepth) {
    SkipTooDeep();
    return false;
  }
  if (std::isnan(value) || value < 0 || value > kLargestValue) {
    Skip("a sample's value is negative or out of range");
    return false;
  }
  if (value == 0 || profile_.frames.size() > limits::kStackFrames) return false;
  const uint32_t hash = HashOf(root_first, origin);
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  for (; slots_[at].number != 0; at = (at + 1) & mask) {
    if (slots_[at].hash != hash) continue;
    Stack& known = profile_.stacks[slots_[at].number - 1];
    if (known.origin == origin && std::ranges::equal(profile_.FramesOf(known), root_first)) {
      known.value += value;
      return true;
    }
  }
  profile_.stacks.push_back({static_cast<uint32_t>(profile_.frames.size()),
                             static_cast<uint32_t>(root_first.size()), origin, value});
  profile_.frames.insert(profile_.frames.end(), root_first.begin(), root_first.end());
  slots_[at] = {hash, static_cast<uint32_t>(profile_.stacks.size())};
  if (profile_.stacks.size() * 2 > slots_.size()) Grow();
  return true;
}

void ProfileBuilder::Grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.number == 0) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].number != 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

void ProfileBuilder::Skip(std::string why) { skipped_.Add({.message = std::move(why)}); }

void ProfileBuilder::SkipTooDeep() {
  Skip(fmt::format("a stack is deeper than the limit of {} frames", limits::kStackDepth));
}

void ProfileBuilder::LeftOut(const std::vector<std::string>& types) {
  if (types.empty()) return;
  notes_.Assume("cpu.types-left-out",
                {{"input", profile_.name}, {"type", profile_.sample_type}, {"others", JoinSome(types)}});
}

void ProfileBuilder::SetWindow(double seconds, double period_seconds) {
  if (!(seconds > 0)) return;
  const double cpu_seconds = profile_.CpuSecondsOf(profile_.Total()).value_or(0);
  // Some profilers write the date there, or their period.
  if (seconds > kLongestWindowSeconds || seconds <= period_seconds || cpu_seconds / seconds > kMostCores) {
    return notes_.Assume("cpu.odd-duration", {{"input", profile_.name}, {"seconds", seconds}});
  }
  profile_.window_seconds = seconds;
}

Status ProfileBuilder::TakeTypeFromOptions() {
  if (wanted_type_.empty()) return Ok();
  const Quantity quantity = QuantityOf(wanted_type_);
  if (quantity == Quantity::kOther) {
    return BadInput(fmt::format("--sample-type: unknown type \"{}\"", Excerpt(wanted_type_)),
                    "Say what this file holds: cpu, wall, lock or alloc.");
  }
  profile_.quantity = quantity;
  profile_.sample_type = wanted_type_;
  return Ok();
}

Status ProfileBuilder::CheckRoom() const {
  if (profile_.frames.size() <= limits::kStackFrames && symbols_.Frames().size() <= limits::kDistinctFrames) {
    return Ok();
  }
  return BadInput(fmt::format("it is past the limit of {} distinct frames, or {} in all its distinct stacks",
                              limits::kDistinctFrames, limits::kStackFrames),
                  "Record for less time.");
}

Result<Profile> ProfileBuilder::Finish() && {
  RETURN_IF_ERROR(CheckRoom());
  if (profile_.stacks.empty() && skipped_.Count() > 0) {
    return BadInput(fmt::format("no sample can be read: {}", skipped_.First()), "Record the profile again.");
  }
  skipped_.Report(profile_.name, notes_);
  // From times so large that their sums overflow.
  if (!(profile_.seconds_per_value.value_or(0) <= kLargestValue)) profile_.seconds_per_value.reset();
  profile_.is_on_cpu &= profile_.quantity != Quantity::kWall;
  return std::move(profile_);
}

Failure Damaged(std::string_view cause) {
  return BadInput(fmt::format("the profile is damaged: {}", cause), "Copy or record it again.");
}

Quantity QuantityOf(std::string_view type) {
  const std::string name = Lower(type);
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return Contains(name, part); });
  };
  if (IsOneOf(name, {"cpu", "cpu-clock", "task-clock", "cpu_time", "cpu-time", "process_cpu", "itimer",
                     "cycles", "cpu-cycles", "ref-cycles", "cycles-p", "cycles-pp"})) {
    return Quantity::kCpu;
  }
  if (has({":"})) return Quantity::kOther;  // A tracepoint.
  if (has({"wall", "off_cpu", "off-cpu", "offcpu"}) || name == "time") return Quantity::kWall;
  if (has({"delay", "contention", "mutex"}) || name.starts_with("lock")) return Quantity::kLock;
  if (has({"alloc", "inuse", "heap"}) || name == "space" || name == "objects") return Quantity::kAllocation;
  return Quantity::kOther;
}

std::optional<double> SecondsIn(std::string_view unit) {
  if (IsOneOf(unit, {"nanoseconds", "nanosecond", "ns"})) return 1e-9;
  if (IsOneOf(unit, {"microseconds", "microsecond", "us"})) return 1e-6;
  if (IsOneOf(unit, {"milliseconds", "millisecond", "ms"})) return 1e-3;
  if (IsOneOf(unit, {"seconds", "second", "s"})) return 1;
  return std::nullopt;
}

Result<size_t> ChooseType(const std::vector<std::string>& types, std::string_view wanted) {
  if (types.empty()) return Damaged("it has no sample type");
  std::optional<size_t> best;
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] == wanted || (!wanted.empty() && TypeIn(types[i]) == wanted)) return i;
    const bool fits = wanted.empty() || (QuantityOf(wanted) != Quantity::kOther &&
                                         QuantityOf(wanted) == QuantityOf(TypeIn(types[i])));
    if (fits && (!best || PreferenceFor(types[i]) < PreferenceFor(types[*best]))) best = i;
  }
  if (best) return *best;
  return BadInput(fmt::format("it has no samples of type \"{}\"", Excerpt(wanted)),
                  fmt::format("Its types, for --sample-type: {}.", Excerpt(Join(types, ", "), 300)));
}

void DescribeValues(const std::string& type, std::string_view period_type, double period, Profile& profile) {
  profile.sample_type = type;
  if (!IsOneOf(TypeIn(type), {"samples", "sample"})) {
    profile.quantity = QuantityOf(TypeIn(type));
    profile.seconds_per_value = SecondsIn(UnitIn(type));
    return;
  }
  profile.quantity = TypeIn(period_type).empty() ? Quantity::kCpu : QuantityOf(TypeIn(period_type));
  profile.is_on_cpu = !TypeIn(period_type).empty();
  const std::optional<double> unit = SecondsIn(UnitIn(period_type));
  if (unit && period > 0) profile.seconds_per_value = *unit * period;
}

std::string* OriginField(std::string_view label, CpuOrigin& origin) {
  if (IsOneOf(label, {"service_name", "service.name", "k8s.deployment.name", "k8s.statefulset.name",
                      "k8s.daemonset.name"})) {
    return &origin.workload;
  }
  if (IsOneOf(label, {"namespace", "k8s.namespace.name", "k8s_namespace_name"})) return &origin.ns;
  if (IsOneOf(label, {"pod", "k8s.pod.name", "k8s_pod_name"})) return &origin.pod;
  if (IsOneOf(label, {"container", "k8s.container.name", "k8s_container_name"})) return &origin.container;
  if (IsOneOf(label, {"node", "k8s.node.name", "k8s_node_name", "host.name", "hostname"})) {
    return &origin.node;
  }
  if (IsOneOf(label, {"comm", "process.executable.name", "process_executable_name"})) return &origin.process;
  return nullptr;
}

}  // namespace gpuplan::cpu
