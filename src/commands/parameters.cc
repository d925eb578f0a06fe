#include "commands/parameters.h"

#include "sources/http/transport.h"

namespace gpuplan {
namespace {

std::vector<std::string> SplitLists(const std::vector<std::string>& values) {
  std::vector<std::string> parts;
  for (const std::string& value : values) {
    for (const std::string_view part : Split(value, ',')) parts.emplace_back(Trim(part));
  }
  return parts;
}

}  // namespace

std::vector<Parameter> InGroup(std::string_view group, std::vector<Parameter> parameters) {
  for (Parameter& parameter : parameters) parameter.group = group;
  return parameters;
}

Values::Values(const std::vector<Parameter>& parameters, NameMap<std::vector<std::string>> given)
    : given_(std::move(given)) {
  for (const Parameter& parameter : parameters) {
    fallbacks_[parameter.name] = parameter.fallback;
    std::vector<std::string>* values = FindOrNull(given_, parameter.name);
    if (values != nullptr && parameter.kind == Parameter::Kind::kList) *values = SplitLists(*values);
  }
}

std::string Values::Text(std::string_view name) const {
  if (const std::vector<std::string> all = All(name); !all.empty()) return all.back();
  const std::string* fallback = FindOrNull(fallbacks_, name);
  return fallback != nullptr ? *fallback : "";
}

std::vector<std::string> Values::All(std::string_view name) const {
  const std::vector<std::string>* values = FindOrNull(given_, name);
  return values != nullptr ? *values : std::vector<std::string>();
}

std::string Values::Repeat(const std::vector<Parameter>& parameters) const {
  std::string flags;
  for (const Parameter& parameter : parameters) {
    if (parameter.secret || !Given(parameter.name)) continue;
    const std::string flag =
        parameter.letter != 0 ? fmt::format(" -{}", parameter.letter) : " --" + parameter.name;
    if (parameter.kind == Parameter::Kind::kSwitch) flags += flag;
    for (const std::string& value : All(parameter.name)) {
      flags += fmt::format("{} {}", flag,
                           ShellQuote(parameter.value_name.ends_with("URL") ? PublicUrl(value) : value));
    }
  }
  return flags;
}

Result<Duration> ParseDurationValue(std::string_view text) {
  if (const std::optional<Duration> duration = ParseDuration(text)) return *duration;
  return BadInput(fmt::format("\"{}\" is not a duration", Excerpt(text)),
                  "Write it as 90s, 30m, 24h or 14d.");
}

}  // namespace gpuplan
