#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/service/service.h"
#include "server/address.h"
#include "server/http.h"

namespace gpuplan {

// Decides who may ask, and what they may see.
class Guard {
 public:
  static std::vector<Parameter> Parameters();
  // Refuses to leave an address that others can reach without a way to tell who they are.
  static Result<Guard> From(const Values& values, const ListenAddress& address);

  // The refusal of a request that a page of another site may have caused, if it is one.
  [[nodiscard]] std::optional<WebReply> CheckSite(const WebRequest& request) const;
  [[nodiscard]] tl::expected<Viewer, WebReply> Identify(const WebRequest& request) const;

 private:
  Status ReadTokens(const std::string& path);
  [[nodiscard]] bool IsOurName(std::string_view host) const;
  [[nodiscard]] tl::expected<Viewer, WebReply> ViewerOfGroups(std::string_view groups) const;

  NameMap<Viewer> tokens_;  // By a secret digest, so that the time a search takes says nothing about them.
  std::vector<Network> proxies_;
  std::string user_header_;
  std::string groups_header_;
  NameMap<Viewer> groups_;
  std::vector<std::string> hosts_;
};

}  // namespace gpuplan
