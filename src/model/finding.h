#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/enum_names.h"
#include "model/message.h"

namespace gpuplan {

// The one scale for the severity of a finding and the risk of a pool.
enum class Severity { kNormal, kWatch, kRisk, kCritical };
constexpr auto NamesOf(Severity) { return std::array{"normal", "watch", "risk", "critical"}; }

// What a finding's subject is, as far as it is one thing. `status` joins findings by it.
struct About {
  std::string cluster;
  std::string node;
  std::string pool;
  std::string ns;
  std::string workload;  // Kind/name, or only the name where the kind is not known.
};

// The catalogue words it under rule.RULE.message, .evidence and .fix.
struct Finding {
  std::string_view rule;
  Severity severity = Severity::kNormal;
  std::string subject;
  Arguments arguments;
  std::string team;  // Whose it is to act on, where that is known.
  std::string contact;
  About about;
  std::optional<Money> cost_per_month;
  std::vector<Message> sequels;  // Said after its message.
};

}  // namespace gpuplan
