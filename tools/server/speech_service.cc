#include "tools/server/speech_service.h"

#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "models/audio/audio.h"
#include "models/speech/subtitles.h"
#include "models/speech/transcriber.h"
#include "sdk/base/status.h"
#include "tools/server/turn_taking.h"

namespace npukit::server {

namespace {

struct Form {
  std::string_view file;
  std::string model;
  std::string format = "json";
  TranscribeOptions options;
};

absl::StatusOr<Form> ReadForm(const HttpRequest& http) {
  if (!http.form.contains("file"))
    return InvalidArgument("`file` is missing; send a multipart form");
  Form form;
  for (const auto& [name, value] : http.form) {
    if (name == "file") {
      form.file = value;
    } else if (name == "model") {
      form.model = value;
    } else if (name == "language") {
      form.options.language = value;
    } else if (name == "prompt") {
      form.options.prompt = value;
    } else if (name == "response_format") {
      form.format = value;
    } else if (name == "temperature") {
      double& temperature = form.options.temperatures.emplace_back();
      if (!absl::SimpleAtod(value, &temperature) || std::isnan(temperature) || temperature < 0 ||
          temperature > 1)
        return InvalidArgument("`temperature` must be from 0 to 1");
    } else if ((name != "timestamp_granularities[]" || value != "segment") &&
               (name != "stream" || value != "false")) {
      return Unsupported("`", name.substr(0, 64), "` is not implemented, as \"",
                         value.substr(0, 64), "\"");
    }
  }
  form.options.timestamps = form.format == "srt" || form.format == "verbose_json";
  if (!form.options.timestamps && form.format != "json" && form.format != "text")
    return Unsupported("`response_format` must be json, text, srt or verbose_json");
  return form;
}

Json Verbose(const Transcript& transcript, Json json) {
  const std::vector<int32_t> ids = transcript.completion.token_ids();
  Json segments = Json::Array();
  for (const TranscriptSegment& segment : transcript.segments) {
    segments.Append(Json::Object({{"id", segments.size()},
                                  {"start", segment.start_seconds},
                                  {"end", segment.end_seconds},
                                  {"text", segment.text},
                                  {"tokens", Json::ArrayOf(std::span(ids).subspan(
                                                 segment.first_token, segment.token_count))}}));
  }
  json.Set("task", "transcribe");
  json.Set("language", transcript.language);
  json.Set("duration", transcript.audio_seconds);
  json.Set("segments", std::move(segments));
  return json;
}

}  // namespace

absl::StatusOr<Service> OpenSpeechService(const ServiceOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(Transcriber opened, Transcriber::Open(options.source, options.pipeline));
  const auto transcriber = std::make_shared<Transcriber>(std::move(opened));
  NPUKIT_RETURN_IF_ERROR(transcriber->GetModel().status());
  NPUKIT_ASSIGN_OR_RETURN(
      const Package package,
      options.source.Compile(options.pipeline.compile, {}, options.pipeline.device));
  const std::vector<std::string> adapters = AdapterNames(package.options);
  Service service = ServeInTurn(
      "/v1/audio/transcriptions", options.pace,
      [transcriber, adapters, name = options.name](
          const HttpRequest& http, double& seconds) -> absl::StatusOr<HttpResponse> {
        NPUKIT_ASSIGN_OR_RETURN(Form form, ReadForm(http));
        NPUKIT_ASSIGN_OR_RETURN(form.options.adapter, AdapterFor(form.model, name, adapters));
        NPUKIT_ASSIGN_OR_RETURN(
            const std::vector<float> samples,
            WithContext(DecodeAudio(http.file_name, form.file, transcriber->sample_rate()),
                        "`file`"));
        NPUKIT_ASSIGN_OR_RETURN(const Transcript transcript,
                                transcriber->Transcribe(samples, form.options));
        seconds = transcript.usage.prefill.counter("seconds") +
                  transcript.usage.decode.counter("seconds");
        const std::string_view text = absl::StripAsciiWhitespace(transcript.text);
        if (!form.format.ends_with("json"))
          return HttpResponse{
              .content_type = "text/plain; charset=utf-8",
              .body = form.format == "srt" ? FormatSrt(transcript) : absl::StrCat(text, "\n")};
        const Json json = Json::Object({{"text", text}});
        return WithSimulatedTime(form.format == "json" ? json : Verbose(transcript, json), seconds);
      });
  service.adapters = adapters;
  return service;
}

}  // namespace npukit::server
