#include "conformance/goldens/golden.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <ranges>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/strip.h"
#include "models/pipeline/pipeline.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/layout.h"
#include "sdk/tensor/safetensors.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

constexpr std::string_view kData = "conformance/goldens/data";

absl::StatusOr<Json> PromptTokens(const Golden& golden, const Plugin& device) {
  const Json& fields = golden.fields;
  NPUKIT_ASSIGN_OR_RETURN(const std::string folder, golden.Folder());
  NPUKIT_ASSIGN_OR_RETURN(
      Pipeline pipeline,
      Pipeline::Open(folder,
                     {.device = device, .compile = {.decoder = {.precision = Precision::kFp32}}}));
  if (fields.contains("max_new_tokens"))
    pipeline.generation().max_new_tokens = fields["max_new_tokens"].as_int();
  Prompt prompt{.text = fields["text"].as_string(), .chat = fields["chat"].as_bool()};
  for (const Json& path : fields["images"].items()) prompt.images.push_back(path.as_string());
  std::string streamed;
  NPUKIT_ASSIGN_OR_RETURN(const Reply reply, pipeline.Generate(prompt, [&](std::string_view text) {
    streamed += text;
  }));
  EXPECT_EQ(reply.prompt_tokens, fields["prompt_tokens"].as_int());
  EXPECT_EQ(streamed, fields.contains("reply") ? fields["reply"].as_string() : reply.text);
  return Json::ArrayOf(reply.completion.token_ids());
}

}  // namespace

absl::StatusOr<std::string> Golden::Folder() const {
  if (fields.contains("model")) return ResolveModel(fields["model"].as_string());
  std::string stored = JoinPath(kData, fields["checkpoint"].as_string());
  if (!fields.contains("config") && !fields.contains("tokenizer")) return stored;
  std::string folder = MakeScratchDirectory();
  std::filesystem::copy_file(JoinPath(stored, "model.safetensors"),
                             JoinPath(folder, "model.safetensors"));
  if (fields.contains("tokenizer")) std::filesystem::copy(fields["tokenizer"].as_string(), folder);
  Json config = fields["config"];
  if (config.is_null()) config = Json::Load(JoinPath(stored, "config.json")).value();
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, "config.json"), config.Dump()));
  return folder;
}

absl::StatusOr<CompileOptions> Golden::Options(const Json& changes) const {
  Json options = Json::Object({{"precision", "fp32"}});
  for (const Json* layer : {&fields["options"], &changes}) {
    for (size_t i = 0; i < layer->size(); ++i) options.Set(layer->keys()[i], layer->at(i));
  }
  return CompileOptions::FromJson(options, name());
}

absl::StatusOr<Model> Golden::Load(const Plugin& device, const Json& changes) const {
  NPUKIT_ASSIGN_OR_RETURN(const std::string folder, Folder());
  NPUKIT_ASSIGN_OR_RETURN(const ModelSource source, ModelSource::Open(folder));
  NPUKIT_ASSIGN_OR_RETURN(const CompileOptions options, Options(changes));
  Sizing sizing = SizingFor(inputs);
  sizing.batch_size += 2 * fields["generation"]["num_beams"].as_int();
  NPUKIT_ASSIGN_OR_RETURN(const Package package, source.Compile(options, sizing, device));
  return Model::Load(package, device);
}

absl::StatusOr<Tensor> Golden::Forward(const Plugin& device, const Json& changes) const {
  NPUKIT_ASSIGN_OR_RETURN(Model model, Load(device, changes));
  ForwardOptions options;
  if (fields.contains("prefill_tokens")) options.prefill_tokens = fields["prefill_tokens"].as_int();
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, model.Forward(inputs, options));
  const Tensor all =
      outputs.at(fields.contains("output") ? fields["output"].as_string() : "logits");
  if (fields.contains("shape")) {
    EXPECT_EQ(Json::ArrayOf(std::views::keys(outputs)), fields["outputs"]);
    if (Json::ArrayOf(all.shape()) == fields["shape"]) return all.Reshaped(expected.shape());
    return InvalidArgument("the output is ", ToString(all.shape()), ", not ",
                           fields["shape"].Dump());
  }
  const int64_t stride = std::max<int64_t>(fields["stride"].as_int(), 1);
  const int64_t kept = (all.dim(2) + stride - 1) / stride;
  const Tensor groups =
      Pad(all, 2, 0, kept * stride - all.dim(2)).Reshaped({all.dim(0), all.dim(1), kept, stride});
  return Slice(groups, 3, 0, 1).Reshaped({all.dim(0), all.dim(1), kept});
}

absl::StatusOr<Json> Golden::Tokens(const Plugin& device) const {
  if (kind() == "prompt") return PromptTokens(*this, device);
  NPUKIT_ASSIGN_OR_RETURN(Model model, Load(device, Json()));
  NPUKIT_ASSIGN_OR_RETURN(const GenerationOptions options,
                          GenerationOptions::FromJson(fields["generation"], name()));
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests, model.MakeRequests(inputs, options));
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Completion> completions,
                          model.Generate(std::move(requests)));
  Json rows;
  for (const Completion& completion : completions)
    rows.Append(Json::ArrayOf(completion.token_ids()));
  return rows;
}

std::vector<Golden> LoadGoldens(const std::vector<std::string>& groups) {
  std::vector<Golden> goldens;
  for (const std::string& group : groups) {
    const Json cases = Json::Load(JoinPath(kData, group + ".json")).value();
    const TensorMap tensors = LoadSafetensors(JoinPath(kData, group + ".safetensors")).value();
    for (const Json& fields : cases.items()) {
      Golden& golden = goldens.emplace_back(Golden{fields});
      for (const auto& [key, tensor] : tensors) {
        std::string_view rest = key;
        if (!absl::ConsumePrefix(&rest, golden.name() + "/")) continue;
        (absl::ConsumePrefix(&rest, "in/") ? golden.inputs[std::string(rest)] : golden.expected) =
            tensor;
      }
    }
  }
  return goldens;
}

Golden FindGolden(const std::vector<Golden>& goldens, std::string_view name) {
  const auto found = std::ranges::find(goldens, name, &Golden::name);
  CHECK(found != goldens.end()) << name;
  return *found;
}

double WorstRowError(const Tensor& found, const Tensor& expected) {
  if (found.shape() != expected.shape() || expected.elements() == 0) return INFINITY;
  const std::vector<float> a = found.ToFloats();
  const std::vector<float> b = expected.ToFloats();
  double worst = 0;
  for (size_t start = 0; start < b.size(); start += expected.dim(-1)) {
    double error = 0;
    double norm = 0;
    for (size_t i = start; i < start + expected.dim(-1); ++i) {
      error += std::pow(double{a[i]} - b[i], 2);
      norm += std::pow(double{b[i]}, 2);
    }
    if (std::isnan(error)) return INFINITY;
    worst = std::max(worst, std::sqrt(error / norm));
  }
  return worst;
}

Plugin CheckedSimulator() {
  Plugin plugin = SimulatorPlugin();
  plugin.options.settings["hazard_check"] = "1";
  return plugin;
}

}  // namespace npukit
