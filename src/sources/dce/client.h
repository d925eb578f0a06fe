#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sources/dce/login.h"
#include "sources/http/endpoint.h"
#include "sources/prometheus/query_engine.h"

// DaoCloud Enterprise 5. Only GET is used, though its batch queries only read too.
namespace gpuplan {

class DceClient {
 public:
  explicit DceClient(const DceLogin& login);

  Result<JsonDocument> Get(const std::string& path);
  // Every page of a list under /apis/kpanda.io/v1alpha1. `path` may have a query.
  Status List(const std::string& path, const std::function<void(JsonView)>& visit);

  // Those that have GPUs, or all of them if none says that it has.
  Result<std::vector<std::string>> GpuClusters();

 private:
  std::string host_;
  Endpoint endpoint_;
};

constexpr std::string_view kKpanda = "/apis/kpanda.io/v1alpha1";

// PromQL over one cluster's metrics in Insight, whose replies have a shape of their own.
class InsightApi : public QueryEngine {
 public:
  InsightApi(std::shared_ptr<DceClient> client, std::string cluster)
      : client_(std::move(client)), cluster_(std::move(cluster)) {}

  Answer Query(const std::string& query, Time at) override;
  Answer QueryRange(const std::string& query, const Range& range) override;
  [[nodiscard]] std::string Name() const override { return "Insight"; }

 private:
  Answer Call(std::string_view method, const std::string& query, const std::string& times);

  std::shared_ptr<DceClient> client_;
  std::string cluster_;
};

}  // namespace gpuplan
