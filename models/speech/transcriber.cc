#include "models/speech/transcriber.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "models/audio/audio.h"
#include "models/families/architecture.h"
#include "models/speech/transcription.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

absl::StatusOr<speech::Assets> LoadAssets(const ModelSource& source,
                                          const CompileOptions& options) {
  const std::string& folder = source.folder();
  const Settings config(source.config(), JoinPath(folder, "config.json"));
  NPUKIT_ASSIGN_OR_RETURN(const Settings generation,
                          Settings::LoadOptional(JoinPath(folder, "generation_config.json")));
  NPUKIT_ASSIGN_OR_RETURN(speech::SpeechConfig speech,
                          speech::SpeechConfig::Read(config, generation));
  NPUKIT_ASSIGN_OR_RETURN(LogMel log_mel, LogMel::Load(folder));
  if (config.Size("num_mel_bins", 80) != log_mel.bins()) {
    config.Reject("num_mel_bins", absl::StrCat("the processor's `feature_size` is ", log_mel.bins(),
                                               ", and they must be equal"));
  }
  NPUKIT_RETURN_IF_ERROR(config.status());
  NPUKIT_ASSIGN_OR_RETURN(Tokenizer tokenizer, Tokenizer::Load(folder));
  const absl::Status aligns = source.CheckCompiledWith(Json::Object({{"token_timestamps", true}}));
  if (options.token_timestamps) NPUKIT_RETURN_IF_ERROR(aligns);
  return speech::Assets{std::move(speech), std::move(log_mel), std::move(tokenizer),
                        source.is_package() ? aligns.ok() : options.token_timestamps};
}

}  // namespace

bool Transcriber::Accepts(const ModelSource& source) {
  const absl::StatusOr<const Architecture*> found = FindArchitecture({source.config(), ""});
  return found.ok() && (*found)->kind == ModelKind::kSpeech;
}

absl::StatusOr<Transcriber> Transcriber::Open(const std::string& name, PipelineOptions options) {
  NPUKIT_ASSIGN_OR_RETURN(ModelSource source,
                          ModelSource::Open(name, {.progress = options.progress}));
  return Open(std::move(source), std::move(options));
}

absl::StatusOr<Transcriber> Transcriber::Open(ModelSource source, PipelineOptions options) {
  if (!Accepts(source)) {
    return InvalidArgument("this model takes no audio: its `model_type` is ",
                           source.config()["model_type"].Dump(), "; use a Whisper model");
  }
  NPUKIT_ASSIGN_OR_RETURN(speech::Assets assets, LoadAssets(source, options.compile));
  NPUKIT_ASSIGN_OR_RETURN(Pipeline pipeline, Pipeline::Open(std::move(source), std::move(options)));
  // transformers samples from Whisper only when the caller gives a temperature.
  pipeline.generation().do_sample = false;
  return Transcriber(std::move(pipeline),
                     std::make_shared<const speech::Assets>(std::move(assets)));
}

int64_t Transcriber::sample_rate() const { return assets_->log_mel.sample_rate(); }

absl::StatusOr<Model*> Transcriber::GetModel() {
  return pipeline_.GetModel({.batch_size = generation().num_beams});
}

absl::StatusOr<Transcript> Transcriber::Transcribe(std::span<const float> samples,
                                                   const TranscribeOptions& options) {
  if (samples.empty()) return InvalidArgument("the audio is empty");
  if (std::ssize(samples) > kMaxAudioSeconds * sample_rate()) {
    return InvalidArgument("the audio is longer than ", kMaxAudioSeconds, " seconds; split it");
  }
  if (!std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); })) {
    return InvalidArgument("the audio has a sample that is not finite");
  }
  NPUKIT_RETURN_IF_ERROR(generation().Validate());
  if (!generation().stop_strings.empty()) {
    return Unsupported("`stop_strings` is not implemented for speech; leave it out");
  }
  // A wrong language is told before the time goes into compiling.
  NPUKIT_RETURN_IF_ERROR(
      assets_->config.StartTokens(options.language, options.task, options.timestamps).status());
  NPUKIT_ASSIGN_OR_RETURN(Model* const model, GetModel());
  return speech::Transcribe(*model, *assets_, generation(), options, samples);
}

absl::StatusOr<Transcript> Transcriber::TranscribeFile(const std::string& path,
                                                       const TranscribeOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<float> samples, LoadAudio(path, sample_rate()));
  return Transcribe(samples, options);
}

}  // namespace npukit
