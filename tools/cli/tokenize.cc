#include <iostream>

#include "absl/strings/str_join.h"
#include "models/hub/hub.h"
#include "models/hub/progress_bar.h"
#include "models/pipeline/processor.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/prompt_flags.h"

namespace npukit {
namespace {

class TokenizeCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("MODEL", &model_, "A folder with a tokenizer, a hub id or a compiled package")
        .Require();
    flags.Add("--json", &json_, "Print one JSON object, with the tokens and their text");
    prompt_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Prompt> prompts, prompt_.Prompts());
    NPUKIT_ASSIGN_OR_RETURN(
        const std::string folder,
        ResolveModel(model_, {.weights = false, .progress = MakeProgressBar()}));
    NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                            Settings::LoadOptional(JoinPath(folder, "config.json")));
    NPUKIT_ASSIGN_OR_RETURN(const Processor processor, Processor::Load(folder, config.json()));
    Json all;
    for (const Prompt& prompt : prompts) {
      NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, processor.Process(prompt));
      const std::vector<int32_t> ids = inputs.at("input_ids").ToInts();
      if (!json_) std::cout << absl::StrJoin(ids, " ") << '\n';
      Json tokens = Json::Array();
      for (const int32_t id : ids) tokens.Append(processor.tokenizer().Token(id).value_or(""));
      all.Append(Json::Object(
          {{"token_ids", Json::ArrayOf(ids)},
           {"tokens", tokens},
           {"text", processor.tokenizer().Decode(ids, {.skip_special_tokens = false})}}));
    }
    Json json = all.at(0);
    if (all.size() > 1) json.Set("batch", all);
    if (json_) PrintJson(json);
    return Outcome::kDone;
  }

 private:
  std::string model_;
  PromptFlags prompt_;
  bool json_ = false;
};

const CommandRegistration kRegistration({"tokenize", "Prints the token ids of a prompt",
                                         "openai-community/gpt2 --prompt \"Hello, world\"",
                                         MakeCommand<TokenizeCommand>});

}  // namespace
}  // namespace npukit
