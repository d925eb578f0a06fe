#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/service/service.h"

namespace gpuplan {

// Answers the Model Context Protocol's messages. It keeps no state between them, whatever carries them.
class McpSession {
 public:
  struct Options {
    Viewer viewer;
    std::vector<std::string>
        allowed_folders;     // Canonical. If there are any, tools can read files under them.
    bool refreshes = false;  // Nothing else keeps the service fresh.
  };

  McpSession(Service& service, Options options) : service_(service), options_(std::move(options)) {}

  struct Reply {
    std::optional<std::string> text;  // None for a notification.
    bool malformed = false;
  };
  [[nodiscard]] Reply Handle(std::string_view message) const;

  static bool Speaks(std::string_view version);

 private:
  [[nodiscard]] std::optional<Json> HandleOne(JsonView message) const;

  Service& service_;
  Options options_;
};

}  // namespace gpuplan
