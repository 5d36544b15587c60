#include <iostream>

#include "models/hub/hub.h"
#include "models/hub/progress_bar.h"
#include "models/pipeline/adapter_base.h"
#include "models/pipeline/prompt_processor.h"
#include "models/text/tokenizer.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/prompt_flags.h"

namespace npukit {
namespace {

struct Encoded {
  std::vector<int32_t> ids;
  // Only of a pair.
  std::vector<int32_t> types;
};

// One number at a time: as a Json, a token would take a hundred times its size.
void PrintNumbers(const std::vector<int32_t>& numbers, const char* separator) {
  for (size_t i = 0; i < numbers.size(); ++i) std::cout << (i > 0 ? separator : "") << numbers[i];
}

void PrintMembers(const Tokenizer& tokenizer, const Encoded& encoded) {
  std::cout << R"("token_ids":[)";
  PrintNumbers(encoded.ids, ",");
  std::cout << R"(],"tokens":[)";
  for (size_t i = 0; i < encoded.ids.size(); ++i)
    std::cout << (i > 0 ? "," : "") << Json(tokenizer.Token(encoded.ids[i]).value_or("")).Dump();
  std::cout << R"(],"text":)"
            << Json(tokenizer.Decode(encoded.ids, {.skip_special_tokens = false})).Dump();
  if (encoded.types.empty()) return;
  std::cout << R"(,"token_type_ids":[)";
  PrintNumbers(encoded.types, ",");
  std::cout << ']';
}

void PrintObject(const Tokenizer& tokenizer, const std::vector<Encoded>& all) {
  std::cout << '{';
  PrintMembers(tokenizer, all[0]);
  for (size_t i = 0; all.size() > 1 && i < all.size(); ++i) {
    std::cout << (i == 0 ? R"(,"batch":[{)" : "},{");
    PrintMembers(tokenizer, all[i]);
  }
  std::cout << (all.size() > 1 ? "}]}\n" : "}\n");
}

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
        ResolveCheckpoint(model_, {.weights = false, .progress = MakeProgressBar()}));
    NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                            Settings::LoadOptional(JoinPath(folder, "config.json")));
    NPUKIT_ASSIGN_OR_RETURN(const PromptProcessor processor,
                            PromptProcessor::Load(folder, config.json()));
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Encoded> all, prompt_.has_context()
                                                                ? Pairs(processor.tokenizer())
                                                                : Prompts(processor));
    if (json_) {
      PrintObject(processor.tokenizer(), all);
      return Outcome::kDone;
    }
    for (const Encoded& encoded : all) {
      PrintNumbers(encoded.ids, " ");
      std::cout << '\n';
    }
    return Outcome::kDone;
  }

 private:
  absl::StatusOr<std::vector<Encoded>> Prompts(const PromptProcessor& processor) const {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Prompt> prompts, prompt_.Prompts());
    std::vector<Encoded> all;
    for (const Prompt& prompt : prompts) {
      NPUKIT_ASSIGN_OR_RETURN(const TensorMap inputs, processor.Process(prompt));
      all.push_back({inputs.at("input_ids").ToInts()});
    }
    return all;
  }

  absl::StatusOr<std::vector<Encoded>> Pairs(const Tokenizer& tokenizer) const {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Query> queries, prompt_.Queries(Medium::kText, ""));
    std::vector<Encoded> all;
    for (const Query& query : queries) {
      if (query.truncate) return InvalidArgument("--truncate is for `run`");
      NPUKIT_ASSIGN_OR_RETURN(const auto first, tokenizer.Place(query.text));
      NPUKIT_ASSIGN_OR_RETURN(const auto second, tokenizer.Place(query.context.value_or("")));
      NPUKIT_ASSIGN_OR_RETURN(const auto pair, tokenizer.Frame(first, second));
      all.push_back({Column(pair, &PlacedToken::id), Column(pair, &PlacedToken::type)});
    }
    return all;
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
