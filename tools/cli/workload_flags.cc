#include "tools/cli/workload_flags.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_join.h"
#include "sdk/base/status.h"

namespace npukit {

void WorkloadFlags::Declare(Flags& flags) {
  flags.Group("Work");
  flags.Add("--prompt-tokens", &prompt_tokens_, "Tokens of text in each prompt (default 128)");
  flags.Add("--new-tokens", &workload_.new_tokens, "Tokens to generate (default 128)");
  flags.Add("--images", &workload_.images, "Images in each prompt");
  flags.Add("--gemm", &gemm_, "M,K,N: time [M,K] x [K,N] from DRAM to DRAM, instead of a model");
  flags.Add("--collective", &collective_,
            "OP,BYTES: time all_reduce or all_gather of BYTES from each chip of --tensor-parallel");
  flags.Add("--graph", &graph_path_, "Time the graph in this text file, instead of a model");
  flags.Add("--inputs", &inputs_path_, "With --graph: a safetensors file of its i32 inputs");
  model_.Declare(flags);
}

absl::StatusOr<Design> WorkloadFlags::Open() {
  workload_.prompt_tokens = prompt_tokens_.value_or(workload_.prompt_tokens);
  NPUKIT_RETURN_IF_ERROR(workload_.Validate());
  if (!inputs_path_.empty() && graph_path_.empty())
    return InvalidArgument("--inputs goes only with --graph");
  if (is_gemm() || !graph_path_.empty() || !collective_.empty()) return OpenWithoutModel();
  NPUKIT_ASSIGN_OR_RETURN(setup_, model_.Open({.weights = false}));
  return Design{setup_.device, setup_.options, workload_};
}

absl::StatusOr<Design> WorkloadFlags::OpenWithoutModel() {
  const std::array given = {!model_.model().empty(), is_gemm(), !graph_path_.empty(),
                            !collective_.empty()};
  if (given[0] && given[1]) return InvalidArgument("give MODEL or --gemm, not both");
  if (std::ranges::count(given, true) > 1)
    return InvalidArgument("give only one of MODEL, --gemm, --collective and --graph");
  if (is_gemm() && (gemm_.size() != 3 || std::ranges::min(gemm_) < 1)) {
    return InvalidArgument("--gemm is ", absl::StrJoin(gemm_, ","),
                           "; it must be three positive sizes, M,K,N");
  }
  Design design;
  if (!graph_path_.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(graph_, GraphFile::Load(graph_path_, inputs_path_));
    design.workload = workload_;
  }
  NPUKIT_ASSIGN_OR_RETURN(design.device, model_.device().GetPlugin());
  NPUKIT_ASSIGN_OR_RETURN(design.options, model_.Options());
  return design;
}

absl::StatusOr<Estimate> WorkloadFlags::Run(const Design& design) const {
  if (graph_.has_value()) {
    if (design.options != CompileOptions() || design.workload != Workload()) {
      return InvalidArgument(
          "a graph has its own types and sizes, so --graph takes no compile option and no counts "
          "of tokens or images");
    }
    return graph_->Time(design.device);
  }
  if (!collective_.empty()) {
    const int64_t chips = design.options.decoder.tensor_parallel_size;
    if (design.options != CompileOptions{.decoder = {.tensor_parallel_size = chips}})
      return InvalidArgument("of the compile options, --collective takes only --tensor-parallel");
    NPUKIT_ASSIGN_OR_RETURN(Graph graph, CollectiveGraph(collective_, chips));
    return GraphFile{std::move(graph)}.Time(design.device);
  }
  if (is_gemm()) {
    const Precision precision = design.options.decoder.precision;
    if (design.options != CompileOptions{.decoder = {.precision = precision}}) {
      return InvalidArgument("of the compile options, --gemm takes only the precision");
    }
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, GemmGraph(gemm_[0], gemm_[1], gemm_[2], precision));
    return EstimateGraph(graph, design.device);
  }
  if (setup_.source.is_package() && design.options != setup_.options) {
    return InvalidArgument("a package's compile options are fixed; give its checkpoint instead");
  }
  CompileOptions options = design.options;
  if (setup_.source.generates()) options.output = DecoderOutput::kLogits;
  NPUKIT_ASSIGN_OR_RETURN(Package package,
                          setup_.source.Compile(options, design.workload.sizing(), design.device));
  Workload workload = design.workload;
  // Unless a length is asked for, the text of a model that runs in one pass fills its graph.
  if (package.program.has_value() && !prompt_tokens_.has_value() &&
      workload.prompt_tokens == workload_.prompt_tokens) {
    workload.prompt_tokens = package.options.max_seq_len;
  }
  return EstimateGeneration(std::move(package), workload, design.device, setup_.encoder_device);
}

std::string WorkloadFlags::Describe(const Estimate& estimate) const {
  if (is_gemm()) return absl::StrCat("The product ", absl::StrJoin(gemm_, " x "), "\n");
  if (estimate.is_single_execution)
    return model_.model() + graph_path_ + collective_ + "\none execution\n";
  const ModuleOptions& options = setup_.options.decoder;
  return absl::StrCat(
      model_.model(), "\nbatch ", estimate.usage.prompts, ", ", workload_.prompt_tokens,
      " prompt tokens",
      workload_.images > 0 ? absl::StrCat(" and ", workload_.images, " images") : "", ", ",
      workload_.new_tokens, " new tokens, in ", NameOf(options.precision), "\n");
}

}  // namespace npukit
