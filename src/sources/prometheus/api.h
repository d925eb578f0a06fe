#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/metrics/raw_series.h"
#include "model/history.h"
#include "sources/http/endpoint.h"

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

struct QueryError {
  Error error;
  bool too_large = false;  // A shorter range may work.
  bool rejected = false;   // The store works, and would not run this query.
};

class PrometheusApi {
 public:
  using Answer = tl::expected<std::vector<RawSeries>, QueryError>;

  explicit PrometheusApi(PrometheusAddress address) : address_(std::move(address)) {}

  Answer Query(const std::string& query, Time at);
  // One point at the end of each step of the range.
  Answer QueryRange(const std::string& query, const Range& range);

  [[nodiscard]] const std::string& Name() const { return address_.name; }
  std::vector<std::string> TakeWarnings() { return std::exchange(warnings_, {}); }

 private:
  Answer Call(std::string_view method, std::string parameters);
  [[nodiscard]] QueryError Explain(const HttpReply& reply) const;

  PrometheusAddress address_;
  std::vector<std::string> warnings_;
};

// A PromQL string literal.
std::string QuotePromql(std::string_view text);

}  // namespace gpuplan
