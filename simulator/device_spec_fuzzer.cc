// An input is a device spec. A small graph runs on that device, which then writes its reports.
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "simulator/plugin.h"
#include "simulator/test_graphs.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"simulator/spec"}, .quick_runs = 500};
  for (const std::string& preset : SimulatorPresets()) {
    const std::string text = Device::Open(SimulatorPlugin(preset))->Report("spec").value();
    // Comments would take most of the edits.
    std::string& seed = corpus.seeds.emplace_back();
    bool in_comment = false;
    for (const char c : text) {
      in_comment = c == '#' || (in_comment && c != '\n');
      if (!in_comment) seed += c;
    }
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  static const auto* const tests = new std::vector(sim::TestGraphs(DType::kBF16));
  const sim::TestGraph& test = (*tests)[input.size() % tests->size()];
  Plugin plugin = SimulatorPlugin(JoinPath(WriteFolder({{"spec", std::string(input)}}), "spec"));
  plugin.options.host_threads = 1;
  plugin.options.settings.insert({{"hazard_check", "1"}, {"profile", "1"}, {"trace", "1"}});
  for (int chip = 1; chip < test.graph.chips; ++chip) plugin.options.chip_ids.push_back(chip);
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  NPUKIT_RETURN_IF_ERROR(RunGraph(device, test.graph, test.parameters).status());
  for (const char* kind : {"profile", "table", "html"}) {
    NPUKIT_RETURN_IF_ERROR(device.Report(kind).status());
  }
  return absl::OkStatus();
}

}  // namespace npukit::fuzzing
