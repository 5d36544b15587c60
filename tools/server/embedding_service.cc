#include "tools/server/embedding_service.h"

#include <memory>
#include <utility>

#include "absl/strings/escaping.h"
#include "models/tasks/predictor.h"
#include "models/tasks/sentence_embedding.h"
#include "sdk/base/status.h"
#include "tools/server/request.h"
#include "tools/server/turn_taking.h"

namespace npukit::server {

namespace {

absl::StatusOr<HttpResponse> Embed(Predictor& predictor, const std::string& name,
                                   const HttpRequest& http, double& seconds) {
  NPUKIT_ASSIGN_OR_RETURN(const EmbeddingRequest request, ReadEmbeddingRequest(http.body));
  NPUKIT_RETURN_IF_ERROR(AdapterFor(request.model, name, {}).status());
  predictor.TakeUsage();
  Json data = Json::Array();
  int64_t tokens = 0;
  for (const std::string& text : request.texts) {
    if (http.has_hung_up()) return absl::CancelledError("the client hung up");
    NPUKIT_ASSIGN_OR_RETURN(const Prediction prediction,
                            WithContext(predictor.Predict({.text = text}), "`input`"));
    const Tensor& embedding = prediction.features.find(tasks::kSentenceEmbedding)->second;
    if (request.dimensions.value_or(embedding.elements()) != embedding.elements())
      return Unsupported("`dimensions` other than the model's ", embedding.elements(),
                         " are not implemented");
    tokens += prediction.features.at("last_hidden_state").dim(0);
    const std::span<const char> bytes = embedding.values<char>();
    const std::span<const float> values = embedding.values<float>();
    data.Append(Json::Object(
        {{"object", "embedding"},
         {"index", data.size()},
         {"embedding", request.base64
                           ? Json(absl::Base64Escape({bytes.data(), bytes.size()}))
                           : Json::ArrayOf(std::vector<double>(values.begin(), values.end()))}}));
  }
  seconds = predictor.TakeUsage().counter("seconds");
  return WithSimulatedTime(
      Json::Object(
          {{"object", "list"},
           {"data", data},
           {"model", name},
           {"usage", Json::Object({{"prompt_tokens", tokens}, {"total_tokens", tokens}})}}),
      seconds);
}

}  // namespace

absl::StatusOr<Service> OpenEmbeddingService(const ServiceOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(Predictor opened, Predictor::Open(options.source, options.pipeline));
  const auto predictor = std::make_shared<Predictor>(std::move(opened));
  if (!predictor->Predict({.text = "a"})
           .value_or(Prediction())
           .features.contains(tasks::kSentenceEmbedding))
    return Unsupported(
        "of the encoders, only a sentence encoder can be served, whose modules.json says how to "
        "pool its states");
  return ServeInTurn("/v1/embeddings", options.pace,
                     [predictor, name = options.name](const HttpRequest& http, double& seconds) {
                       return Embed(*predictor, name, http, seconds);
                     });
}

}  // namespace npukit::server
