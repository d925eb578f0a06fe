#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/collections.h"
#include "model/inputs.h"
#include "sources/http/endpoint.h"

namespace gpuplan {

struct Resource {
  std::string kind;
  std::string plural;
  std::string api_version = "v1";
  bool metadata_only = false;
  bool is_namespaced = false;
  std::string only_namespace;
  std::string field_selector;

  [[nodiscard]] std::string Group() const;
};

struct ListError {
  enum class Cause { kAbsent, kForbidden, kOther };

  Error error;
  Cause cause = Cause::kOther;
};

struct ListSink {
  std::function<void(JsonView item)> item;
  std::function<void()> restart;  // Forget the items so far: the list expired, and is read again.
  Detail detail = Detail::kHoldings;
};

// Reads from one API server. It only ever sends GET.
class KubeClient {
 public:
  KubeClient(std::shared_ptr<Endpoint> endpoint, std::function<void(std::string)> progress)
      : endpoint_(std::move(endpoint)), progress_(std::move(progress)) {}

  // A page at a time.
  tl::expected<void, ListError> List(const Resource& resource, const ListSink& sink);

  // How the server serves a kind of an API group. Empty if it does not.
  Result<std::optional<Resource>> Discover(std::string_view group, std::string_view kind);

  // A document that does not change, such as /version.
  Result<JsonDocument> Get(const std::string& path);

  // Empty if there is none.
  Result<std::optional<JsonDocument>> GetConfigMap(const std::string& ns, const std::string& name);

  // Asks for one item, only to learn whether that is allowed.
  void Probe(const Resource& resource);

  // Those that were tried so far.
  [[nodiscard]] const std::vector<Right>& Rights() const { return rights_; }
  [[nodiscard]] const std::shared_ptr<Endpoint>& Server() const { return endpoint_; }

 private:
  void NoteRight(const Resource& resource, const HttpReply& reply);

  std::shared_ptr<Endpoint> endpoint_;
  std::function<void(std::string)> progress_;
  std::vector<Right> rights_;
  NameMap<JsonDocument> discovery_;  // By path.
};

}  // namespace gpuplan
