#include "base/program.h"

#include "base/text.h"

namespace gpuplan {
namespace {

bool& IsKubectlPlugin() {
  static bool is_plugin = false;
  return is_plugin;
}

}  // namespace

void SetProgramPath(std::string_view path) {
  IsKubectlPlugin() = path.substr(path.rfind('/') + 1) == "kubectl-gpuplan";
}

std::string ProgramName() { return IsKubectlPlugin() ? "kubectl gpuplan" : "gpuplan"; }

std::string AsInvoked(std::string_view text) {
  return ReplaceAll(text, "`gpuplan ", "`" + ProgramName() + " ");
}

}  // namespace gpuplan
