#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"

namespace gpuplan {

struct OwnerRef {
  std::string api_version;
  std::string kind;
  std::string name;

  [[nodiscard]] std::string KindAndName() const { return kind + "/" + name; }
};

// Whom to tell about a pod, and until when to leave it alone. Both may be on the pod, an owner or its
// namespace.
constexpr std::string_view kContactAnnotation = "gpuplan/contact";
constexpr std::string_view kKeepAnnotation = "gpuplan/keep-until";

// On the pods of Knative and KServe, which remove an idle replica unless a minimum keeps it.
inline constexpr std::array kScaleToZeroLabels = {"serving.knative.dev/revision",
                                                  "serving.kserve.io/inferenceservice"};

struct Metadata {
  std::string ns;
  std::string name;
  int64_t resource_version = 0;  // Decides between two copies of one object.
  Labels labels;
  Labels annotations;             // Only the two above, and Knative's limit on replicas.
  std::optional<OwnerRef> owner;  // The controller, else the first owner.
};

// Binary search in a list that is sorted by namespace and name.
template <typename Object>
const Object* FindObject(const std::vector<Object>& objects, std::string_view ns, std::string_view name) {
  using Key = std::pair<std::string_view, std::string_view>;
  const auto key_of = [](const Object& object) { return Key(object.meta.ns, object.meta.name); };
  const auto found = std::ranges::lower_bound(objects, Key(ns, name), {}, key_of);
  return found != objects.end() && key_of(*found) == Key(ns, name) ? &*found : nullptr;
}

}  // namespace gpuplan
