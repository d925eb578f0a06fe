#include "commands/service/call.h"

#include "commands/presentation.h"

namespace gpuplan {
namespace {

constexpr size_t kMostValues = 200;
constexpr size_t kLongestValue = 4096;
constexpr size_t kLongestContent = size_t{1} << 20;

bool TakesSeveral(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::kRepeated || parameter.kind == Parameter::Kind::kList;
}

Status CheckValues(const Parameter& parameter, const std::vector<std::string>& values) {
  if (values.size() > (TakesSeveral(parameter) ? kMostValues : 1)) {
    return BadInput("it is given too often",
                    TakesSeveral(parameter) ? "Give at most 200 values." : "Give one value.");
  }
  for (const std::string& value : values) {
    if (value.empty() || value.size() > (parameter.is_content ? kLongestContent : kLongestValue)) {
      return BadInput("it is empty or too long", "Give a value, or leave it out.");
    }
    if (parameter.kind == Parameter::Kind::kSwitch && value != "true" && value != "false") {
      return BadInput("it is not a boolean", "Write true or false.");
    }
  }
  return Ok();
}

}  // namespace

std::string CamelCase(std::string_view flag) {
  std::string name;
  for (const std::string_view word : Split(flag, '-')) {
    name.append(name.empty() ? std::string(word.substr(0, 1)) : Upper(word.substr(0, 1)))
        .append(word.substr(1));
  }
  return name;
}

std::vector<Parameter> RemoteParameters(const Command& command) {
  std::vector<Parameter> parameters = command.parameters;
  Append(parameters, PagingParameters(command));
  std::erase_if(parameters, [](const Parameter& parameter) { return !parameter.remote; });
  return parameters;
}

Result<Given> GivenIn(JsonView object) {
  if (object && !object.IsObject()) {
    return BadInput("the parameters are not an object", "Send {\"name\": \"value\"}.");
  }
  Given given;
  for (const auto& [name, value] : object.Members()) {
    given.try_emplace(std::string(name));
    for (const JsonView each : value.IsArray() ? value.Elements() : std::vector{value}) {
      if (each.IsScalar()) given[std::string(name)].push_back(each.Text());
      if (each && !each.IsScalar()) {
        return BadInput(fmt::format("{}: it is not text", Excerpt(name)),
                        "Give a value, or a list of values.");
      }
    }
  }
  return given;
}

Result<Given> CheckGiven(const std::vector<Parameter>& parameters, const Given& given) {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(CamelCase(parameter.name));
  Given flags;
  for (const auto& [name, values] : given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      return BadInput(fmt::format("unknown parameter \"{}\"", Excerpt(name)),
                      names.empty() ? "It takes none." : Suggest(name, names));
    }
    const Parameter& parameter = parameters[static_cast<size_t>(found - names.begin())];
    RETURN_IF_ERROR(InContext(name, CheckValues(parameter, values)));
    if (values.empty()) continue;
    if (parameter.kind != Parameter::Kind::kSwitch) flags[parameter.name] = values;
    if (parameter.kind == Parameter::Kind::kSwitch && Has(values, "true")) flags[parameter.name] = {};
  }
  return flags;
}

Json::Object ValueSchema(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::kSwitch) {
    return {{"type", "boolean"}, {"description", parameter.help}};
  }
  if (parameter.value_name == "COUNT") {
    return {{"type", "integer"}, {"minimum", 0}, {"description", parameter.help}};
  }
  const char* format = parameter.value_name.ends_with(".csv") ? "CSV" : "YAML or JSON";
  if (parameter.value_name.starts_with("[NAME=]")) format = "CSV, YAML or JSON";
  std::string form = parameter.is_content ? fmt::format("the text of a {} file, not its path", format)
                                          : parameter.value_name;
  if (parameter.value_name.ends_with("PROFILE")) {
    form = "the text of a profile or its bytes in base64, not its path";
  }
  form = ReplaceAll(ReplaceAll(form, "PERCENT", "a percentage such as 30%"), "DURATION",
                    "a duration such as 90m, 24h or 7d");
  const std::string description =
      form == "NAME" ? parameter.help : fmt::format("{}. Written as {}", parameter.help, form);
  if (TakesSeveral(parameter)) {
    return {{"type", "array"}, {"items", Json::Object{{"type", "string"}}}, {"description", description}};
  }
  Json::Object schema = {{"type", "string"}, {"description", description}};
  if (!parameter.fallback.empty()) schema.emplace_back("default", parameter.fallback);
  return schema;
}

Json ParametersSchema(const std::vector<Parameter>& parameters) {
  Json::Object properties;
  for (const Parameter& parameter : parameters) {
    properties.emplace_back(CamelCase(parameter.name), ValueSchema(parameter));
  }
  return Json::Object{
      {"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
}

Error InRemoteTerms(Error error, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    for (std::string* text : {&error.message, &error.remedy}) {
      for (const char* after : {":", " "}) {
        *text = ReplaceAll(*text, "--" + parameter.name + after, CamelCase(parameter.name) + after);
      }
    }
  }
  return error;
}

}  // namespace gpuplan
