#include "cli/serve.h"

#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <thread>

#if defined(GPUPLAN_JEMALLOC)
#include <jemalloc/jemalloc.h>
#elif defined(__GLIBC__)
#include <malloc.h>
#endif

#include "base/quantity.h"
#include "cli/console.h"
#include "cli/output.h"
#include "commands/common_parameters.h"
#include "mcp/session.h"
#include "server/listener.h"
#include "server/router.h"
#include "sources/files/dumps.h"
#include "sources/load.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

void ReturnFreeMemory() {
#if defined(GPUPLAN_JEMALLOC)
  mallctl(fmt::format("arena.{}.purge", MALLCTL_ARENAS_ALL).c_str(), nullptr, nullptr, nullptr, 0);
#elif defined(__GLIBC__)
  malloc_trim(0);
#endif
}

std::vector<Parameter> ServiceParameters() {
  std::vector<Parameter> parameters =
      InGroup("Freshness", {{.name = "refresh",
                             .value_name = "DURATION",
                             .help = "The time between readings of the sources; 0s for never",
                             .fallback = "1m"},
                            {.name = "history-cache",
                             .value_name = "SIZE",
                             .help = "The most history to hold",
                             .fallback = "256Mi"}});
  Append(parameters, FilterParameters({"cluster"}));
  Append(parameters, ProfilerParameters());
  return parameters;
}

bool ReadsStdin(const SourceOptions& options) {
  return std::ranges::any_of(options.files, [](const auto& entry) { return Has(entry.second, "-"); });
}

Result<ServiceOptions> ServiceOptionsFrom(const Values& values, const SourceOptions& sources,
                                          const Settings& settings) {
  RETURN_IF_ERROR(CheckMutes(settings.muted));
  ServiceOptions options{
      .sources = sources, .settings = settings, .source_flags = values.Repeat(SourceParameters())};
  options.sources.progress = [](auto&, auto&) {};
  options.sources.may_prompt = false;
  ASSIGN_OR_RETURN(options.refresh, values.Parse("refresh", ParseDurationValue));
  // A pipe cannot be read twice.
  for (const auto& [cluster, paths] : sources.files) {
    if (!std::ranges::all_of(paths, CanBeReadAgain)) options.refresh = 0s;
  }
  const std::optional<int64_t> bytes = ParseQuantity(values.Text("history-cache"));
  if (!bytes || *bytes < 0) return BadInput("--history-cache: it is not a size", "Write it as 256Mi or 1Gi.");
  options.cache_bytes = static_cast<size_t>(*bytes);
  return options;
}

// Keeps a service fresh from a thread of its own, and says on stderr when a source goes and comes back.
class Refresher {
 public:
  explicit Refresher(Service& service) : service_(service), thread_([this] { Loop(); }) {}
  Refresher(const Refresher&) = delete;
  Refresher& operator=(const Refresher&) = delete;
  ~Refresher() {
    Stop();
    thread_.join();
  }

  // Returns false if a refresh is under way, which may take as long as a time-out.
  bool Stop() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    wake_.notify_all();
    return !busy_;
  }

 private:
  void RefreshOnce() {
    try {
      service_.Refresh();
    } catch (const std::bad_alloc&) {
      PrintNotes("warning", {"out of memory while reading the clusters"});
    }
    ReturnFreeMemory();  // The last reading was as large as this one, and is free now.
  }

  void Report() {
    const std::optional<Error> trouble = service_.LastStatus().trouble;
    const std::string text = trouble ? fmt::format("{}. {}", trouble->message, trouble->remedy) : "";
    if (std::exchange(last_trouble_, text) != text) {
      PrintNotes(trouble ? "warning" : "note", {trouble ? text : "every source can be read again"});
    }
  }

  void Loop() {
    const Duration interval = service_.Options().refresh;
    if (service_.LastStatus().generation == 0) RefreshOnce();
    std::unique_lock lock(mutex_);
    while (true) {
      busy_ = false;
      Report();
      // A source that is down is tried again sooner, so that its return is soon seen.
      const bool is_awaited = !service_.LastStatus().has_data && service_.Options().sources.files.empty();
      const Duration wait = interval == 0s || (!last_trouble_.empty() && interval > 10s) ? 10s : interval;
      if ((interval == 0s && !is_awaited) || wake_.wait_for(lock, wait, [&] { return stopping_; })) return;
      busy_ = true;
      lock.unlock();
      RefreshOnce();
      lock.lock();
    }
  }

  Service& service_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  bool busy_ = true;
  std::string last_trouble_;
  std::thread thread_;
};

// Without a desktop, the opener would start a text browser in this terminal.
void OpenInBrowser(const std::string& url) {
#ifdef __APPLE__
  const char* opener = "open";
#else
  const char* opener = "xdg-open";
  if (Environment("DISPLAY").empty() && Environment("WAYLAND_DISPLAY").empty()) return;
#endif
  if (!RunProgram({.argv = {"sh", "-c", R"("$0" "$1" >/dev/null 2>&1 &)", opener, url}}, 5s)) {
    PrintNotes("note", {"open that address in a browser"});
  }
}

// Of at most `longest` bytes: the rest of a longer one is dropped, and it then fails to parse.
std::optional<std::string> ReadLine(size_t longest) {
  std::string line;
  int c = 0;
  while ((c = std::getchar()) != EOF && c != '\n') {
    if (line.size() < longest) line.push_back(static_cast<char>(c));
  }
  return c == EOF && line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace

const Command& ServeCommand() {
  static const Command kCommand = [] {
    Command command{
        .name = "serve",
        .summary = "The web page, the API, MCP over HTTP, and metrics",
        .examples = {"gpuplan serve --all-contexts --open",
                     "gpuplan serve --listen 0.0.0.0:8477 --listen-token-file tokens"},
        .parameters = InGroup(
            "Server",
            {{.name = "listen",
              .value_name = "HOST:PORT",
              .help = "Port 0 takes any that is free",
              .fallback = "127.0.0.1:8477"},
             {.name = "open", .help = "Open the page in a browser", .kind = Parameter::Kind::kSwitch}})};
    Append(command.parameters, Guard::Parameters());
    Append(command.parameters, ServiceParameters());
    return command;
  }();
  return kCommand;
}

Status RunServe(const Values& values, const SourceOptions& options, const Settings& settings) {
  ASSIGN_OR_RETURN(ListenAddress address, values.Parse("listen", ListenAddress::Parse));
  ASSIGN_OR_RETURN(Guard guard, Guard::From(values, address));
  ASSIGN_OR_RETURN(ServiceOptions wanted, ServiceOptionsFrom(values, options, settings));
  wanted.repeats_questions = true;
#if defined(__GLIBC__) && !defined(GPUPLAN_JEMALLOC)
  mallopt(M_ARENA_MAX, 2);  // Otherwise each worker keeps memory of its own.
#endif
  Service service(std::move(wanted));
  // A wrong flag or file stops it now. A cluster that is down does not, and is waited for in the background.
  if (options.demo || !options.files.empty()) {
    service.Refresh();
    const ServiceStatus status = service.LastStatus();
    if (status.trouble && status.trouble->kind == Error::Kind::kBadInput) return Failure(*status.trouble);
  } else {
    RETURN_IF_ERROR(CheckSources(options, settings));
  }
  Router router(service, std::move(guard));
  ASSIGN_OR_RETURN(const std::unique_ptr<Listener> listener, Listener::Open(address.host, address.port));
  address.port = listener->Port();
  PrintNotes("note", {"listening on " + address.Url()});
  Refresher refresher(service);
  if (values.Given("open")) OpenInBrowser(address.Url());
  const bool finished =
      listener->Run({.answer = [&](const WebRequest& request) { return router.Answer(request); },
                     .is_quick = [&](const WebRequest& request) { return router.IsQuick(request); }});
  // Nothing is written, so nothing is lost by not waiting for a source.
  if (!refresher.Stop() || !finished) _exit(0);
  return Ok();
}

const Command& McpCommand() {
  static const Command kCommand = [] {
    Command command{.name = "mcp",
                    .summary = "The commands as tools for an assistant, over stdin and stdout",
                    .examples = {"gpuplan mcp --all-contexts", "gpuplan mcp --allow-dir ~/captures"},
                    .parameters = InGroup("Tools", {{.name = "allow-dir",
                                                     .value_name = "PATH",
                                                     .help = "Let tools read files under this folder",
                                                     .kind = Parameter::Kind::kRepeated}})};
    Append(command.parameters, ServiceParameters());
    return command;
  }();
  return kCommand;
}

Status RunMcp(const Values& values, const SourceOptions& options, const Settings& settings) {
  constexpr size_t kLongestMessage = 1 << 20;
  if (ReadsStdin(options)) {
    return BadInput("-f: standard input carries the protocol", "Save the input to a file.");
  }
  McpSession::Options session_options{.refreshes = true};
  for (const std::string& path : values.All("allow-dir")) {
    ASSIGN_OR_RETURN(session_options.allowed_folders.emplace_back(),
                     InContext("--allow-dir", CanonicalFolder(path)));
  }
  ASSIGN_OR_RETURN(ServiceOptions wanted, ServiceOptionsFrom(values, options, settings));
  Service service(std::move(wanted));
  const McpSession session(service, std::move(session_options));
  while (const std::optional<std::string> line = ReadLine(kLongestMessage)) {
    const std::optional<std::string> reply = Trim(*line).empty() ? std::nullopt : session.Handle(*line).text;
    if (reply) {
      RETURN_IF_ERROR(WriteToStdout(*reply + "\n"));
    }
  }
  return Ok();
}

}  // namespace gpuplan
