#include "analysis/cpu/consumer.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "analysis/cpu/call_tree.h"
#include "analysis/cpu/spelling.h"
#include "base/collections.h"
#include "base/numbers.h"

namespace gpuplan::cpu {
namespace {

constexpr double kAtLimit = 0.9;

// Kubernetes leaves vowels out of the names that it makes up.
bool IsGenerated(std::string_view word, size_t shortest, size_t longest) {
  return word.size() >= shortest && word.size() <= longest &&
         word.find_first_not_of("bcdfghjklmnpqrstvwxz2456789") == std::string_view::npos;
}

// Collectors that find no service name make one up as namespace/container.
std::string WorkloadOfOrigin(const CpuOrigin& origin) {
  if (!origin.workload.empty() && (origin.pod.empty() || !Contains(origin.workload, "/"))) {
    return origin.workload;
  }
  if (!origin.pod.empty()) return WorkloadOfPod(origin.pod);
  return origin.container.empty() ? origin.process : origin.container;
}

void AddTo(std::optional<double>& sum, std::optional<double> more) {
  if (more) sum = sum.value_or(0) + *more;
}

class ProfileGrouper {
 public:
  ProfileGrouper(const Frames& frames, const Scope& scope) : frames_(frames), scope_(scope) {}

  void Add(const Profile& profile) {
    static const Globs kIdleTasks(KnownWorkloads().idle_tasks);
    std::vector<Consumer*> homes(profile.origins.size());
    std::vector<bool> is_placed(homes.size());
    const double per_value = profile.samples.value_or(0) / profile.Total();
    std::vector<Judged> stacks = frames_.Judge(profile);
    for (size_t i = 0; i < stacks.size(); ++i) {
      const uint32_t at = profile.stacks[i].origin;
      if (!is_placed[at]) {
        is_placed[at] = true;
        if (!kIdleTasks.Match(profile.origins[at].process)) homes[at] = HomeOf(profile, profile.origins[at]);
        if (homes[at] != nullptr && homes.size() == 1) {
          homes[at]->stacks.reserve(homes[at]->stacks.size() + stacks.size());
        }
      }
      if (homes[at] == nullptr) continue;
      if (profile.samples && stacks[i].cause != Cause::kIdle) {
        AddTo(homes[at]->samples, stacks[i].value * per_value);
      }
      stacks[i].value *= profile.seconds_per_value.value_or(1);
      homes[at]->stacks.push_back(stacks[i]);
    }
  }

  std::vector<Consumer> Take() && {
    std::vector<Consumer> all;
    all.reserve(consumers_.size());
    for (auto& [key, consumer] : consumers_) all.push_back(std::move(consumer));
    return all;
  }

 private:
  Consumer* HomeOf(const Profile& profile, const CpuOrigin& origin) {
    const std::string own = WorkloadOfOrigin(origin);
    const std::string& name = own.empty() || profile.is_named ? profile.workload : own;
    if (!scope_.HasWorkload(origin.ns, name) || !scope_.HasPlace(origin, true)) return nullptr;
    const std::string ns = profile.is_named ? "" : origin.ns;
    Consumer& consumer =
        consumers_.try_emplace({name, ns, profile.quantity}, Consumer{name, "", ns}).first->second;
    consumer.origins.push_back(origin);
    if (!Has(consumer.profiles, &profile)) consumer.profiles.push_back(&profile);
    return &consumer;
  }

  const Frames& frames_;
  const Scope& scope_;
  std::map<std::tuple<std::string, std::string, Quantity>, Consumer> consumers_;
};

bool HaveStarts(const std::vector<const Profile*>& profiles) {
  return std::ranges::all_of(profiles, [](const Profile* each) { return each->start_seconds.has_value(); });
}

bool IsProfiler(const Consumer& consumer) {
  static const Globs kNames(KnownWorkloads().profilers);
  static const Globs kProcesses(KnownWorkloads().profiler_processes);
  return kNames.Match(consumer.name) || std::ranges::all_of(consumer.origins, [](const CpuOrigin& origin) {
           return kProcesses.Match(origin.process) || kNames.Match(origin.container);
         });
}

}  // namespace

bool Scope::HasWorkload(const std::string& ns, const std::string& name) const {
  return workloads.empty() || std::ranges::any_of(workloads, [&](const std::string& wanted) {
           if (wanted == name || wanted == ns + "/" + name) return true;
           static const Globs kKinds(
               "deploy*/*|*set/*|*job/*|pod/*|sts/*|ds/*|notebook/*|*service/*|*cluster/*");
           return BaseName(wanted) == name && (ns.empty() || kKinds.Match(Lower(wanted)));
         });
}

bool Scope::HasPlace(const CpuOrigin& origin, bool is_lenient) const {
  const auto passes = [&](const std::vector<std::string>& wanted, const std::string& value) {
    return wanted.empty() || Has(wanted, value) || (is_lenient && value.empty());
  };
  return passes(namespaces, origin.ns) && passes(pods, origin.pod) && passes(containers, origin.container) &&
         passes(nodes, origin.node);
}

CpuLimits LimitsOf(const std::vector<CpuUse>& containers) {
  CpuLimits limits;
  Mean throttled;
  Mean pressure;
  double at_limit = 0;
  for (const CpuUse& use : containers) {
    limits.cores += use.cores;
    AddTo(limits.request_cores, use.request_cores);
    AddTo(limits.limit_cores, use.limit_cores);
    if (const std::optional<double> share =
            ShareOf(use.throttled_periods.value_or(0), use.periods.value_or(0))) {
      throttled.Add(std::min(*share, 1.0), use.cores);
    }
    if (use.pressure) pressure.Add(std::min(*use.pressure, 1.0), use.cores);
    // A small request is passed at no cost, so it counts only from a whole core.
    const double room = use.limit_cores.value_or(std::max(use.request_cores.value_or(0), 1.0));
    if ((use.limit_cores || use.request_cores) && use.cores >= kAtLimit * room) at_limit += use.cores;
  }
  limits.throttled = throttled.Value();
  limits.pressure = pressure.Value();
  limits.is_at_limit = at_limit > limits.cores / 2;
  return limits;
}

std::vector<std::string> Consumer::All(std::string CpuOrigin::* part) const {
  std::set<std::string> values;
  for (const CpuOrigin& origin : origins) values.insert(origin.*part);
  values.erase("");
  return {values.begin(), values.end()};
}

std::string WorkloadOfPod(std::string_view pod) {
  const auto drop_if = [&](auto is_suffix) {
    const size_t dash = pod.rfind('-');
    const bool drops = dash != std::string_view::npos && dash > 0 && is_suffix(pod.substr(dash + 1));
    if (drops) pod = pod.substr(0, dash);
    return drops;
  };
  const auto is_number = [](std::string_view word) { return ParseInteger(word).has_value(); };
  if (drop_if([](std::string_view word) { return IsGenerated(word, 5, 5); })) {
    drop_if([&](std::string_view word) {
      return IsGenerated(word, 6, 10) || (word.size() >= 8 && is_number(word));
    });
  } else {
    drop_if(is_number);
  }
  return std::string(pod);
}

bool AreCommensurable(const std::vector<const Profile*>& profiles) {
  return std::ranges::all_of(profiles, [&](const Profile* each) {
    const Profile& first = *profiles.front();
    return each->quantity == first.quantity &&
           each->seconds_per_value.has_value() == first.seconds_per_value.has_value() &&
           (each->seconds_per_value || each->sample_type == first.sample_type);
  });
}

std::optional<double> WindowOf(const std::vector<const Profile*>& profiles) {
  const bool has_starts = HaveStarts(profiles);
  std::vector<std::pair<double, double>> spans;
  for (const Profile* profile : profiles) {
    if (!profile->window_seconds) return std::nullopt;
    const double start =
        has_starts ? profile->start_seconds.value_or(0) - profiles.front()->start_seconds.value_or(0) : 0;
    spans.emplace_back(start, start + *profile->window_seconds);
  }
  std::ranges::sort(spans);
  double covered = 0;
  double reached = std::numeric_limits<double>::lowest();
  for (const auto& [start, end] : spans) {
    covered += std::max(end - std::max(start, reached), 0.0);
    reached = std::max(reached, end);
  }
  return covered > 0 ? std::optional(covered) : std::nullopt;
}

Result<std::vector<Consumer>> ConsumersOfProfiles(const Frames& frames,
                                                  const std::vector<const Profile*>& profiles,
                                                  const Scope& scope, Notes& notes) {
  ProfileGrouper grouper(frames, scope);
  for (const Profile* profile : profiles) grouper.Add(*profile);
  std::vector<Consumer> consumers = std::move(grouper).Take();
  for (Consumer& consumer : consumers) {
    if (!AreCommensurable(consumer.profiles)) {
      return BadInput(fmt::format("the profiles of \"{}\" cannot be added up: their units differ",
                                  Excerpt(consumer.name)),
                      "Give --sample-rate for those that count samples, or a name to each, as NAME=FILE.");
    }
    consumer.window_seconds = WindowOf(consumer.profiles);
    if (consumer.profiles.front()->CpuSecondsOf(1)) consumer.cpu_seconds = BusyValue(consumer.stacks);
    if (!consumer.cpu_seconds || !consumer.window_seconds) continue;
    consumer.cores = *consumer.cpu_seconds / *consumer.window_seconds;
    if (consumer.profiles.size() > 1 && !HaveStarts(consumer.profiles)) notes.Assume("cpu.side-by-side");
  }
  return consumers;
}

std::vector<Consumer> ConsumersOfUses(const std::vector<CpuUse>& uses, const Scope& scope) {
  std::map<std::pair<std::string, std::string>, std::vector<CpuUse>> groups;
  for (const CpuUse& use : uses) {
    std::string name = WorkloadOfOrigin(use.origin);
    if (name.empty()) name = kUnknownName;
    if (scope.HasWorkload(use.origin.ns, name) && scope.HasPlace(use.origin)) {
      groups[{use.origin.ns, name}].push_back(use);
    }
  }
  std::vector<Consumer> consumers;
  for (const auto& [key, containers] : groups) {
    Consumer& consumer =
        consumers.emplace_back(Consumer{.name = key.second, .ns = key.first, .limits = LimitsOf(containers)});
    consumer.cores = LimitsOf(containers).cores;
    for (const CpuUse& use : containers) consumer.origins.push_back(use.origin);
  }
  return consumers;
}

void Rank(std::vector<Consumer>& consumers, Notes& notes) {
  static const Globs kThirdParty(KnownWorkloads().third_party);
  static const Globs kThirdPartyNamespaces(KnownWorkloads().third_party_namespaces);
  std::set<std::string> dropped;
  // Someone who gives nothing but a profiler's profile wants to see it.
  if (!std::ranges::all_of(consumers, IsProfiler)) {
    std::erase_if(consumers, [&](const Consumer& each) {
      return IsProfiler(each) && (dropped.insert(each.name), true);
    });
  }
  if (!dropped.empty()) {
    notes.Chose("cpu.profilers-dropped", {{"names", JoinSome({dropped.begin(), dropped.end()})}});
  }
  std::vector<const Profile*> profiles;
  for (const Consumer& consumer : consumers) Append(profiles, consumer.profiles);
  const bool by_cores =
      std::ranges::all_of(consumers, [](const Consumer& each) { return each.cores.has_value(); });
  const auto weight = [&](const Consumer& each) {
    return by_cores ? each.cores.value_or(0) : BusyValue(each.stacks);
  };
  double all = 0;
  for (const Consumer& consumer : consumers) all += weight(consumer);
  const bool has_shares = by_cores || AreCommensurable(profiles);
  for (Consumer& consumer : consumers) {
    consumer.is_actionable = !kThirdParty.Match(consumer.name) && !kThirdPartyNamespaces.Match(consumer.ns);
    if (has_shares) consumer.share = ShareOf(weight(consumer), all);
  }
  std::ranges::stable_sort(consumers, std::greater(), [](const Consumer& each) {
    return std::tuple(each.share, each.cores, each.cpu_seconds);
  });
}

}  // namespace gpuplan::cpu
