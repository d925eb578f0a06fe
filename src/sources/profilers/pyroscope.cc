// Pyroscope's querier.v1.QuerierService, over the Connect protocol.

#include <protozero/pbf_writer.hpp>

#include "formats/json/json.h"
#include "sources/profilers/profiler.h"

namespace gpuplan::cpu {
namespace {

class Pyroscope : public Profiler {
 public:
  explicit Pyroscope(Endpoint endpoint) : Profiler(std::move(endpoint), "Pyroscope") {}

 protected:
  Result<std::vector<std::string>> LabelNames(const Interval& window) override {
    ASSIGN_OR_RETURN(const JsonDocument reply, Call("LabelNames", {}, window));
    return reply.Root()["names"].Texts();
  }

  Result<std::vector<Total>> Totals(const std::string& selector, const std::vector<std::string>& by,
                                    const Interval& window) override {
    ASSIGN_OR_RETURN(const JsonDocument reply, Call("SelectSeries",
                                                    {{"profileTypeID", kCpuType},
                                                     {"labelSelector", selector},
                                                     {"groupBy", Json::ArrayOf(by)},
                                                     {"step", ToSeconds(window.Length()) / kSteps}},
                                                    window));
    std::vector<Total> totals;
    for (const JsonView series : reply.Root()["series"].Elements()) {
      Total& total = totals.emplace_back(Total{LabelsIn(series["labels"])});
      for (const JsonView point : series["points"].Elements()) {
        // A point holds the step before it, so the first is from before the window.
        if (point["timestamp"].Integer() > Millis(window.start)) {
          total.nanoseconds += point["value"].Number().value_or(0);
        }
      }
    }
    return totals;
  }

  Result<std::string> Merged(const std::string& selector, const Interval& window) override {
    std::string body;
    protozero::pbf_writer request(body);
    request.add_string(1, kCpuType);
    request.add_string(2, selector);
    request.add_int64(3, Millis(window.start));
    request.add_int64(4, Millis(window.end));
    ASSIGN_OR_RETURN(HttpReply reply,
                     Send({PathOf("SelectMergeProfile"), {"Content-Type: application/proto"}, body}));
    RETURN_IF_ERROR(CheckReply(reply));
    return std::move(reply.body);
  }

 private:
  static constexpr const char* kCpuType = "process_cpu:cpu:nanoseconds:cpu:nanoseconds";
  static constexpr int kSteps = 4;

  static int64_t Millis(Time time) { return time.time_since_epoch().count(); }
  static std::string PathOf(std::string_view method) {
    return fmt::format("/querier.v1.QuerierService/{}", method);
  }

  Result<JsonDocument> Call(std::string_view method, Json::Object body, const Interval& window) {
    Append(body, {{"start", Millis(window.start)}, {"end", Millis(window.end)}});
    ASSIGN_OR_RETURN(const HttpReply reply,
                     Send({PathOf(method), {"Content-Type: application/json"}, ToJsonText(body, 0)}));
    return Parse(reply);
  }
};

}  // namespace

std::unique_ptr<Profiler> OpenPyroscope(Endpoint endpoint) {
  return std::make_unique<Pyroscope>(std::move(endpoint));
}

}  // namespace gpuplan::cpu
