#pragma once

#include <array>
#include <string>
#include <string_view>

#include "model/enum_names.h"
#include "model/message.h"

namespace gpuplan {

// The one scale for the severity of a finding and the risk of a pool.
enum class Severity { kNormal, kWatch, kRisk, kCritical };
constexpr auto NamesOf(Severity) { return std::array{"normal", "watch", "risk", "critical"}; }

// The catalogue words it under rule.RULE.message, .evidence and .fix.
struct Finding {
  std::string_view rule;
  Severity severity = Severity::kNormal;
  std::string subject;
  Arguments arguments;
  std::string team;  // Whose it is to act on, where that is known.
  std::string contact;
};

}  // namespace gpuplan
