#include <array>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/example_inputs.h"
#include "models/pipeline/pipeline.h"
#include "models/speech/transcriber.h"
#include "models/tasks/predictor.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/generation_flags.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/prediction_report.h"
#include "tools/cli/prompt_flags.h"
#include "tools/cli/report_flags.h"
#include "tools/cli/speech_flags.h"
#include "tools/cli/usage_report.h"

namespace npukit {
namespace {

// In the order of FinishReason.
constexpr std::array<std::string_view, 5> kFinishReasons = {"eos", "length", "stop", "cancelled",
                                                            "error"};

Json LogprobsJson(const Completion& completion) {
  Json list = Json::Array();
  for (const GeneratedToken& token : completion.tokens) {
    Json top = Json::Array();
    for (const auto& [id, logprob] : token.top_logprobs)
      top.Append(Json::Object({{"token_id", id}, {"logprob", logprob}}));
    list.Append(Json::Object({{"token_id", token.id}, {"logprob", token.logprob}, {"top", top}}));
  }
  return list;
}

Json ReplyJson(const Reply& reply, const GenerationOptions& options) {
  Json json =
      Json::Object({{"text", reply.text},
                    {"token_ids", Json::ArrayOf(reply.completion.token_ids())},
                    {"prompt_tokens", reply.prompt_tokens},
                    {"finish_reason", kFinishReasons[static_cast<int>(reply.completion.reason)]}});
  if (options.logprobs.has_value()) json.Set("logprobs", LogprobsJson(reply.completion));
  return json;
}

class RunCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--json", &json_, "Print one JSON object");
    prompt_.Declare(flags);
    speech_.Declare(flags);
    generation_.Declare(flags);
    reports_.Declare(flags);
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_RETURN_IF_ERROR(speech_.Resolve(json_));
    const bool has_input = !prompt_.empty() || prompt_.has_images() || !speech_.audio().empty();
    // This is checked before the model is downloaded, which may take long.
    if (!has_input && !model_.model().empty())
      return InvalidArgument("--prompt, --prompt-file, --image or --audio is required");
    NPUKIT_RETURN_IF_ERROR(has_input ? RunModel() : RunBuiltIn());
    return Outcome::kDone;
  }

 private:
  absl::Status RunModel() const {
    NPUKIT_ASSIGN_OR_RETURN(ModelSetup setup, model_.Open());
    NPUKIT_RETURN_IF_ERROR(reports_.Prepare(setup.device));
    if (Predictor::Accepts(setup.source)) return RunPredictor(std::move(setup));
    if (!setup.source.generates()) return RunGenerator(std::move(setup));
    // An unsupported `model_type` is reported before any fault in the flags, which would not
    // matter.
    NPUKIT_RETURN_IF_ERROR(
        FindArchitecture({setup.source.config(), JoinPath(setup.source.folder(), "config.json")})
            .status());
    return speech_.audio().empty() ? RunGenerator(std::move(setup)) : RunSpeech(std::move(setup));
  }

  absl::Status RunPredictor(ModelSetup setup) const {
    NPUKIT_ASSIGN_OR_RETURN(const bool is_json, speech_.OnlyJson());
    NPUKIT_ASSIGN_OR_RETURN(const std::optional<int64_t> top_k, generation_.OnlyTopK());
    NPUKIT_ASSIGN_OR_RETURN(Predictor predictor,
                            Predictor::Open(std::move(setup.source), setup.ToPipelineOptions()));
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Query> queries,
                            prompt_.Queries(predictor.medium(), speech_.audio()));
    for (Query& query : queries) query.top_k = top_k;
    NPUKIT_ASSIGN_OR_RETURN(const auto predictions, predictor.PredictBatch(queries));
    const Device& device = *predictor.device();
    const GenerationUsage usage{.prefill = predictor.TakeUsage()};
    if (is_json) {
      Json all;
      for (size_t i = 0; i < queries.size(); ++i)
        all.Append(PredictionJson(queries[i], predictions[i]));
      Json json = all.at(0);
      if (all.size() > 1) json.Set("batch", all);
      return FinishJson(device, usage, std::move(json));
    }
    for (const Prediction& prediction : predictions)
      std::cout << (&prediction == predictions.data() ? "" : "---\n") << PredictionText(prediction);
    std::cout << '\n'
              << ForwardSummary(usage.prefill, device.info().name)
              << absl::StrFormat("on this host: %.2f ms\n", usage.prefill.host_seconds * 1e3);
    return reports_.Write(device, std::cout);
  }

  absl::Status RunGenerator(ModelSetup setup) const {
    if (Transcriber::Accepts(setup.source)) {
      return InvalidArgument("this model transcribes speech; give it --audio FILE");
    }
    NPUKIT_ASSIGN_OR_RETURN(Pipeline pipeline,
                            Pipeline::Open(std::move(setup.source), setup.ToPipelineOptions()));
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Prompt> prompts, prompt_.Prompts());
    NPUKIT_RETURN_IF_ERROR(generation_.Apply(pipeline.generation()));
    const auto stream = [](std::string_view text) { std::cout << text << std::flush; };
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Reply> replies,
                            pipeline.GenerateBatch(prompts, json_ ? Pipeline::OnText() : stream));

    Json json = ReplyJson(replies[0], pipeline.generation());
    Json all;
    for (size_t i = 0; i < replies.size(); ++i) {
      all.Append(ReplyJson(replies[i], pipeline.generation()));
      if (i > 0 && !json_) std::cout << "\n---\n" << replies[i].text;
    }
    if (replies.size() > 1) json.Set("batch", all);
    NPUKIT_ASSIGN_OR_RETURN(Model* const model, pipeline.GetModel());
    return Finish(*model, std::move(json));
  }

  absl::Status RunSpeech(ModelSetup setup) const {
    NPUKIT_ASSIGN_OR_RETURN(const TranscribeOptions options, speech_.Options(prompt_));
    NPUKIT_ASSIGN_OR_RETURN(Transcriber transcriber,
                            Transcriber::Open(std::move(setup.source), setup.ToPipelineOptions()));
    NPUKIT_RETURN_IF_ERROR(generation_.Apply(transcriber.generation()));
    NPUKIT_ASSIGN_OR_RETURN(const Transcript transcript,
                            transcriber.TranscribeFile(speech_.audio(), options));
    NPUKIT_ASSIGN_OR_RETURN(Model* const model, transcriber.GetModel());
    speech_.Print(transcript,
                  ReplyJson({transcript.text, transcript.completion, transcript.prompt_tokens},
                            transcriber.generation()),
                  model->device().info().name);
    return reports_.Write(model->device(), std::cerr);
  }

  absl::Status RunBuiltIn() const {
    constexpr int64_t kTokens = 16;
    (json_ ? std::cerr : std::cout)
        << "No MODEL was given, so this is a tiny built-in Llama. Its weights are synthetic, and "
           "its tokens mean\n"
           "nothing. For a real one, add: HuggingFaceTB/SmolLM2-135M-Instruct --chat --prompt "
           "\"Hello\"\n\n";
    NPUKIT_ASSIGN_OR_RETURN(const Architecture* llama,
                            FindArchitecture({Json::Object({{"model_type", "llama"}}), ""}));
    NPUKIT_ASSIGN_OR_RETURN(const Json config, Json::Parse(llama->example_config));
    GenerationOptions generation{.max_new_tokens = kTokens};
    NPUKIT_RETURN_IF_ERROR(generation_.Apply(generation));
    NPUKIT_ASSIGN_OR_RETURN(const CompileOptions options, model_.Options());
    NPUKIT_ASSIGN_OR_RETURN(
        const Package package,
        CompileModel(Checkpoint::Seeded(config, 0), options, {.batch_size = generation.num_beams}));
    NPUKIT_ASSIGN_OR_RETURN(Plugin device, model_.device().GetPlugin());
    NPUKIT_RETURN_IF_ERROR(reports_.Prepare(device));
    NPUKIT_ASSIGN_OR_RETURN(Model model, Model::Load(package, device));
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, ExampleInputs(package, {.tokens = kTokens}));
    NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests, model.MakeRequests(inputs, generation));
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Completion> completions,
                            model.Generate(std::move(requests)));
    if (!json_) std::cout << "token ids: " << absl::StrJoin(completions[0].token_ids(), " ");
    return Finish(model,
                  ReplyJson({.completion = completions[0], .prompt_tokens = kTokens}, generation));
  }

  absl::Status Finish(Model& model, Json json) const {
    const GenerationUsage usage = model.TakeUsage();
    if (json_) return FinishJson(model.device(), usage, std::move(json));
    const std::string answer = SimulatedSummary(usage, model.device().info().name);
    std::cout << "\n\n" << answer << HostSummary(usage);
    return reports_.Write(model.device(), std::cout, model_.model() + "\n" + answer);
  }

  absl::Status FinishJson(const Device& device, const GenerationUsage& usage, Json json) const {
    NPUKIT_RETURN_IF_ERROR(reports_.Write(device, std::cerr));
    json.Set("simulated", SimulatedJson(usage));
    json.Set("host", HostJson(usage));
    PrintJson(json);
    return absl::OkStatus();
  }

  ModelFlags model_;
  PromptFlags prompt_;
  SpeechFlags speech_;
  GenerationFlags generation_;
  ReportFlags reports_;
  bool json_ = false;
};

const CommandRegistration kRegistration(
    {"run", "Generates text or does an encoder's task, then prints how long the device took",
     "openai-community/gpt2 --prompt \"The chip\" --max-new-tokens 32", MakeCommand<RunCommand>});

}  // namespace
}  // namespace npukit
