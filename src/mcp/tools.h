#pragma once

#include "mcp/session.h"

// A tool for each command of the table.
namespace gpuplan {

Json ListTools(const McpSession::Options& options);
Result<const Command*> FindTool(std::string_view name);

// What goes wrong is part of the result, so that the model can correct itself.
Json CallTool(const Command& command, JsonView arguments, Service& service,
              const McpSession::Options& options);

}  // namespace gpuplan
