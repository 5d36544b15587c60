// An input that starts as a zip file does is the archive itself. Any other spells its entries out,
// and is zipped with the right checksums, so that edits reach the graph behind the container.
#include <algorithm>

#include "models/pipeline/example_inputs.h"
#include "sdk/base/status.h"
#include "sdk/frontend/testing.h"
#include "sdk/frontend/torch_export.h"
#include "sdk/runtime/program.h"
#include "simulator/plugin.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

// Running larger tensors would only take time.
constexpr int64_t kLargest = 1 << 16;

std::string ReadArchive(std::string_view name) {
  return ReadSeed(absl::StrCat("conformance/goldens/data/exported/", name, ".pt2"));
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"sdk/frontend"}, .quick_runs = 1000};
  for (const char* name :
       {"arithmetic", "attention", "cnn", "cnn_core", "images", "mlp_bfloat16", "movement",
        "movement_core", "recurrent", "reductions", "spelled_out", "stored", "vit_core"}) {
    corpus.seeds.push_back(Pack(frontend::Unzip(ReadArchive(name)).value()));
  }
  const std::string deflated = ReadArchive("mlp_float16");
  corpus.seeds.push_back(deflated);
  corpus.seeds.push_back(frontend::Zip(frontend::Unzip(deflated).value()));
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  std::string bytes = input.starts_with("PK") ? std::string(input) : frontend::Zip(Unpack(input));
  NPUKIT_ASSIGN_OR_RETURN(const auto exported, ExportedProgram::Parse(std::move(bytes), "input"));
  const Precision precision = input.size() % 2 == 0 ? Precision::kFp32 : Precision::kBf16;
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          exported.Compile({.decoder = {.precision = precision}}));
  const auto is_large = [](const Node& node) { return node.type.elements() > kLargest; };
  if (std::ranges::any_of(package.program->graphs[0].nodes, is_large)) return absl::OkStatus();
  Plugin simulator = SimulatorPlugin();
  simulator.options.host_threads = 1;
  NPUKIT_ASSIGN_OR_RETURN(const Program program, Program::Load(package, simulator));
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, ExampleInputs(package, {}));
  return program.Run(inputs).status();
}

}  // namespace npukit::fuzzing
