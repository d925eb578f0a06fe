#include "sched/kueue/shapes.h"

#include "base/numbers.h"

namespace gpuplan::kueue {
namespace {

// FNV-1a. Kueue goes through a request's resources in the order of it.
uint64_t NameHash(std::string_view name) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash;
}

size_t ShapeHash(int64_t priority, const std::vector<PodSet>& pod_sets) {
  auto hash = static_cast<size_t>(priority);
  const auto mix = [&](int64_t value) { hash = hash * 1'000'003 + static_cast<size_t>(value); };
  for (const PodSet& pods : pod_sets) {
    mix(pods.count);
    for (const Container& container : pods.spec->containers) {
      for (const auto& [name, amount] : container.Requests()) mix(amount);
    }
  }
  return hash;
}

bool AreAlike(const PodSet& a, const PodSet& b) {
  const auto outline = [](const PodSet& pods) {
    const PodSpec& spec = *pods.spec;
    return std::tie(pods.name, pods.count, pods.min_count, pods.topology, spec.nodes, spec.preferences,
                    spec.affinities, spec.spread, spec.ports, spec.claims, spec.overhead, spec.whole,
                    spec.priority);
  };
  const auto asks = [](const Container& each) {
    return std::tuple(each.Requests(), each.is_init, each.is_sidecar);
  };
  return outline(a) == outline(b) &&
         (a.spec == b.spec || std::ranges::equal(a.spec->containers, b.spec->containers, {}, asks, asks));
}

double InUnits(std::string_view name, int64_t amount) {
  return static_cast<double>(amount) / (IsInMillicores(name) ? 1000 : 1);
}

}  // namespace

Resources ChargedFor(const Resources& requests, const Config& config) {
  Resources kept = requests;
  std::erase_if(kept, [&](const auto& entry) {
    return std::ranges::any_of(config.excluded_prefixes,
                               [&](const std::string& prefix) { return entry.first.starts_with(prefix); });
  });
  Resources charged = kept;
  NameMap<double> made;
  for (const Transformation& rule : config.transformations) {
    if (!kept.contains(rule.input)) continue;
    double units = InUnits(rule.input, kept[rule.input]);
    if (kept.contains(rule.multiply_by)) units *= InUnits(rule.multiply_by, kept[rule.multiply_by]);
    for (const auto& [name, thousandths] : rule.outputs) {
      made[name] += units * static_cast<double>(thousandths) / (IsInMillicores(name) ? 1 : 1000);
    }
    if (rule.replaces) charged.erase(rule.input);
  }
  for (const auto& [name, amount] : made) {
    AddResources(charged, {{name, RoundUp(std::clamp<double>(amount, 0, limits::kResourceAmount))}});
  }
  return charged;
}

void ShapeTable::Charge(SetShape& set, const Config& config) {
  const Resources requests = set.pods.spec->Requests();
  set.room = RoomFor(requests, resources_);
  Resources charged = ChargedFor(requests, config);
  charged["pods"] = 1;
  set.charged.clear();
  for (const auto& [name, amount] : charged) set.charged.push_back({resources_.IdOf(name), amount});
  std::ranges::sort(set.charged, {}, [&](const Ask& ask) { return NameHash(resources_[ask.resource]); });
}

const Shape& ShapeTable::ShapeOf(int64_t priority, const std::vector<PodSet>& pod_sets,
                                 const Config& config) {
  std::vector<const Shape*>& known = by_hash_[ShapeHash(priority, pod_sets)];
  for (const Shape* shape : known) {
    if (shape->priority == priority && std::ranges::equal(shape->sets, pod_sets, AreAlike, &SetShape::pods)) {
      return *shape;
    }
  }
  Shape& shape = shapes_.emplace_back(Shape{priority});
  for (const PodSet& pods : pod_sets) Charge(shape.sets.emplace_back(SetShape{pods}), config);
  known.push_back(&shape);
  return shape;
}

void ShapeTable::Recharge(const Config& config) {
  for (Shape& shape : shapes_) {
    for (SetShape& set : shape.sets) Charge(set, config);
  }
}

}  // namespace gpuplan::kueue
