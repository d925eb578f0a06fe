#include "server/openapi.h"

#include "commands/outcome.h"
#include "commands/schema.h"
#include "commands/service/call.h"

namespace gpuplan {
namespace {

using Map = Json::Object;

Json JsonContent(const std::string& schema) {
  return Map{{"schema", Map{{"$ref", "#/components/schemas/" + schema}}}};
}

Json Responses(const Command& command) {
  const Json text = Map{{"schema", Map{{"type", "string"}}}};
  Map responses = {
      {"200", Map{{"description", "The result, as `-o json` prints it, or in the format that was asked for"},
                  {"content", Map{{"application/json", JsonContent(command.kind)},
                                  {"text/csv", text},
                                  {"text/html", text},
                                  {"text/markdown", text},
                                  {"text/plain", text},
                                  {"application/yaml", text}}}}},
      {"304", Map{{"description", "It is the same as the ETag in If-None-Match"}}}};
  for (const auto& [status, description] : {std::pair("400", "A parameter is unknown or wrong"),
                                            {"401", "A token is needed"},
                                            {"403", "The user, host or origin is not allowed"},
                                            {"503", "No cluster has been read"},
                                            {"default", "Another error"}}) {
    responses.emplace_back(status, Map{{"description", description},
                                       {"content", Map{{"application/json", JsonContent("Error")}}}});
  }
  return responses;
}

Json PathOf(const Command& command) {
  const std::vector<Parameter> parameters = ApiParameters(command);
  std::vector<Parameter> short_ones = parameters;
  std::erase_if(short_ones, std::mem_fn(&Parameter::is_content));
  const Json in_query = Json::ArrayOf(short_ones, [](const Parameter& parameter) {
    return Map{{"name", CamelCase(parameter.name)},
               {"in", "query"},
               {"description", parameter.help},
               {"schema", ValueSchema(parameter)}};
  });
  const Json in_body =
      Map{{"content", Map{{"application/json", Map{{"schema", ParametersSchema(parameters)}}}}}};
  return Map{{"get", Map{{"operationId", "get" + command.kind},
                         {"summary", command.summary},
                         {"parameters", in_query},
                         {"responses", Responses(command)}}},
             {"post", Map{{"operationId", "post" + command.kind},
                          {"summary", command.summary},
                          {"requestBody", in_body},
                          {"responses", Responses(command)}}}};
}

}  // namespace

std::string RouteOf(const Command& command) { return ReplaceAll(command.name, " ", "/"); }

std::vector<Parameter> ApiParameters(const Command& command) {
  std::vector<Parameter> parameters = RemoteParameters(command);
  parameters.push_back({.name = "output",
                        .value_name = "json|yaml|csv|markdown|html|table",
                        .help = "The format",
                        .fallback = "json"});
  parameters.push_back(LanguageParameter("The language of a report. JSON stays English"));
  return parameters;
}

Json OpenApiDocument() {
  Map paths;
  Map schemas = {{"Error", SchemaFromOutline("{error: {message remedy: string}}")}};
  for (const Command& command : Commands()) {
    paths.emplace_back("/api/v1/" + RouteOf(command), PathOf(command));
    schemas.emplace_back(command.kind, ResultSchema(command));
  }
  return Map{
      {"openapi", "3.1.0"},
      {"info", Map{{"title", "gpuplan"},
                   {"version", GPUPLAN_VERSION},
                   {"description",
                    "Read-only answers about GPUs on Kubernetes. Ratios run from 0 to 1, and null is not "
                    "measured."}}},
      {"security", Json::Array{Map(), Map{{"token", Json::Array()}}}},
      {"paths", std::move(paths)},
      {"components", Map{{"securitySchemes", Map{{"token", Map{{"type", "http"}, {"scheme", "bearer"}}}}},
                         {"schemas", std::move(schemas)}}}};
}

}  // namespace gpuplan
