#include "simulator/report/trace.h"

#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sdk/base/json.h"

namespace npukit::sim {
namespace {

struct Track {
  int process;
  int thread;
};

constexpr Track kExecutions{1, 1};
constexpr Track kKernels{1, 2};

// The ids start after those above. Perfetto treats 0 as special, and needs each thread's id to be
// unique across all processes.
Track TrackOf(int queue) { return {2 + queue / kQueues, 3 + queue}; }

class TraceWriter {
 public:
  explicit TraceWriter(const Spec& spec) : spec_(spec) {}

  void Name(std::string_view what, Track track, std::string_view name) {
    absl::StrAppendFormat(&events_,
                          R"({"ph":"M","pid":%d,"tid":%d,"name":"%s_name","args":{"name":%s}},)"
                          "\n",
                          track.process, track.thread, what, Json(name).Dump());
  }

  // `name` and `arguments` are JSON. Both ends are rounded alike, so neighbours never overlap.
  void Slice(Track track, std::string_view name, double begin, double end,
             std::string_view arguments = "") {
    const double from = std::round(spec_.Seconds(begin) * 1e9);
    const double to = std::round(spec_.Seconds(end) * 1e9);
    absl::StrAppendFormat(
        &events_,
        R"({"ph":"X","pid":%d,"tid":%d,"ts":%.3f,"dur":%.3f,"name":%s,"args":{%s}},)"
        "\n",
        track.process, track.thread, from / 1e3, (to - from) / 1e3, name, arguments);
  }

  void Add(const TracedExecution& execution) {
    const auto& [program, start, timeline] = execution;
    Slice(kExecutions, Json(program->name).Dump(), start, start + timeline.cycles());
    std::vector<std::string> names;
    double previous = 0;
    for (size_t i = 0; i < timeline.kernels.size(); ++i) {
      const Kernel& kernel = program->kernels[i];
      names.push_back(
          Json(absl::StrCat(kernel.label, kernel.label.empty() ? "" : " ", kernel.op)).Dump());
      Slice(kKernels, names.back(), start + previous, start + timeline.kernels[i].retired);
      previous = timeline.kernels[i].retired;
    }
    for (int queue = 0; queue < std::ssize(timeline.queues); ++queue) {
      for (const Task& task : timeline.queues[queue]) {
        Slice(TrackOf(queue), names[task.kernel], start + task.start, start + task.release,
              absl::StrFormat(R"("command":"%s","bytes":%.0f)",
                              NameOf(program->kernels[task.kernel].commands[task.command]),
                              task.cost.bytes));
      }
    }
  }

  // Without the last separator.
  std::string_view events() const {
    return std::string_view(events_).substr(0, events_.size() - 2);
  }

 private:
  const Spec& spec_;
  std::string events_;
};

}  // namespace

std::string TraceJson(const Profiler& profiler) {
  const PerformanceCounters& counters = profiler.counters();
  TraceWriter writer(counters.spec);
  writer.Name("process", kExecutions, counters.spec.name);
  writer.Name("thread", kExecutions, "executions");
  writer.Name("thread", kKernels, "kernels");
  for (int queue = 0; queue < counters.spec.cores * kQueues; ++queue) {
    if (queue % kQueues == 0)
      writer.Name("process", TrackOf(queue), absl::StrCat("core ", queue / kQueues));
    writer.Name("thread", TrackOf(queue), NameOf(static_cast<Queue>(queue % kQueues)));
  }
  for (const TracedExecution& execution : profiler.trace()) writer.Add(execution);
  return absl::StrCat(R"({"displayTimeUnit":"ns","otherData":{"executions":)", counters.executions,
                      R"(,"traced_executions":)", profiler.trace().size(), "},\"traceEvents\":[\n",
                      writer.events(), "\n]}\n");
}

}  // namespace npukit::sim
