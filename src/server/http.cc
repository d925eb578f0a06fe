#include "server/http.h"

#include "formats/json/json.h"

namespace gpuplan {

WebReply ErrorReply(unsigned status, const Error& error) {
  const Json json =
      Json::Object{{"error", Json::Object{{"message", error.message}, {"remedy", error.remedy}}}};
  return {status,
          {{"Content-Type", "application/json"}, {"Cache-Control", "no-store"}},
          std::make_shared<const std::string>(ToJsonText(json, 0) + "\n")};
}

void AddSecurityHeaders(WebReply& reply) {
  Append(
      reply.headers,
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"},
       {"Cross-Origin-Resource-Policy", "same-origin"}});
}

}  // namespace gpuplan
