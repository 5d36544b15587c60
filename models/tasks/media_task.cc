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
constexpr int64_t kMaxPassSeconds = 60;

TensorMap OneRow(std::string_view name, const Tensor& row) {
  return {{std::string(name), Stack({&row, 1})}};
}

Job ClassifyOrEmbed(const Subject& subject, const Query& query, Medium medium, TensorMap input) {
  Job job{.inputs = {std::move(input)}, .finish = GiveFeatures};
  if (subject.options.output == DecoderOutput::kHiddenStates) return job;
  job.finish = [config = subject.config, medium, top_k = query.top_k](Outputs outputs) {
    return Classify(outputs[0].find(signature::kLogits)->second, config.json(), medium, top_k);
  };
  return job;
}

absl::StatusOr<Task> LoadImageTask(const Subject& subject, const Architecture& architecture) {
  NPUKIT_ASSIGN_OR_RETURN(const auto processor, architecture.load_image_processor(subject.folder));
  const std::vector<int64_t>& size = subject.options.image_size;
  if (!size.empty()) {
    if (size.front() != size.back() || size.front() < 1 || size.front() > kMaxProcessedSide) {
      return InvalidArgument("`image_size` is ", ToString(size),
                             "; the image processor makes squares with a side from 1 to ",
                             kMaxProcessedSide);
    }
    processor->set_image_size(size.front());
  }
  return [=](const Query& query) -> absl::StatusOr<Job> {
    NPUKIT_ASSIGN_OR_RETURN(const Image image, LoadImage(query.file));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor pixels,
                            WithContext(processor->Process(image), query.file));
    return ClassifyOrEmbed(subject, query, Medium::kImage, OneRow(signature::kPixels, pixels));
  };
}

absl::StatusOr<Task> LoadSpectrogramTask(const Subject& subject, const Architecture& architecture) {
  NPUKIT_ASSIGN_OR_RETURN(const auto bank, architecture.load_audio_processor(subject.folder));
  return [=](const Query& query) -> absl::StatusOr<Job> {
    NPUKIT_ASSIGN_OR_RETURN(const auto samples, LoadAudio(query.file, bank->sample_rate()));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor features, WithContext(bank->Process(samples), query.file));
    return ClassifyOrEmbed(subject, query, Medium::kAudio, OneRow(signature::kAudio, features));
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

absl::StatusOr<Task> LoadWaveformTask(const Subject& subject, const Architecture& architecture) {
  NPUKIT_ASSIGN_OR_RETURN(const auto waveform, architecture.load_audio_processor(subject.folder));
  if (subject.options.output == DecoderOutput::kHiddenStates) {
    return [=](const Query& query) -> absl::StatusOr<Job> {
      NPUKIT_ASSIGN_OR_RETURN(const auto samples, LoadAudio(query.file, waveform->sample_rate()));
      NPUKIT_ASSIGN_OR_RETURN(const Tensor values, waveform->Process(samples));
      return Job{{OneRow(signature::kAudio, values)}, GiveFeatures};
    };
  }
  NPUKIT_ASSIGN_OR_RETURN(const CtcDecoder decoder, CtcDecoder::Load(subject.folder));
  const int64_t fixed = subject.options.max_seq_len;
  const int64_t max_length = fixed > 0 ? fixed : kMaxPassSeconds * waveform->sample_rate();
  return [=, model = std::get<WaveformInput>(subject.input)](
             const Query& query) -> absl::StatusOr<Job> {
    NPUKIT_ASSIGN_OR_RETURN(const auto samples, LoadAudio(query.file, waveform->sample_rate()));
    NPUKIT_ASSIGN_OR_RETURN(const auto chunks, CutAudio(std::ssize(samples), max_length, model));
    Job job{.finish = [=](Outputs outputs) { return Transcribe(decoder, chunks, outputs); }};
    for (const AudioChunk& chunk : chunks) {
      NPUKIT_ASSIGN_OR_RETURN(const Tensor values, waveform->Process(std::span(samples).subspan(
                                                       chunk.start, chunk.length)));
      job.inputs.push_back(OneRow(signature::kAudio, values));
    }
    return job;
  };
}

}  // namespace

absl::StatusOr<Task> LoadMediaTask(const Subject& subject) {
  NPUKIT_ASSIGN_OR_RETURN(const Architecture* architecture, FindArchitecture(subject.config));
  if (std::holds_alternative<ImageInput>(subject.input))
    return LoadImageTask(subject, *architecture);
  return std::holds_alternative<WaveformInput>(subject.input)
             ? LoadWaveformTask(subject, *architecture)
             : LoadSpectrogramTask(subject, *architecture);
}

}  // namespace npukit::tasks
