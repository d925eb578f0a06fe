#include "analysis/assess/difference.h"

#include <algorithm>
#include <set>

#include "analysis/assess/identity.h"
#include "base/text.h"
#include "model/catalogue.h"
#include "model/setup.h"

namespace gpuplan::aicr {
namespace {

using Snapshots = std::vector<const Snapshot*>;
using Sides = std::vector<std::optional<std::string>>;

bool AreAlike(const Sides& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

void CompareReadings(const Snapshots& snapshots, std::vector<Difference>& differences) {
  constexpr auto kNotReadings = std::to_array<std::string_view>(
      {"metadata", "fingerprint", kLabelSection, kTaintSection, kNodeFactSection});
  std::map<std::pair<std::string_view, std::string_view>, Sides> readings;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    for (const auto& [section, entries] : snapshots[i]->sections) {
      if (Has(kNotReadings, section)) continue;
      for (const auto& [key, value] : entries) {
        readings.try_emplace({section, key}, snapshots.size()).first->second[i] = value;
      }
    }
  }
  for (auto& [name, values] : readings) {
    if (AreAlike(values)) continue;
    differences.push_back(
        {.path = fmt::format("{}.{}", name.first, name.second), .values = std::move(values)});
    Weigh(differences.back(), name.first, snapshots);
  }
}

// "580.82.07 ×11, 570.86.15 ×1"
std::optional<std::string> SpreadOf(std::vector<Mark> marks) {
  if (marks.empty()) return std::nullopt;
  std::ranges::sort(marks, {},
                    [](const Mark& mark) { return std::tuple(-mark.Count(), mark.value, mark.effect); });
  std::vector<std::string> parts;
  parts.reserve(marks.size());
  for (const Mark& mark : marks) {
    const char* joint = mark.value.empty() || mark.effect.empty() ? "" : ":";
    const std::string value = mark.value + joint + mark.effect;
    parts.emplace_back(Trim(fmt::format("{} ×{}", value, mark.Count())));
  }
  return Join(parts, ", ");
}

std::set<std::string> SettingsOf(const std::vector<Mark>& marks) {
  std::set<std::string> settings;
  for (const Mark& mark : marks) settings.insert(mark.value + ":" + mark.effect);
  return settings;
}

std::vector<std::string> CommonNodes(const Snapshots& snapshots) {
  std::vector<std::string> common = snapshots.front()->nodes;
  for (const Snapshot* other : snapshots) {
    std::erase_if(common,
                  [&](const std::string& node) { return !std::ranges::binary_search(other->nodes, node); });
  }
  return common;
}

// A node that a cut list does not name may still have the value.
std::vector<std::string> NodesThatDiffer(const std::vector<const std::vector<Mark>*>& sides,
                                         const std::vector<std::string>& common) {
  std::vector<std::unordered_map<std::string_view, std::string_view>> values;
  values.reserve(sides.size());
  bool is_cut = false;
  for (const std::vector<Mark>* marks : sides) {
    values.push_back(ValuesByNode(*marks));
    is_cut |= std::ranges::any_of(*marks, &Mark::unnamed);
  }
  std::vector<std::string> nodes;
  std::ranges::copy_if(common, std::back_inserter(nodes), [&](const std::string& node) {
    const std::string_view* first = FindOrNull(values.front(), node);
    return std::ranges::any_of(values, [&](const auto& side) {
      const std::string_view* value = FindOrNull(side, node);
      return first != nullptr && value != nullptr ? *first != *value : !is_cut && first != value;
    });
  });
  return nodes;
}

// No two clusters have the same.
bool NamesPlace(std::string_view label) {
  return label == kCliqueLabel || label == kBlockLabel || label.ends_with("/rack");
}

// Nodes are compared by name where both sides have them, so that two that swap values are noticed.
void CompareMarks(const Snapshots& snapshots, Marks Snapshot::* member, std::string_view section,
                  std::vector<Difference>& differences) {
  const std::vector<std::string> common = CommonNodes(snapshots);
  std::set<std::string_view> keys;
  for (const Snapshot* snapshot : snapshots) {
    for (const auto& [key, marks] : snapshot->*member) keys.insert(key);
  }
  keys.erase("kubernetes.io/hostname");
  const bool nodes_differ = std::ranges::any_of(
      snapshots, [&](const Snapshot* each) { return each->nodes != snapshots.front()->nodes; });
  for (const std::string_view key : keys) {
    Difference difference{.path = fmt::format("{}.{}", section, key)};
    std::vector<const std::vector<Mark>*> sides;
    for (const Snapshot* snapshot : snapshots) {
      sides.push_back(&MarksOf(snapshot->*member, key));
      difference.values.push_back(SpreadOf(*sides.back()));
    }
    difference.nodes = NodesThatDiffer(sides, common);
    if (difference.nodes.empty() && AreAlike(difference.values)) continue;
    Weigh(difference, section, snapshots);
    // Only the number of nodes changed, which is told once.
    const auto has_same_values = [&](const auto* marks) {
      return SettingsOf(*marks) == SettingsOf(*sides.front());
    };
    const bool only_counts =
        nodes_differ && difference.nodes.empty() && std::ranges::all_of(sides, has_same_values);
    if (difference.excuse == Excuse::kNone && (only_counts || (common.empty() && NamesPlace(key)))) {
      difference.severity = Severity::kNormal;
      difference.excuse = Excuse::kIncidental;
    }
    differences.push_back(std::move(difference));
  }
}

// Of clusters that share no node, the names say nothing.
void CompareNodeNames(const Snapshots& snapshots, std::vector<Difference>& differences) {
  const std::vector<std::string> common = CommonNodes(snapshots);
  const auto names_all = [](const Snapshot* each) { return each->NodeCount() == std::ssize(each->nodes); };
  if (common.empty() || !std::ranges::all_of(snapshots, names_all)) return;
  NameMap<Sides> others;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    for (const std::string& node : snapshots[i]->nodes) {
      if (!std::ranges::binary_search(common, node)) {
        others.try_emplace(node, snapshots.size()).first->second[i] = node;
      }
    }
  }
  for (auto& [node, values] : others) {
    differences.push_back({.path = "Node." + node,
                           .values = std::move(values),
                           .area = Area::kNodes,
                           .severity = Severity::kWatch});
  }
}

// os-release may be that of the collector's own container, and a runtime's name lacks its version.
bool IsComparable(const Seen& seen) {
  return seen.IsKnown() && !seen.path.starts_with("OS.release") &&
         seen.path != "K8s.node.container-runtime-name";
}

// The values of one fact, spelled alike whichever reading they came from.
struct Spelled {
  std::set<std::string> values;
  Scope scope;

  // What one node has need only be among what the cluster has.
  [[nodiscard]] bool IsWithin(const Spelled& other) const {
    return values == other.values || (scope == Scope::kNode && other.scope == Scope::kCluster &&
                                      std::ranges::includes(other.values, values));
  }
};

Spelled AsSpelled(const Seen& seen, bool is_model) {
  Spelled spelled{.scope = ScopeOf(seen.path)};
  for (const Seen::Part& part : seen.parts) {
    spelled.values.insert(is_model ? ModelName(part.text) : part.text);
  }
  return spelled;
}

bool AllAgree(const std::vector<Spelled>& sides) {
  return std::ranges::all_of(sides, [&](const Spelled& a) {
    return std::ranges::all_of(sides, [&](const Spelled& b) { return a.IsWithin(b) || b.IsWithin(a); });
  });
}

// Two clusters may well differ in size, and one may grow.
bool HasLostGpus(const Snapshots& snapshots, const std::vector<Identity>& identities) {
  const bool is_one_cluster = snapshots.front()->name == snapshots.back()->name ||
                              !CommonNodes({snapshots.front(), snapshots.back()}).empty();
  const std::optional<int64_t> last = ParseInteger(identities.back().gpus.Text());
  return is_one_cluster && last && last < ParseInteger(identities.front().gpus.Text());
}

// These are compared whichever reading they came from, so they hold across generations of the format.
void CompareIdentities(const Snapshots& snapshots, std::vector<Difference>& differences) {
  struct Line {
    const char* id;
    Seen Identity::* member;
    Severity severity;
  };
  constexpr auto kLines = std::to_array<Line>({{"kubernetes", &Identity::kubernetes, Severity::kRisk},
                                               {"nodes", &Identity::nodes, Severity::kWatch},
                                               {"gpus", &Identity::gpus, Severity::kWatch},
                                               {"gpus-on-node", &Identity::gpus_on_node, Severity::kWatch},
                                               {"gpu-model", &Identity::gpu_model, Severity::kRisk},
                                               {"driver", &Identity::driver, Severity::kRisk},
                                               {"cuda", &Identity::cuda, Severity::kRisk},
                                               {"kernel", &Identity::kernel, Severity::kRisk},
                                               {"os", &Identity::os, Severity::kWatch},
                                               {"runtime", &Identity::runtime, Severity::kWatch}});
  std::vector<Identity> identities;
  identities.reserve(snapshots.size());
  for (const Snapshot* snapshot : snapshots) identities.push_back(Identify(*snapshot, ListNodes(*snapshot)));
  for (const Line& line : kLines) {
    Difference difference{.path = line.id, .area = Area::kSummary, .severity = line.severity};
    if (line.member == &Identity::gpus && HasLostGpus(snapshots, identities)) {
      difference.severity = Severity::kRisk;
    }
    std::vector<Spelled> known;
    for (const Identity& identity : identities) {
      const Seen& seen = identity.*line.member;
      std::optional<std::string>& value = difference.values.emplace_back();
      if (IsComparable(seen)) {
        const auto& values = known.emplace_back(AsSpelled(seen, line.member == &Identity::gpu_model)).values;
        value = Join({values.begin(), values.end()}, ", ");
      }
      difference.is_repeat |= std::ranges::any_of(differences, [&](const Difference& other) {
        return other.path == seen.path && other.severity >= difference.severity;
      });
    }
    if (!AllAgree(known)) differences.push_back(std::move(difference));
  }
}

}  // namespace

Shift Difference::How() const {
  if (!values.front()) return Shift::kAdded;
  const bool only_first =
      std::ranges::count_if(values, [](const auto& each) { return each.has_value(); }) == 1;
  return only_first ? Shift::kRemoved : Shift::kChanged;
}

std::optional<size_t> Difference::OddOneOut() const {
  const bool lacks_some = excuse == Excuse::kUnrecorded || area == Area::kSummary;
  if (values.size() < 3 || (lacks_some && Has(values, std::nullopt))) return std::nullopt;
  const std::optional<std::string>& usual = values[0] == values[1] ? values[0] : values[2];
  if (std::ranges::count(values, usual) + 1 != std::ssize(values)) return std::nullopt;
  return static_cast<size_t>(std::ranges::find_if(values, [&](const auto& each) { return each != usual; }) -
                             values.begin());
}

void SortBySignificance(std::vector<Difference>& differences) {
  std::ranges::stable_sort(differences, {}, [](const Difference& each) {
    std::string_view image = each.path;
    const bool is_lesser = ConsumePrefix(image, "K8s.image.") && FindStackComponent(image) == nullptr;
    return std::tuple(each.excuse == Excuse::kCounter, -static_cast<int>(each.severity), each.area,
                      is_lesser);
  });
}

std::vector<Difference> Compare(const Snapshots& snapshots) {
  std::vector<Difference> differences;
  CompareNodeNames(snapshots, differences);
  CompareMarks(snapshots, &Snapshot::node_facts, kNodeFactSection, differences);
  CompareMarks(snapshots, &Snapshot::taints, kTaintSection, differences);
  CompareReadings(snapshots, differences);
  CompareMarks(snapshots, &Snapshot::labels, kLabelSection, differences);
  CompareIdentities(snapshots, differences);
  SortBySignificance(differences);
  return differences;
}

}  // namespace gpuplan::aicr
