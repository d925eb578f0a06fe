#include "analysis/assess/seen.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/setup.h"

namespace gpuplan::aicr {
namespace {

constexpr std::string_view kNoneSeen = "assess.none-seen";

Seen TallyOf(const std::vector<Mark>& marks, std::string path) {
  Seen seen{.path = std::move(path)};
  for (const Mark& mark : marks) {
    if (!mark.value.empty()) seen.parts.push_back({mark.value, mark.Count()});
  }
  std::ranges::stable_sort(seen.parts, std::greater(), &Seen::Part::nodes);
  return seen;
}

Seen OrNoneSeen(Seen seen, const Snapshot& snapshot, std::string_view section) {
  const bool was_recorded =
      section == kLabelSection ? !snapshot.labels.empty() : snapshot.Section(section) != nullptr;
  return seen.IsKnown() || !was_recorded ? seen : SeenTerm(kNoneSeen, std::string(section));
}

}  // namespace

std::string Seen::Text() const {
  std::string text;
  for (const Part& part : parts) text += (text.empty() ? "" : ", ") + part.text;
  return text;
}

Seen SeenText(std::string_view text, std::string path) {
  return text.empty() ? Seen{{}, std::move(path)} : Seen{{{std::string(text)}}, std::move(path)};
}

Seen SeenTerm(std::string_view term, std::string path) {
  return {{{.text = std::string(term), .is_term = true}}, std::move(path)};
}

Seen SeenCount(std::optional<int64_t> count, std::string path) {
  return SeenText(count ? std::to_string(*count) : "", std::move(path));
}

Seen FirstKnown(std::initializer_list<Seen> candidates) {
  const Seen* known = std::ranges::find_if(candidates, &Seen::IsKnown);
  return known != candidates.end() ? *known : *candidates.begin();
}

std::string LabelPath(std::string_view key) { return fmt::format("{}.{}", kLabelSection, key); }

Seen Reading(const Snapshot& snapshot, std::string_view path) {
  return SeenText(snapshot.Text(path), std::string(path));
}

Seen Tally(const Snapshot& snapshot, std::string_view label) {
  return TallyOf(MarksOf(snapshot.labels, label), LabelPath(label));
}

Seen TallyOfFact(const Snapshot& snapshot, std::string_view key) {
  return TallyOf(MarksOf(snapshot.node_facts, key), fmt::format("{}.{}", kNodeFactSection, key));
}

Seen Labelled(const Snapshot& snapshot, std::string_view label) {
  return OrNoneSeen(Tally(snapshot, label), snapshot, kLabelSection);
}

Seen LabelFamily(const Snapshot& snapshot, std::string_view prefix, std::string_view name) {
  const auto first = snapshot.labels.lower_bound(prefix);
  if (first != snapshot.labels.end() && first->first.starts_with(prefix)) {
    return SeenText(name, LabelPath(first->first));
  }
  return OrNoneSeen({.path = std::string(kLabelSection)}, snapshot, kLabelSection);
}

Seen Software(const Snapshot& snapshot, std::string_view role) {
  Seen seen{.path = "K8s.image"};
  const Entries* images = snapshot.Section("K8s.image");
  if (images == nullptr) return seen;
  std::set<std::string_view> named;
  for (const auto& [image, tag] : *images) {
    const StackComponent* component = FindStackComponent(image);
    if (component == nullptr || component->role != role || !named.insert(component->name).second) continue;
    seen.parts.push_back({fmt::format("{} {}", component->name, tag)});
    seen.path = named.size() == 1 ? "K8s.image." + image : "K8s.image";
  }
  return OrNoneSeen(std::move(seen), snapshot, "K8s.image");
}

Seen KeysIn(const Snapshot& snapshot, std::string_view section,
            std::initializer_list<std::string_view> prefixes) {
  Seen seen{.path = std::string(section)};
  const Entries* entries = snapshot.Section(section);
  if (entries == nullptr) return seen;
  for (const auto& [key, value] : *entries) {
    const std::string_view name = key;
    if (std::ranges::none_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); })) continue;
    seen.parts.push_back({value.empty() || value == "true" ? key : fmt::format("{}={}", key, value)});
  }
  return OrNoneSeen(std::move(seen), snapshot, section);
}

bool IsFound(const Seen& seen) { return seen.IsKnown() && seen.parts.front().text != kNoneSeen; }

Seen AnyFound(std::initializer_list<Seen> places) {
  if (const Seen* found = std::ranges::find_if(places, IsFound); found != places.end()) return *found;
  const Seen* unrecorded = std::ranges::find_if_not(places, &Seen::IsKnown);
  return unrecorded != places.end() ? *unrecorded : *places.begin();
}

}  // namespace gpuplan::aicr
