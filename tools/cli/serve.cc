#include <cstdlib>
#include <iostream>
#include <utility>

#include "absl/strings/match.h"
#include "models/speech/transcriber.h"
#include "models/tasks/predictor.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/serving_flags.h"
#include "tools/server/embedding_service.h"
#include "tools/server/http_server.h"
#include "tools/server/service.h"
#include "tools/server/speech_service.h"
#include "tools/server/text_service.h"

namespace npukit {
namespace {

class ServeCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--host", &http_.host, "The address to listen on (default 127.0.0.1)");
    flags.Add("--port", &http_.port, "The port (default 8000); 0 takes a free one");
    flags.Add("--api-key", &http_.api_key,
              "The bearer token that clients must send (default: NPUKIT_API_KEY, or none)");
    flags.Add("--max-requests", &http_.max_requests,
              "The most requests that run or wait (default 256)");
    flags.Add("--served-model-name", &options_.name,
              "What clients call the model (default: MODEL)");
    flags.Add("--pace", &options_.pace, "Deliver tokens no sooner than the simulated chip would");
    serving_.Declare(flags);
    model_.Declare(flags);
  }

  absl::StatusOr<Outcome> Run() override {
    if (http_.port < 0 || http_.port > 65535)
      return InvalidArgument("--port is ", http_.port, "; it must be from 0 to 65535");
    if (http_.max_requests < 1 || http_.max_requests > 4096)
      return InvalidArgument("--max-requests is ", http_.max_requests,
                             "; it must be from 1 to 4096");
    if (http_.host.empty()) return InvalidArgument("--host is empty");
    if (const char* key = std::getenv("NPUKIT_API_KEY"); key != nullptr && http_.api_key.empty())
      http_.api_key = key;
    NPUKIT_ASSIGN_OR_RETURN(options_.policy, serving_.GetPolicy());
    NPUKIT_ASSIGN_OR_RETURN(ModelSetup setup, model_.Open());
    NPUKIT_ASSIGN_OR_RETURN(options_.draft, serving_.OpenDraft({}));
    options_.pipeline = setup.ToPipelineOptions();
    options_.source = std::move(setup.source);
    if (options_.name.empty()) options_.name = model_.model();
    server::HoldEndSignals();
    NPUKIT_ASSIGN_OR_RETURN(const server::Service service,
                            Predictor::Accepts(options_.source)     ? OpenEmbeddingService(options_)
                            : Transcriber::Accepts(options_.source) ? OpenSpeechService(options_)
                                                                    : OpenTextService(options_));
    for (const std::string& note : service.notes) std::cerr << note << '\n';
    NPUKIT_RETURN_IF_ERROR(ServeHttp(RoutesOf(service, options_.name), http_, [&](int port) {
      const std::string host =
          absl::StrContains(http_.host, ':') ? "[" + http_.host + "]" : http_.host;
      std::cout << "serving " << options_.name << " at http://" << host << ':' << port << "/v1\n"
                << std::flush;
    }));
    return Outcome::kDone;
  }

 private:
  server::HttpOptions http_;
  server::ServiceOptions options_;
  ServingFlags serving_;
  ModelFlags model_;
};

const CommandRegistration kRegistration({"serve", "Serves a model over OpenAI's HTTP API",
                                         "HuggingFaceTB/SmolLM2-135M-Instruct --port 8000",
                                         MakeCommand<ServeCommand>});

}  // namespace
}  // namespace npukit
