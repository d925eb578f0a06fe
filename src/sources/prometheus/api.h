#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sources/http/endpoint.h"
#include "sources/prometheus/query_engine.h"

namespace gpuplan {

// Where a Prometheus-compatible HTTP API is.
struct PrometheusAddress {
  std::shared_ptr<Endpoint> endpoint;
  std::string prefix;  // Before /api/v1.
  std::string name;    // For messages.
  std::vector<std::string> headers;
  bool through_api_server = false;
  bool signed_requests = false;
};

class PrometheusApi : public QueryEngine {
 public:
  explicit PrometheusApi(PrometheusAddress address) : address_(std::move(address)) {}

  Answer Query(const std::string& query, Time at) override;
  Answer QueryRange(const std::string& query, const Range& range) override;
  std::vector<KnownAlert> AlertRules() override;

  [[nodiscard]] std::string Name() const override { return address_.name; }
  std::vector<std::string> TakeWarnings() override { return std::exchange(warnings_, {}); }

 private:
  Answer Call(std::string_view method, std::string parameters, std::string_view hints = "");
  [[nodiscard]] QueryError Explain(const HttpReply& reply) const;

  PrometheusAddress address_;
  std::vector<std::string> warnings_;
};

}  // namespace gpuplan
