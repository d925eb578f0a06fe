#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands/outcome.h"
#include "formats/json/view.h"

// A command as the API and MCP offer it: only its remote parameters, named in camelCase.
namespace gpuplan {

using Given = NameMap<std::vector<std::string>>;

std::string CamelCase(std::string_view flag);

// Its own, then those of paging.
std::vector<Parameter> RemoteParameters(const Command& command);

// An object whose members are scalars or lists of them. Null is as if absent.
Result<Given> GivenIn(JsonView object);

// Refuses what is not one of `parameters`, and returns the rest under the names of their flags.
Result<Given> CheckGiven(const std::vector<Parameter>& parameters, const Given& given);

// A JSON Schema for one parameter's value, and for an object of them.
Json::Object ValueSchema(const Parameter& parameter);
Json ParametersSchema(const std::vector<Parameter>& parameters);

// An error that names a flag, with its name as a parameter.
Error InRemoteTerms(Error error, const std::vector<Parameter>& parameters);

}  // namespace gpuplan
