#include "models/speech/recognizer.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "models/audio/audio.h"
#include "models/families/architecture.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::speech {
namespace {

absl::StatusOr<Assets> LoadAssets(const LazyModel& model) {
  const ModelSource& source = model.source();
  const CompileOptions& options = model.options().compile;
  const std::string& folder = source.folder();
  const Settings config = model.config();
  NPUKIT_ASSIGN_OR_RETURN(const Settings generation,
                          Settings::LoadOptional(JoinPath(folder, "generation_config.json")));
  NPUKIT_ASSIGN_OR_RETURN(SpeechConfig speech, SpeechConfig::Read(config, generation));
  NPUKIT_ASSIGN_OR_RETURN(LogMel log_mel, LogMel::Load(folder));
  if (config.Size("num_mel_bins", 80) != log_mel.bins()) {
    config.Reject("num_mel_bins", absl::StrCat("the processor's `feature_size` is ", log_mel.bins(),
                                               ", and they must be equal"));
  }
  NPUKIT_RETURN_IF_ERROR(config.status());
  NPUKIT_ASSIGN_OR_RETURN(Tokenizer tokenizer, Tokenizer::Load(folder));
  const absl::Status aligns = source.CheckCompiledWith(Json::Object({{"token_timestamps", true}}));
  if (options.token_timestamps) NPUKIT_RETURN_IF_ERROR(aligns);
  return Assets{std::move(speech), std::move(log_mel), std::move(tokenizer),
                source.is_package() ? aligns.ok() : options.token_timestamps};
}

}  // namespace

bool Recognizer::Accepts(const ModelSource& source) {
  const absl::StatusOr<const Architecture*> found = FindArchitecture({source.config(), ""});
  return found.ok() && (*found)->kind == ModelKind::kSpeech;
}

absl::StatusOr<Recognizer> Recognizer::Load(const LazyModel& model) {
  if (!Accepts(model.source())) {
    return InvalidArgument("this model takes no audio: its `model_type` is ",
                           model.source().config()["model_type"].Dump(), "; use a Whisper model");
  }
  NPUKIT_ASSIGN_OR_RETURN(Assets assets, LoadAssets(model));
  NPUKIT_ASSIGN_OR_RETURN(GenerationOptions generation, model.source().GenerationDefaults());
  // transformers samples from Whisper only when the caller gives a temperature.
  generation.do_sample = false;
  return Recognizer(std::move(assets), std::move(generation));
}

absl::StatusOr<Transcript> Recognizer::Transcribe(LazyModel& model,
                                                  const GenerationOptions& generation,
                                                  std::span<const float> samples,
                                                  const TranscribeOptions& options) const {
  if (samples.empty()) return InvalidArgument("the audio is empty");
  if (std::ssize(samples) > kMaxAudioSeconds * sample_rate()) {
    return InvalidArgument("the audio is longer than ", kMaxAudioSeconds, " seconds; split it");
  }
  if (!std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); })) {
    return InvalidArgument("the audio has a sample that is not finite");
  }
  NPUKIT_RETURN_IF_ERROR(generation.Validate());
  if (!generation.stop_strings.empty()) {
    return Unsupported("`stop_strings` is not implemented for speech; leave it out");
  }
  // Compiling takes a while, so an unknown language or task is reported before it.
  NPUKIT_RETURN_IF_ERROR(
      assets_.config.StartTokens(options.language, options.task, options.timestamps).status());
  NPUKIT_ASSIGN_OR_RETURN(Model* const loaded, model.Get({.batch_size = generation.num_beams}));
  NPUKIT_ASSIGN_OR_RETURN(const int32_t adapter, AdapterId(model.compiled(), options.adapter));
  return TranscribeWindows(*loaded, assets_, generation, options, adapter, samples);
}

absl::StatusOr<Transcript> Recognizer::TranscribeFile(LazyModel& model,
                                                      const GenerationOptions& generation,
                                                      const std::string& path,
                                                      const TranscribeOptions& options) const {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<float> samples, LoadAudio(path, sample_rate()));
  return Transcribe(model, generation, samples, options);
}

}  // namespace npukit::speech
