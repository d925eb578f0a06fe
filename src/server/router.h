#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "server/body.h"
#include "server/guard.h"

namespace gpuplan {

// Answers every path of the server. For any thread.
class Router {
 public:
  Router(Service& service, Guard guard);

  WebReply Answer(const WebRequest& request);
  [[nodiscard]] bool IsQuick(const WebRequest& request) const;

 private:
  using Content = Result<std::shared_ptr<const Body>>;

  WebReply Route(const WebRequest& request);
  WebReply RouteViewer(const WebRequest& request, const Viewer& viewer);
  WebReply CommandReply(const Command& command, const WebRequest& request, const Viewer& viewer);
  Content CommandContent(const Command& command, const WebRequest& request, const Viewer& viewer);
  Content MetaContent(const WebRequest& request, const Viewer& viewer);
  WebReply MetricsReply(const WebRequest& request, const Viewer& viewer);
  WebReply McpReply(const WebRequest& request, const Viewer& viewer);
  [[nodiscard]] WebReply ReplyWith(const Content& content, const WebRequest& request) const;
  // Until the next refresh, it is made once.
  Content Cached(const std::string& key, const std::function<Content()>& make);

  Service& service_;
  const Guard guard_;
  NameMap<std::shared_ptr<const Body>> files_;
  const Body openapi_;
  OnceCache<Content> contents_;
  std::atomic<uint64_t> generation_ = 0;
  std::mutex counting_;
  std::map<unsigned, uint64_t> replies_;
};

}  // namespace gpuplan
