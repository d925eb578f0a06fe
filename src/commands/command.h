#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands/fleet.h"
#include "commands/parameters.h"
#include "formats/json/json.h"
#include "model/finding.h"
#include "report/document.h"
#include "sources/options.h"

namespace gpuplan {

// What a front end gives a command.
struct Request {
  const Values& values;
  const Settings& settings;
  std::function<Result<std::shared_ptr<const Fleet>>(const Needs&)> load;
  std::string source_flags;  // For commands to paste.
  Progress progress = [](auto&, auto&) {};
  bool reads_files = false;                // Only on the command line. Elsewhere, content is given as it is.
  const SourceOptions* sources = nullptr;  // Only on the command line, for what is not read as a fleet.
  const SourceOptions* served = nullptr;   // Those of the server, which no caller can change.
};

struct Content {
  std::string name;  // For errors.
  std::string text;
};

// Of a parameter that takes content. A folder gives each of its manifests.
Result<std::vector<Content>> ContentsOf(const Request& request, std::string_view parameter);

// What a document is asked to show, once the findings are muted and the notes known.
struct View {
  const std::vector<Finding>& findings;
  size_t assumptions = 0;
  bool complete = true;
  bool brief = false;  // One screen of a terminal.
};

// Required data is missing. The result is still shown, and says which.
struct Unjudged {
  Message cause;
  Message remedy;
};

// A command's result. Its forms are made on demand, since only one is wanted and each can be large.
struct Answer {
  std::shared_ptr<const Fleet> fleet;
  std::vector<Note> notes;  // Beyond the fleet's.
  std::vector<Finding> findings;
  std::optional<Unjudged> unjudged;
  std::vector<Content> files_to_save;  // That a flag of the command line asked for, by path.

  std::function<Json::Object()> json;
  std::function<Document(const View&)> document;
  std::function<DataTable()> table;
  std::function<std::string()> manifests;  // If set, it is what the terminal and -o yaml show.
  std::any result;  // A shared pointer to the analysis's own, for forms that only one front end has.

  template <typename T>
  [[nodiscard]] const T* ResultAs() const {
    const auto* held = std::any_cast<std::shared_ptr<const T>>(&result);
    return held != nullptr ? held->get() : nullptr;
  }
};

struct Command {
  std::string name;  // One word or two.
  std::string kind;  // In its JSON.
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Parameter> parameters;    // Beyond those of the sources and the output.
  std::vector<std::string> long_lists;  // Those that are paged, the main one first.
  std::string outline;                  // Of its own members in JSON: see schema.h.
  Result<Answer> (*run)(const Request&) = nullptr;
  bool is_answered_ahead = true;  // A server repeats its recent questions with each refresh.
  bool is_about_gpus = false;     // If no cluster has one, the result says so, and what to check.
};

// The one table from which every front end is made.
const std::vector<Command>& Commands();

Command StatusCommand();
Command InventoryCommand();
Command WasteCommand();
Command ForecastCommand();
Command TrendCommand();
Command QuotaCommand();
Command ExplainCommand();
Command SimulateCommand();
Command PlanMigCommand();
Command ReplayCommand();
Command PlanQuotasCommand();
Command CpuCommand();
Command PlanAlertsCommand();
Command AssessCommand();
Command DiffCommand();
Command DoctorCommand();

}  // namespace gpuplan
