// An input is a folder with a sound file and the settings of its features.
#include <algorithm>
#include <cmath>

#include "absl/log/check.h"
#include "models/audio/audio.h"
#include "models/families/whisper/log_mel.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sndfile.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

constexpr char kSettings[] = R"({"sampling_rate": 1000, "chunk_length": 1, "n_fft": 12,
    "hop_length": 50, "feature_size": 4, "padding_value": 0.0})";

// Longer features would only take time.
constexpr int64_t kMaxFrames = 1 << 10;

std::string Tone(SF_INFO info) {
  const std::string path = JoinPath(WriteFolder({}), "tone");
  std::vector<float> samples(48);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = std::sin(static_cast<float>(i)) / 2;
  SNDFILE* const file = sf_open(path.c_str(), SFM_WRITE, &info);
  CHECK(file != nullptr) << sf_strerror(nullptr);
  // The chunk of peaks would hold the time of day.
  sf_command(file, SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  sf_write_float(file, samples.data(), std::ssize(samples));
  sf_close(file);
  return ReadSeed(path);
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"models/audio", "models/families/whisper"}, .quick_runs = 1000};
  for (const SF_INFO& info : std::vector<SF_INFO>{
           {.samplerate = 1000, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16},
           {.samplerate = 1500, .channels = 2, .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT},
           {.samplerate = 2000, .channels = 3, .format = SF_FORMAT_WAVEX | SF_FORMAT_PCM_24},
           {.samplerate = 8000, .channels = 1, .format = SF_FORMAT_FLAC | SF_FORMAT_PCM_16},
           {.samplerate = 8000, .channels = 1, .format = SF_FORMAT_OGG | SF_FORMAT_OPUS},
           {.samplerate = 8000,
            .channels = 1,
            .format = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III}}) {
    const std::string file = Tone(info);
    for (const std::string& sound : {file, file + file})
      corpus.seeds.push_back(Pack({{"sound", sound}, {"preprocessor_config.json", kSettings}}));
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  const std::string folder = WriteFolder(Unpack(input));
  NPUKIT_ASSIGN_OR_RETURN(const LogMel mel, LogMel::Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<float> samples,
                          LoadAudio(JoinPath(folder, "sound"), mel.sample_rate()));
  CHECK(std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); }));
  if (std::max(std::ssize(samples), mel.chunk_samples()) / mel.hop_length() <= kMaxFrames) {
    CHECK_EQ(mel.Compute(samples).dim(0), mel.bins());
  }
  return absl::OkStatus();
}

}  // namespace npukit::fuzzing
