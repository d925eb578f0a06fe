#include "sources/prometheus/discovery.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/text.h"
#include "formats/objects/fields.h"
#include "formats/text/encodings.h"
#include "sources/prometheus/connect.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

constexpr size_t kMostProbes = 6;
constexpr const char* kNameIt = "Name the store with --prometheus URL.";

struct KnownStore {
  std::string_view selector;  // "K/" stands for "app.kubernetes.io/".
  std::string_view prefix;
};

// Stores that hold more history come first.
constexpr auto kKnownStores = std::to_array<KnownStore>({
    {"K/name=vmsingle"},
    {"K/name=victoria-metrics-single"},
    {"K/name=vmselect", "/select/0/prometheus"},
    {"K/component=vmselect", "/select/0/prometheus"},
    {"app=vmselect", "/select/0/prometheus"},
    {"K/component=query,K/name=thanos"},
    {"K/name=thanos-query"},
    {"app=thanos-query"},
    {"app=thanos-querier"},
    {"K/name=mimir,K/component=query-frontend", "/prometheus"},
    {"app=kube-prometheus-stack-prometheus"},
    {"app=prometheus,component=server"},
    {"app=prometheus-server"},
    {"app=prometheus-operator-prometheus"},
    {"app=rancher-monitoring-prometheus"},
    {"app=prometheus-prometheus"},
    {"K/name=prometheus,K/component=server"},
    {"app=stack-prometheus"},
    {"operated-prometheus=true"},
    {"K/name=prometheus"},
    {"app=prometheus"},
});

struct StoreService {
  const KnownStore* store = nullptr;
  std::string ns;
  std::string name;
  std::string port;
  bool https = false;
};

bool HasLabels(const Labels& labels, std::string_view selector) {
  return std::ranges::all_of(Split(selector, ','), [&](std::string_view pair) {
    const size_t equals = pair.find('=');
    return labels[ReplaceAll(pair.substr(0, equals), "K/", "app.kubernetes.io/")] == pair.substr(equals + 1);
  });
}

// Charts also expose gRPC and sidecar ports, sometimes first.
size_t PortRank(JsonView port) {
  constexpr auto kBestNames =
      std::to_array<std::string_view>({"http-web", "web", "http", "http-metrics", "https"});
  const std::string name = port["name"].Text();
  if (Contains(name, "grpc")) return kBestNames.size() + 1;
  return static_cast<size_t>(std::ranges::find(kBestNames, name) - kBestNames.begin());
}

std::optional<StoreService> AsStoreService(JsonView service) {
  const Labels labels = DecodeLabels(service["metadata"]["labels"]);
  const auto* store = std::ranges::find_if(
      kKnownStores, [&](const KnownStore& known) { return HasLabels(labels, known.selector); });
  const std::vector<JsonView> ports = service["spec"]["ports"].Elements();
  if (store == kKnownStores.end() || ports.empty()) return std::nullopt;
  const JsonView port = *std::ranges::min_element(ports, {}, PortRank);
  return StoreService{store, service["metadata"]["namespace"].Text(), service["metadata"]["name"].Text(),
                      port["port"].Text(),
                      port["name"].Text().starts_with("https") || port["port"].Integer() == 443};
}

PrometheusAddress AddressOf(const StoreService& service, const KubeClient& client, bool in_cluster) {
  PrometheusAddress address{.prefix = std::string(service.store->prefix),
                            .name = fmt::format("{}/{}:{}", service.ns, service.name, service.port)};
  if (in_cluster) {
    const Connection direct{.url = fmt::format("{}://{}.{}.svc:{}", service.https ? "https" : "http",
                                               service.name, service.ns, service.port),
                            .timeout = client.Server()->Timeout(),
                            .flag_prefix = "prometheus-"};
    address.endpoint = std::make_shared<Endpoint>(direct, [] { return Result<Credential>(); });
    return address;
  }
  address.endpoint = client.Server();
  address.through_api_server = true;
  address.prefix = fmt::format("/api/v1/namespaces/{}/services/{}{}:{}/proxy{}", PercentEncode(service.ns),
                               service.https ? "https:" : "", PercentEncode(service.name),
                               PercentEncode(service.port), address.prefix);
  return address;
}

}  // namespace

Result<std::unique_ptr<PrometheusStore>> DiscoverPrometheus(KubeClient& client, bool in_cluster,
                                                            const PrometheusSettings& settings,
                                                            const std::vector<Time>& moments) {
  std::vector<StoreService> services;
  const ListSink sink{.item =
                          [&](JsonView item) {
                            if (auto service = AsStoreService(item)) services.push_back(*std::move(service));
                          },
                      .restart = [&] { services.clear(); }};
  if (const auto listed = client.List({"Service", "services"}, sink); !listed) {
    const Error& error = listed.error().error;
    return Unavailable("looking for Prometheus: " + error.message,
                       fmt::format("{} Or name the store with --prometheus URL.", error.remedy));
  }
  if (services.empty()) {
    return Unavailable("no Prometheus, Thanos, Mimir or VictoriaMetrics Service was found", kNameIt);
  }
  std::ranges::sort(services, {}, [](const StoreService& service) {
    return std::tie(service.store, service.ns, service.name);
  });
  services.resize(std::min(services.size(), kMostProbes));

  const Duration timeout = client.Server()->Timeout();
  const Time give_up = Now() + timeout * 3 / 2;  // After two candidates that hang.
  std::optional<Error> first_error;
  std::vector<std::string> tried;
  for (const StoreService& service : services) {
    if (timeout > Duration::zero() && Now() > give_up) break;
    PrometheusAddress address = AddressOf(service, client, in_cluster);
    address.headers = TenantHeaders(settings);
    auto store = std::make_unique<PrometheusStore>(std::make_unique<PrometheusApi>(std::move(address)),
                                                   settings.qps_query);
    Result<PrometheusStore::Metrics> metrics;
    for (auto at = moments.begin(); at != moments.end() && metrics && metrics->empty(); ++at) {
      metrics = store->PresentMetrics(*at);
    }
    if (metrics && !metrics->empty()) return store;
    if (!metrics && !first_error) first_error = metrics.error().In("Prometheus " + store->Name());
    tried.push_back(store->Name());
  }
  if (first_error) return Failure(*first_error);
  return Unavailable(
      fmt::format("there are no GPU metrics in {}", JoinSome(tried)),
      "Check that dcgm-exporter runs and is scraped, or name another store with --prometheus URL.");
}

}  // namespace gpuplan
