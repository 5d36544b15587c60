#include <iostream>

#include "absl/strings/str_join.h"
#include "models/hub/hub.h"
#include "models/hub/progress_bar.h"
#include "models/pipeline/prompt_processor.h"
#include "models/text/tokenizer.h"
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
    if (prompt_.empty()) return InvalidArgument("--prompt or --prompt-file is required");
    NPUKIT_ASSIGN_OR_RETURN(
        const std::string folder,
        ResolveModel(model_, {.weights = false, .progress = MakeProgressBar()}));
    NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                            Settings::LoadOptional(JoinPath(folder, "config.json")));
    NPUKIT_ASSIGN_OR_RETURN(const PromptProcessor processor,
                            PromptProcessor::Load(folder, config.json()));
    NPUKIT_ASSIGN_OR_RETURN(
        const Json all, prompt_.has_context() ? Pairs(processor.tokenizer()) : Prompts(processor));
    Json json = all.at(0);
    if (all.size() > 1) json.Set("batch", all);
    if (json_) PrintJson(json);
    return Outcome::kDone;
  }

 private:
  absl::StatusOr<Json> Prompts(const PromptProcessor& processor) const {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Prompt> prompts, prompt_.Prompts());
    Json all;
    for (const Prompt& prompt : prompts) {
      NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, processor.Process(prompt));
      all.Append(Describe(processor.tokenizer(), inputs.at("input_ids").ToInts()));
    }
    return all;
  }

  absl::StatusOr<Json> Pairs(const Tokenizer& tokenizer) const {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Query> queries, prompt_.Queries(Medium::kText, ""));
    Json all;
    for (const Query& query : queries) {
      if (query.truncate) return InvalidArgument("--truncate is for `run`");
      NPUKIT_ASSIGN_OR_RETURN(const auto first, tokenizer.Place(query.text));
      NPUKIT_ASSIGN_OR_RETURN(const auto second, tokenizer.Place(query.context.value_or("")));
      NPUKIT_ASSIGN_OR_RETURN(const auto pair, tokenizer.Frame(first, second));
      Json json = Describe(tokenizer, Column(pair, &PlacedToken::id));
      json.Set("token_type_ids", Json::ArrayOf(Column(pair, &PlacedToken::type)));
      all.Append(json);
    }
    return all;
  }

  // Prints the ids, unless the JSON that it returns is wanted.
  Json Describe(const Tokenizer& tokenizer, const std::vector<int32_t>& ids) const {
    if (!json_) std::cout << absl::StrJoin(ids, " ") << '\n';
    Json tokens = Json::Array();
    for (const int32_t id : ids) tokens.Append(tokenizer.Token(id).value_or(""));
    return Json::Object({{"token_ids", Json::ArrayOf(ids)},
                         {"tokens", tokens},
                         {"text", tokenizer.Decode(ids, {.skip_special_tokens = false})}});
  }

  std::string model_;
  PromptFlags prompt_;
  bool json_ = false;
};

const CommandRegistration kRegistration({"tokenize", "Prints the token ids of a prompt",
                                         "openai-community/gpt2 --prompt \"Hello, world\"",
                                         MakeCommand<TokenizeCommand>});

}  // namespace
}  // namespace npukit
