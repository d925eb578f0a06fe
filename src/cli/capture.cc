#include "cli/capture.h"

#include <unistd.h>

#include "cli/console.h"
#include "cli/output.h"
#include "commands/capture.h"

namespace gpuplan {

const Command& CaptureCommand() {
  static const Command kCommand{.name = "capture",
                                .summary = "Save the objects and their history in one file, for -f",
                                .examples = {"gpuplan capture --all-contexts --out fleet.capture",
                                             "gpuplan capture --redact --window 2d --out bug.capture"},
                                .parameters = CaptureParameters()};
  return kCommand;
}

Status RunCapture(const Values& values, const SourceOptions& options, const Settings& settings) {
  const std::string path = values.Text("out");
  if (path.empty() || (path == "-" && isatty(STDOUT_FILENO) != 0)) {
    return BadInput("capture needs a file to write", "Add --out PATH.");
  }
  ASSIGN_OR_RETURN(const CaptureFile file, MakeCapture(values, options, settings));
  PrintNotes("warning", file.warnings);
  if (values.Given("strict") && !file.complete) return NotComplete();
  RETURN_IF_ERROR(path == "-" ? WriteToStdout(file.bytes) : WriteWholeFile(path, file.bytes));
  PrintNotes("note", {file.summary});
  return Ok();
}

}  // namespace gpuplan
