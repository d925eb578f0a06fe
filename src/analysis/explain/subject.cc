#include "analysis/explain/subject.h"

#include <set>

#include "base/text.h"

namespace gpuplan {
namespace {

constexpr auto kShortKinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"po", "pod"},
    {"deploy", "deployment"},
    {"rs", "replicaset"},
    {"sts", "statefulset"},
    {"ds", "daemonset"},
    {"cj", "cronjob"},
    {"wl", "workload"},
    {"kwl", "workload"},
    {"lws", "leaderworkerset"},
    {"isvc", "inferenceservice"},
    {"vcjob", "job"},
    {"vj", "job"},
    {"pg", "podgroup"},
});

std::optional<OwnerRef> NameIn(const Party& party, const AskedName& asked, const Objects& objects) {
  for (const OwnerRef& name : party.Names(objects)) {
    if (asked.Names(name)) return name;
  }
  return std::nullopt;
}

}  // namespace

bool AskedName::Names(const OwnerRef& object) const {
  return object.name == name &&
         (kind.empty() || Lower(object.kind) == kind || Lower(object.kind) + "s" == kind);
}

Result<AskedName> ParseAskedName(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, '/');
  if (parts.size() == 1) return AskedName{.name = std::string(text)};
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
    return BadInput("the job is not written as NAME or KIND/NAME",
                    "Write it as job/train, and give its namespace with -n.");
  }
  AskedName asked{Lower(parts[0].substr(0, parts[0].find('.'))), std::string(parts[1])};
  for (const auto& [abbreviation, kind] : kShortKinds) {
    if (asked.kind == abbreviation) asked.kind = kind;
  }
  return asked;
}

std::vector<std::string> NamespacesWith(const AskedName& asked, const ClusterInputs& inputs) {
  const Objects& objects = inputs.objects;
  std::set<std::string> found;
  for (const Party& party : PartiesOf(objects)) {
    if (NameIn(party, asked, objects)) found.insert(party.name.ns);
  }
  for (const Workload& owner : objects.workloads) {
    if (asked.Names({.kind = owner.kind, .name = owner.meta.name})) found.insert(owner.meta.ns);
  }
  for (const Event& event : objects.events) {
    if (asked.Names(event.regarding)) found.insert(event.meta.ns);
  }
  std::erase_if(found, [&](const std::string& ns) { return inputs.IsAnonymous(ns); });
  return {found.begin(), found.end()};
}

std::vector<std::string> KindsNamed(const AskedName& asked, const std::string& ns, const Objects& objects) {
  std::set<std::string> kinds;
  for (const Party& party : PartiesOf(objects)) {
    const std::optional<OwnerRef> name = party.name.ns == ns ? NameIn(party, asked, objects) : std::nullopt;
    if (name) kinds.insert(name->kind);
  }
  for (const Workload& owner : objects.workloads) {
    if (owner.meta.ns == ns && owner.meta.name == asked.name && !owner.meta.owner) kinds.insert(owner.kind);
  }
  return {kinds.begin(), kinds.end()};
}

std::vector<std::string> JobsIn(const std::string& ns, const ClusterInputs& inputs) {
  std::vector<std::string> names;
  for (const Party& party : PartiesOf(inputs.objects)) {
    if (party.name.ns == ns && !inputs.IsAnonymous(ns)) names.push_back(party.name.workload);
  }
  return names;
}

Party FindParty(const AskedName& asked, const std::string& ns, const Scene& scene) {
  Party found{{ns}};
  for (const Party& party : scene.parties) {
    const std::optional<OwnerRef> name =
        party.name.ns == ns ? NameIn(party, asked, scene.live) : std::nullopt;
    if (!name) continue;
    found.name.workload = name->KindAndName();
    Party part = party;
    if (name->kind != "Workload" && name->kind != "PodGroup" && found.name != party.name) {
      const auto is_other = [&](const Party& piece) { return !NameIn(piece, asked, scene.live); };
      part.is_part = std::erase_if(part.pods, [&](const Pod* pod) { return is_other({.pods = {pod}}); }) > 0;
      std::erase_if(part.controllers,
                    [&](const ShortJob* each) { return is_other({.controllers = {each}}); });
      if (part.controllers.empty() && part.workloads.empty() &&
          std::ranges::all_of(part.pods, &Pod::finished)) {
        part.in_twin.clear();
      }
    }
    found.Merge(part);
  }
  const auto name_if_asked = [&](const std::string& its_ns, const OwnerRef& name) {
    if (its_ns == ns && asked.Names(name)) found.name.workload = name.KindAndName();
  };
  for (const Event& event : scene.live.events) name_if_asked(event.meta.ns, event.regarding);
  for (const Workload& owner : scene.live.workloads) {
    name_if_asked(owner.meta.ns, {.kind = owner.kind, .name = owner.meta.name});
  }
  found.is_at_rest = std::ranges::any_of(scene.live.workloads, [&](const Workload& owner) {
    return owner.is_at_rest && owner.meta.ns == ns &&
           asked.Names({.kind = owner.kind, .name = owner.meta.name});
  });
  return found;
}

}  // namespace gpuplan
