#include "report/flame_graph.h"

#include <sodium.h>

#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/text/encodings.h"
#include "report/theme.h"

namespace gpuplan {

std::string FlameGraphHtml(const FlameGraph& graph) {
  // So that no name can end the element.
  const std::string data = ReplaceAll(ToJsonText(graph.data, 0), "<", "\\u003c");
  return fmt::format(
      R"(<style>{}</style><div class="flame"><script type="application/json">{}</script></div>)"
      "\n",
      FlameCss(), data);
}

std::string FlameScriptHtml() { return fmt::format("<script>{}</script>", FlameJs()); }

std::string FlameScriptPolicy() {
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), reinterpret_cast<const unsigned char*>(FlameJs().data()),
                     FlameJs().size());
  return fmt::format("; script-src 'sha256-{}'", EncodeBase64(std::string(digest.begin(), digest.end())));
}

}  // namespace gpuplan
