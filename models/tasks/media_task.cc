#include <algorithm>
#include <utility>

#include "models/audio/audio.h"
#include "models/families/architecture.h"
#include "models/families/processor.h"
#include "models/image/decode.h"
#include "models/image/pixel_settings.h"
#include "models/tasks/audio_chunks.h"
#include "models/tasks/labels.h"
#include "models/tasks/task.h"
#include "models/text/ctc_decoder.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit::tasks {
namespace {

using Outputs = std::span<const TensorMap>;

// Longer audio is cut into chunks, unless the options fix another length.
constexpr int64_t kMaxChunkSeconds = 60;

TensorMap OneRow(std::string_view name, const Tensor& row) {
  return {{std::string(name), Stack({&row, 1})}};
}

Preprocessed ClassifyOrEmbed(const TaskModel& model, const Query& query, Medium medium,
                             TensorMap input) {
  Preprocessed prepared{.inputs = {std::move(input)}, .postprocess = ExtractFeatures};
  if (model.options.output == DecoderOutput::kHiddenStates) return prepared;
  prepared.postprocess = [config = model.config, medium, top_k = query.top_k](Outputs outputs) {
    return Classify(outputs[0].find(signature::kLogits)->second, config.json(), medium, top_k);
  };
  return prepared;
}

absl::StatusOr<Preprocessor> LoadImageTask(const TaskModel& model,
                                           const Architecture& architecture) {
  NPUKIT_ASSIGN_OR_RETURN(const auto processor, architecture.load_image_processor(model.folder));
  const std::vector<int64_t>& size = model.options.image_size;
  if (!size.empty()) {
    if (size.front() != size.back() || size.front() < 1 || size.front() > kMaxProcessedSide) {
      return InvalidArgument("`image_size` is ", ToString(size),
                             "; the image processor makes squares with a side from 1 to ",
                             kMaxProcessedSide);
    }
    processor->set_image_size(size.front());
  }
  return [=](const Query& query) -> absl::StatusOr<Preprocessed> {
    NPUKIT_ASSIGN_OR_RETURN(const Image image, LoadImage(query.file));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor pixels,
                            WithContext(processor->Process(image), query.file));
    return ClassifyOrEmbed(model, query, Medium::kImage, OneRow(signature::kPixels, pixels));
  };
}

absl::StatusOr<Preprocessor> LoadSpectrogramTask(const TaskModel& model,
                                                 const Architecture& architecture) {
  NPUKIT_ASSIGN_OR_RETURN(const auto bank, architecture.load_audio_processor(model.folder));
  return [=](const Query& query) -> absl::StatusOr<Preprocessed> {
    NPUKIT_ASSIGN_OR_RETURN(const auto samples, LoadAudio(query.file, bank->sample_rate()));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor features, WithContext(bank->Process(samples), query.file));
    return ClassifyOrEmbed(model, query, Medium::kAudio, OneRow(signature::kAudio, features));
  };
}

Prediction Transcribe(const CtcDecoder& decoder, std::span<const AudioChunk> chunks,
                      Outputs outputs) {
  std::vector<int32_t> ids;
  for (size_t i = 0; i < chunks.size(); ++i) {
    const Tensor& logits = outputs[i].find(signature::kLogits)->second;
    for (int64_t frame = chunks[i].first_frame; frame < chunks[i].end_frame; ++frame) {
      const std::vector<float> row = logits.Row(frame).ToFloats();
      ids.push_back(static_cast<int32_t>(std::ranges::max_element(row) - row.begin()));
    }
  }
  return {.text = decoder.Decode(ids)};
}

absl::StatusOr<Preprocessor> LoadWaveformTask(const TaskModel& model,
                                              const Architecture& architecture) {
  NPUKIT_ASSIGN_OR_RETURN(const auto waveform, architecture.load_audio_processor(model.folder));
  if (model.options.output == DecoderOutput::kHiddenStates) {
    return [=](const Query& query) -> absl::StatusOr<Preprocessed> {
      NPUKIT_ASSIGN_OR_RETURN(const auto samples, LoadAudio(query.file, waveform->sample_rate()));
      NPUKIT_ASSIGN_OR_RETURN(const Tensor values, waveform->Process(samples));
      return Preprocessed{{OneRow(signature::kAudio, values)}, ExtractFeatures};
    };
  }
  NPUKIT_ASSIGN_OR_RETURN(const CtcDecoder decoder, CtcDecoder::Load(model.folder));
  const int64_t fixed = model.options.max_seq_len;
  const int64_t max_length = fixed > 0 ? fixed : kMaxChunkSeconds * waveform->sample_rate();
  return [=, input = std::get<WaveformInput>(model.input)](
             const Query& query) -> absl::StatusOr<Preprocessed> {
    NPUKIT_ASSIGN_OR_RETURN(const auto samples, LoadAudio(query.file, waveform->sample_rate()));
    NPUKIT_ASSIGN_OR_RETURN(const auto chunks, ChunkAudio(std::ssize(samples), max_length, input));
    Preprocessed prepared{
        .postprocess = [=](Outputs outputs) { return Transcribe(decoder, chunks, outputs); }};
    for (const AudioChunk& chunk : chunks) {
      NPUKIT_ASSIGN_OR_RETURN(const Tensor values, waveform->Process(std::span(samples).subspan(
                                                       chunk.start, chunk.length)));
      prepared.inputs.push_back(OneRow(signature::kAudio, values));
    }
    return prepared;
  };
}

}  // namespace

absl::StatusOr<Preprocessor> LoadMediaTask(const TaskModel& model) {
  NPUKIT_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(model.config));
  if (std::holds_alternative<ImageInput>(model.input)) return LoadImageTask(model, *architecture);
  return std::holds_alternative<WaveformInput>(model.input)
             ? LoadWaveformTask(model, *architecture)
             : LoadSpectrogramTask(model, *architecture);
}

}  // namespace npukit::tasks
