#include "sources/http/transport.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"
#include "sources/http/libcurl.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

constexpr Duration kConnectTimeout = 10s;

class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& url)
      : valid_(Curl().url_set(url_.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK) {}

  [[nodiscard]] std::string Get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    if (!valid_ || Curl().url_get(url_.get(), part, &text, flags) != CURLUE_OK) return "";
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, Curl().free);
    return text;
  }
  void Set(CURLUPart part, const char* text) { Curl().url_set(url_.get(), part, text, 0); }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{Curl().url(), Curl().url_cleanup};
  bool valid_;
};

using CurlList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

CurlList MakeList(const std::vector<std::string>& lines) {
  curl_slist* list = nullptr;
  for (const std::string& line : lines) list = Curl().slist_append(list, line.c_str());
  return {list, Curl().slist_free_all};
}

size_t AppendBody(char* data, size_t size, size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + size * count > limits::kReplyBytes) return 0;
  body.append(data, size * count);
  return size * count;
}

// kubectl's rules, which differ from libcurl's: upper-case names count, and loopback is never proxied.
std::string ProxyFor(const Connection& connection, const ParsedUrl& url) {
  std::string proxy = connection.proxy_url;
  const std::string host = url.Get(CURLUPART_HOST);
  if (proxy.empty() && host != "localhost" && host != "[::1]" && !host.starts_with("127.")) {
    const std::string variable = url.Get(CURLUPART_SCHEME) + "_proxy";
    proxy = Environment(Upper(variable).c_str());
    if (proxy.empty()) proxy = Environment(variable.c_str());
  }
  return proxy.starts_with("socks5://") ? ReplaceAll(proxy, "socks5://", "socks5h://") : proxy;
}

void SetPem(CURL* curl, CURLoption option, const std::string& pem) {
  if (pem.empty()) return;
  std::string bytes = pem;
  curl_blob blob{bytes.data(), bytes.size(), CURL_BLOB_COPY};
  Curl().easy_setopt(curl, option, &blob);
}

void SetTls(CURL* curl, const Connection& connection, const Credential& credential) {
  Curl().easy_setopt(curl, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  Curl().easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, connection.insecure ? 0L : 1L);
  Curl().easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, connection.insecure ? 0L : 2L);
  // A CA that is named replaces the system's.
  if (!connection.ca_pem.empty()) Curl().easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  SetPem(curl, CURLOPT_CAINFO_BLOB, connection.ca_pem);
  SetPem(curl, CURLOPT_SSLCERT_BLOB, credential.certificate_pem);
  SetPem(curl, CURLOPT_SSLKEY_BLOB, credential.key_pem);
}

void SetAuthorization(CURL* curl, const Credential& credential, std::vector<std::string>& headers) {
  if (!credential.user.empty()) {
    Curl().easy_setopt(curl, CURLOPT_USERNAME, credential.user.c_str());
    Curl().easy_setopt(curl, CURLOPT_PASSWORD, credential.password.c_str());
  }
  const bool signs = !credential.sigv4_region.empty();
  if (signs) {
    Curl().easy_setopt(curl, CURLOPT_AWS_SIGV4,
                       fmt::format("aws:amz:{}:aps", credential.sigv4_region).c_str());
  }
  if (!credential.token.empty()) {
    headers.push_back((signs ? "X-Amz-Security-Token: " : "Authorization: Bearer ") + credential.token);
  }
}

TransportError ExplainTransport(CURLcode code, std::string_view detail, const Connection& connection,
                                const std::string& proxy) {
  const std::string server = PublicUrl(connection.url);
  const std::string reached =
      proxy.empty() ? server : fmt::format("{} through the proxy {}", server, PublicUrl(proxy));
  const auto fail = [](std::string message, std::string remedy, bool cut_short = false) {
    return TransportError{Unavailable(std::move(message), std::move(remedy)).value(), cut_short};
  };
  const std::string check_address =
      "Check the address, that the server is running, and any VPN, tunnel or port-forward.";
  if (Contains(detail, "certificate required") || Contains(detail, "bad certificate") ||
      Contains(detail, "unknown ca")) {
    return fail(fmt::format("{} refused the TLS handshake: {}", server, detail),
                "It wants a client certificate that it trusts.");
  }
  switch (code) {
    case CURLE_COULDNT_CONNECT:
      return fail(fmt::format("cannot connect to {}: connection refused or no route", reached),
                  check_address);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
      return fail(fmt::format("cannot connect to {}: the host name does not resolve", reached),
                  check_address);
    case CURLE_OPERATION_TIMEDOUT:
      return fail(
          fmt::format("timed out waiting for {}", reached),
          fmt::format(
              "Check that it is healthy and reachable. If it is only slow, raise --request-timeout from {}.",
              FormatDuration(connection.timeout)));
    case CURLE_PEER_FAILED_VERIFICATION:
      return fail(
          fmt::format("the certificate of {} is not trusted: {}", server, detail),
          fmt::format("Name the CA that signed it with --{}certificate-authority.", connection.flag_prefix));
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
      return fail(fmt::format("a certificate or key cannot be used: {}", detail),
                  "Check that each is PEM, and that the key belongs to the certificate.");
    case CURLE_SSL_CONNECT_ERROR:
      return fail(fmt::format("the TLS handshake with {} failed: {}", reached, detail),
                  "Check that this port serves https.");
    case CURLE_WRITE_ERROR:
      return fail(fmt::format("the reply of {} is larger than the limit of {} MiB", server,
                              limits::kReplyBytes >> 20),
                  "Check that the address is the right one.");
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_BAD_CONTENT_ENCODING:
      return fail(fmt::format("the reply of {} was cut short: {}", reached, detail),
                  "Try again. If it persists, check the time-outs of any proxy or load balancer in between.",
                  true);
    default:
      return fail(fmt::format("the request to {} failed: {}", reached, detail), check_address);
  }
}

}  // namespace

tl::expected<HttpReply, TransportError> Transport::Send(const Connection& connection,
                                                        const Credential& credential,
                                                        const HttpRequest& request) {
  if (Status opened = OpenLibcurl(); !opened) return tl::unexpected(TransportError{opened.error()});
  if (!handle_) handle_.reset(Curl().easy_init(), Curl().easy_cleanup);
  CURL* curl = handle_.get();
  Curl().easy_reset(curl);

  std::vector<std::string> headers = connection.headers;
  headers.insert(headers.end(), request.headers.begin(), request.headers.end());
  SetAuthorization(curl, credential, headers);
  if (std::ranges::any_of(
          headers, [](const std::string& line) { return line.find_first_of("\r\n") != std::string::npos; })) {
    return tl::unexpected(
        TransportError{BadInput("a token or header holds a line break", "Give it as one line.").value()});
  }

  ParsedUrl url(connection.url + request.path);
  const std::string proxy = ProxyFor(connection, url);
  std::vector<std::string> connect_to;
  if (!connection.tls_server_name.empty()) {
    // The name is for the handshake alone: the connection and the Host header keep the server's address.
    const std::string address = url.Get(CURLUPART_HOST) + ":" + url.Get(CURLUPART_PORT, CURLU_DEFAULT_PORT);
    connect_to.push_back("::" + address);
    headers.push_back("Host: " + address);
    url.Set(CURLUPART_HOST, connection.tls_server_name.c_str());
  }
  const CurlList header_list = MakeList(headers);
  const CurlList connect_to_list = MakeList(connect_to);

  HttpReply reply;
  std::array<char, CURL_ERROR_SIZE> detail{};
  Curl().easy_setopt(curl, CURLOPT_URL, url.Get(CURLUPART_URL).c_str());
  Curl().easy_setopt(curl, CURLOPT_CONNECT_TO, connect_to_list.get());
  Curl().easy_setopt(curl, CURLOPT_PROXY, proxy.c_str());
  if (!connection.proxy_url.empty()) Curl().easy_setopt(curl, CURLOPT_NOPROXY, "");
  Curl().easy_setopt(curl, CURLOPT_HTTPHEADER, header_list.get());
  Curl().easy_setopt(curl, CURLOPT_USERAGENT, "gpuplan");
  if (connection.compress) Curl().easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  if (request.form) Curl().easy_setopt(curl, CURLOPT_POSTFIELDS, request.form->c_str());
  Curl().easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  Curl().easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(kConnectTimeout.count()));
  Curl().easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(connection.timeout.count()));
  Curl().easy_setopt(curl, CURLOPT_WRITEFUNCTION, AppendBody);
  Curl().easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  Curl().easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  SetTls(curl, connection, credential);

  const CURLcode code = Curl().easy_perform(curl);
  Curl().easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) {
    return tl::unexpected(ExplainTransport(code, detail[0] != 0 ? detail.data() : Curl().easy_strerror(code),
                                           connection, proxy));
  }
  curl_off_t retry_after = 0;
  Curl().easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  Curl().easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  if (retry_after > 0) reply.retry_after = std::chrono::seconds(std::min<curl_off_t>(retry_after, 86400));
  return reply;
}

Status CheckUrl(const std::string& url) {
  RETURN_IF_ERROR(OpenLibcurl());
  const std::string scheme = ParsedUrl(url).Get(CURLUPART_SCHEME);
  if ((scheme == "http" || scheme == "https") && url.find_first_of("?#") == std::string::npos) return Ok();
  return BadInput(fmt::format("\"{}\" is not a base URL", PublicUrl(url)),
                  "Write it as http://HOST:PORT or https://HOST:PORT/PREFIX.");
}

std::string PublicUrl(const std::string& url) {
  const size_t scheme = url.find("://");
  const size_t host = scheme == std::string::npos ? 0 : scheme + 3;
  const size_t at = url.rfind('@');
  const std::string shown =
      at == std::string::npos || at < host ? url : url.substr(0, host) + url.substr(at + 1);
  return shown.substr(0, shown.find_first_of("?#"));
}

}  // namespace gpuplan
