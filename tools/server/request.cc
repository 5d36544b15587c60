#include "tools/server/request.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "absl/strings/numbers.h"
#include "models/pipeline/conversation.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"

namespace npukit::server {

namespace {

using Names = std::vector<std::string_view>;

constexpr size_t kMaxStops = 64;
constexpr size_t kMaxStopBytes = 1024;

// Counts commas and brackets outside strings, so that a body is refused before its values take
// memory.
int64_t CountValues(std::string_view body) {
  int64_t values = 0;
  bool in_string = false;
  for (size_t i = 0; i < body.size(); ++i) {
    if (in_string && body[i] == '\\') {
      ++i;
    } else if (body[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && (body[i] == ',' || body[i] == '[' || body[i] == '{')) {
      ++values;
    }
  }
  return values;
}

absl::StatusOr<Settings> ReadBody(std::string_view body, Names known) {
  if (CountValues(body) > kMaxBodyValues)
    return InvalidArgument("the body has more than ", kMaxBodyValues, " values");
  NPUKIT_ASSIGN_OR_RETURN(Json json, WithContext(Json::Parse(body), "the body"));
  if (!json.is_object()) return InvalidArgument("the body must be a JSON object");
  // These only label a request.
  known.insert(known.end(), {"model", "user", "metadata", "safety_identifier", "prompt_cache_key"});
  for (size_t i = 0; i < json.size(); ++i) {
    const std::string key = json.keys()[i].substr(0, 64);
    if (!json.at(i).is_null() && std::ranges::count(known, key) == 0)
      return Unsupported("`", key, "` is not implemented", DidYouMean(key, known));
  }
  return Settings(std::move(json), "the request");
}

double Within(const Settings& body, std::string_view key, double fallback, double least,
              double most) {
  const double value = body.Float(key, fallback);
  if (!body.Has(key) || (value >= least && value <= most)) return value;
  body.Reject(key, absl::StrCat("it must be from ", least, " to ", most));
  return fallback;
}

int64_t CountWithin(const Settings& body, std::string_view key, int64_t fallback, int64_t least,
                    int64_t most) {
  Within(body, key, fallback, least, most);
  return std::clamp(body.Int(key, fallback), least, most);
}

void ReadSampling(const Settings& body, CompletionRequest& request) {
  GenerationOptions& options = request.options;
  // transformers' default of 50 is not the API's.
  if (!options.do_sample) options.top_k = 0;
  options.num_beams = 1;
  options.do_sample |=
      body.Has("temperature") || body.Has("top_p") || body.Has("top_k") || body.Has("min_p");
  options.temperature = Within(body, "temperature", options.temperature, 0, 2);
  if (options.temperature == 0)
    std::tie(options.do_sample, options.temperature) = std::pair(false, 1.0);
  options.top_p = std::max(Within(body, "top_p", options.top_p, 0, 1), 1e-9);
  options.min_p = Within(body, "min_p", options.min_p, 0, 1);
  options.top_k =
      std::max<int64_t>(CountWithin(body, "top_k", options.top_k, -1, Settings::kMaxSize), 0);
  options.repetition_penalty =
      Within(body, "repetition_penalty", options.repetition_penalty, 1e-3, 1e3);
  options.seed = body.Int("seed", 0);
  request.has_seed = body.Has("seed");
  request.penalties.presence = Within(body, "presence_penalty", 0, -2, 2);
  request.penalties.frequency = Within(body, "frequency_penalty", 0, -2, 2);
  const Json biases = body.Child("logit_bias").json();
  for (size_t i = 0; i < biases.size(); ++i) {
    auto& [id, bias] = request.penalties.biases.emplace_back(0, biases.at(i).as_double());
    if (absl::SimpleAtoi(biases.keys()[i], &id) && id >= 0 && biases.at(i).is_number() &&
        std::abs(bias) <= 100)
      continue;
    return body.Reject("logit_bias", "it must map token ids to numbers from -100 to 100");
  }
}

void ReadEnding(const Settings& body, CompletionRequest& request) {
  GenerationOptions& options = request.options;
  const char* const limit =
      body.Has("max_completion_tokens") ? "max_completion_tokens" : "max_tokens";
  request.states_limit = body.Has(limit);
  options.max_new_tokens = request.states_limit ? body.Size(limit) : request.is_chat ? 0 : 16;
  options.max_length = 0;
  options.min_new_tokens =
      CountWithin(body, "min_tokens", options.min_new_tokens, 0, Settings::kMaxSize);
  if (body.Bool("ignore_eos", false)) options.eos_token_ids.clear();
  if (!body.Has("stop")) return;
  options.stop_strings = body.Strings("stop");
  if (options.stop_strings.size() > kMaxStops ||
      std::ranges::any_of(options.stop_strings, [](const std::string& stop) {
        return stop.empty() || stop.size() > kMaxStopBytes;
      }))
    body.Reject("stop", absl::StrCat("it may have ", kMaxStops, " strings, each of 1 to ",
                                     kMaxStopBytes, " bytes"));
}

absl::Status ReadChat(const Settings& body, CompletionRequest& request) {
  const Json& json = body.json();
  if (body.Has("tool_choice") && json["tool_choice"] != "auto" && json["tool_choice"] != "none")
    body.Reject("tool_choice", "only auto and none are implemented");
  body.Require("parallel_tool_calls", true);
  body.Require("response_format", Json::Object({{"type", "text"}}));
  body.Require("modalities", Json::Array({"text"}));
  body.Require("store", false);
  if (body.Bool("logprobs", false)) {
    request.options.logprobs = CountWithin(body, "top_logprobs", 0, 0, 20);
  } else if (body.Int("top_logprobs", 0) != 0) {
    body.Reject("top_logprobs", "it needs `logprobs` to be true");
  }
  const Json tools = json["tool_choice"] == "none" ? Json() : json["tools"];
  NPUKIT_ASSIGN_OR_RETURN(Prompt prompt, ReadConversation(json["messages"], tools));
  for (const Json& tool : tools.items())
    request.tool_names.push_back(tool["function"]["name"].as_string());
  const Json variables = body.Child("chat_template_kwargs").json();
  if (variables.size() > 64) return InvalidArgument("`chat_template_kwargs` may have 64 members");
  for (size_t i = 0; i < variables.size(); ++i)
    prompt.chat_variables.Set(variables.keys()[i], variables.at(i));
  request.inputs.push_back({std::move(prompt)});
  return absl::OkStatus();
}

absl::Status ReadPrompts(const Settings& body, CompletionRequest& request) {
  body.Require("echo", false);
  body.Require("suffix", "");
  body.Require("best_of", request.n);
  if (body.Has("logprobs")) request.options.logprobs = CountWithin(body, "logprobs", 0, 0, 20);
  const Json& given = body.json()["prompt"];
  const bool is_one = given.size() == 0 || given.at(0).is_number();
  const auto is_id = [](const Json& id) {
    return id.is_int() && id.as_int() >= 0 && id.as_int() <= INT32_MAX;
  };
  for (const Json& prompt : is_one ? std::span(&given, 1) : std::span(given.items())) {
    if (!prompt.is_string() &&
        (!prompt.is_array() || prompt.size() == 0 || !std::ranges::all_of(prompt.items(), is_id)))
      return InvalidArgument("`prompt` must be a string, a list of token ids, or a list of either");
    if (std::ssize(request.inputs) > kMaxChoices) break;
    Input& input = request.inputs.emplace_back(Prompt{.text = prompt.as_string()});
    for (const Json& id : prompt.items()) input.ids.push_back(id.as_int());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CompletionRequest> ReadCompletionRequest(std::string_view text, bool is_chat,
                                                        const GenerationOptions& defaults) {
  Names known = is_chat ? Names{"messages",
                                "tools",
                                "tool_choice",
                                "parallel_tool_calls",
                                "response_format",
                                "modalities",
                                "store",
                                "top_logprobs",
                                "max_completion_tokens",
                                "chat_template_kwargs"}
                        : Names{"prompt", "echo", "suffix", "best_of"};
  known.insert(known.end(), {"n", "stream", "stream_options", "logprobs", "max_tokens",
                             "min_tokens", "stop", "ignore_eos", "temperature", "top_p", "top_k",
                             "min_p", "seed", "repetition_penalty", "presence_penalty",
                             "frequency_penalty", "logit_bias", "return_token_ids"});
  NPUKIT_ASSIGN_OR_RETURN(const Settings body, ReadBody(text, known));
  CompletionRequest request{
      .is_chat = is_chat,
      .model = body.String("model", ""),
      .n = CountWithin(body, "n", 1, 1, kMaxChoices),
      .options = defaults,
      .stream = body.Bool("stream", false),
      .stream_usage = body.Child("stream_options").Bool("include_usage", false),
      .return_token_ids = body.Bool("return_token_ids", false)};
  ReadSampling(body, request);
  ReadEnding(body, request);
  NPUKIT_RETURN_IF_ERROR(is_chat ? ReadChat(body, request) : ReadPrompts(body, request));
  NPUKIT_RETURN_IF_ERROR(body.status());
  if (std::ssize(request.inputs) * request.n > kMaxChoices)
    return InvalidArgument("`n` times the number of prompts may be at most ", kMaxChoices);
  NPUKIT_RETURN_IF_ERROR(request.options.Validate());
  return request;
}

absl::StatusOr<EmbeddingRequest> ReadEmbeddingRequest(std::string_view text) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings body,
                          ReadBody(text, {"input", "encoding_format", "dimensions"}));
  const Json& first = body.json()["input"].at(0);
  if (first.is_number() || first.is_array())
    return Unsupported("token ids as `input` are not implemented; send the text");
  const std::string format = body.String("encoding_format", "float");
  if (format != "float" && format != "base64")
    body.Reject("encoding_format", "it must be float or base64");
  EmbeddingRequest request{body.String("model", ""), body.Strings("input"), format == "base64"};
  if (body.Has("dimensions")) request.dimensions = body.Size("dimensions");
  NPUKIT_RETURN_IF_ERROR(body.status());
  if (request.texts.empty() || std::ssize(request.texts) > kMaxEmbeddings)
    return InvalidArgument("`input` must have from 1 to ", kMaxEmbeddings, " texts");
  return request;
}

}  // namespace npukit::server
