#include <unistd.h>

#include <iostream>
#include <utility>

#include "absl/strings/ascii.h"
#include "models/pipeline/pipeline.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/generation_flags.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/usage_report.h"

namespace npukit {
namespace {

// A checkpoint that sets no limit would otherwise stop in the middle of many answers.
constexpr int64_t kReplyTokens = 1024;

Json Turn(std::string_view role, std::string_view text) {
  return Json::Object({{"role", role}, {"content", text}});
}

class ChatCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--system", &system_, "The system prompt");
    flags.Add("--adapter", &adapter_, "The LoRA adapter's name");
    generation_.Declare(flags);
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    NPUKIT_ASSIGN_OR_RETURN(ModelSetup setup, model_.Open());
    NPUKIT_ASSIGN_OR_RETURN(Pipeline pipeline,
                            Pipeline::Open(std::move(setup.source), setup.ToPipelineOptions()));
    if (pipeline.generation().max_new_tokens == 0)
      pipeline.generation().max_new_tokens = kReplyTokens;
    NPUKIT_RETURN_IF_ERROR(generation_.Apply(pipeline.generation()));
    NPUKIT_RETURN_IF_ERROR(pipeline.GetModel().status());
    const bool is_terminal = isatty(STDIN_FILENO) != 0;
    if (is_terminal)
      std::cerr << "Each line is a turn. /clear starts again, and /exit or Ctrl-D ends the chat.\n";
    Prompt prompt{.chat = true, .adapter = adapter_};
    if (!system_.empty()) prompt.history.push_back(Turn("system", system_));
    while (std::cerr << (is_terminal ? "> " : ""), std::getline(std::cin, prompt.text)) {
      absl::StripAsciiWhitespace(&prompt.text);
      if (prompt.text == "/exit") break;
      if (prompt.text == "/clear") {
        prompt.history.resize(system_.empty() ? 0 : 1);
      } else if (!prompt.text.empty()) {
        const absl::Status status = Answer(pipeline, prompt);
        // At a terminal, a full context need not end the chat.
        if (!is_terminal || !absl::IsOutOfRange(status)) NPUKIT_RETURN_IF_ERROR(status);
        if (!status.ok()) std::cerr << status.message() << '\n';
      }
    }
    return Outcome::kDone;
  }

 private:
  static absl::Status Answer(Pipeline& pipeline, Prompt& prompt) {
    NPUKIT_ASSIGN_OR_RETURN(const Reply reply, pipeline.Generate(prompt, [](std::string_view text) {
      std::cout << text << std::flush;
    }));
    std::cout << '\n' << std::flush;
    prompt.history.push_back(Turn("user", prompt.text));
    prompt.history.push_back(Turn("assistant", reply.text));
    NPUKIT_ASSIGN_OR_RETURN(Model* const model, pipeline.GetModel());
    std::cerr << SimulatedSummary(model->TakeUsage(), model->device().info().name);
    return absl::OkStatus();
  }

  ModelFlags model_;
  GenerationFlags generation_;
  std::string system_;
  std::string adapter_;
};

const CommandRegistration kRegistration({"chat", "Holds a conversation in the terminal",
                                         "HuggingFaceTB/SmolLM2-135M-Instruct",
                                         MakeCommand<ChatCommand>});

}  // namespace
}  // namespace npukit
