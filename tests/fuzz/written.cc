#include "formats/config/kubeconfig.h"
#include "formats/config/settings_file.h"
#include "formats/objects/launch.h"
#include "formats/objects/manifests.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"

namespace gpuplan::fuzz {

// The YAML that people write themselves. No path or command in it is followed.
void FuzzWritten(std::string_view input) {
  Manifests manifests;
  Succeeded(ReadManifests(input, manifests));
  Succeeded(ReadScenario(input));
  Succeeded(ReadNewService(input));
  Succeeded(ParseSettings(input, "/folder"));
  Succeeded(ParseKubeconfig(input, "/folder"));
}

}  // namespace gpuplan::fuzz
