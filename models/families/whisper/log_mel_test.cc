#include "models/families/whisper/log_mel.h"

#include <algorithm>

#include "models/audio/audio.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

constexpr std::string_view kFolder = "models/audio/testdata";
constexpr int kRate = 16000;

absl::StatusOr<LogMel> LoadLogMel(std::string_view file, std::string_view config) {
  const std::string folder = MakeScratchDirectory();
  EXPECT_OK(WriteFile(JoinPath(folder, file), config));
  return LogMel::Load(folder);
}

// Expected values come from WhisperFeatureExtractor, through tools/goldens/audio.py.
TEST(LogMelTest, IsWithinATenThousandthOfTransformers) {
  ASSERT_OK_AND_ASSIGN(const Json goldens, Json::Load(JoinPath(kFolder, "goldens.json")));
  ASSERT_OK_AND_ASSIGN(const TensorMap arrays,
                       LoadSafetensors(JoinPath(kFolder, "goldens.safetensors")));
  ASSERT_GE(goldens["cases"].size(), 5);
  for (const Json& each : goldens["cases"].items()) {
    const std::string& name = each["name"].as_string();
    SCOPED_TRACE(name);
    ASSERT_OK_AND_ASSIGN(const LogMel mel,
                         LoadLogMel(each["file"].as_string(), each["config"].Dump()));
    ASSERT_OK_AND_ASSIGN(const auto clip,
                         LoadAudio(JoinPath(kFolder, each["clip"].as_string()), kRate));
    const Tensor features =
        mel.Compute(std::span(clip).subspan(each["start"].as_int(), each["samples"].as_int()));
    ASSERT_EQ(Json::ArrayOf(features.shape()), each["shape"]);

    const std::span<const float> expected = arrays.at(name).values<float>();
    auto next = expected.begin();
    for (int64_t bin = 0; bin < mel.bins(); ++bin) {
      for (const int32_t frame : arrays.at(name + ".frames").values<int32_t>()) {
        ASSERT_NEAR(features.values<float>()[bin * features.dim(1) + frame], *next++, 1e-4)
            << "bin " << bin << " of frame " << frame;
      }
    }
  }
}

TEST(LogMelTest, SilenceIsTheFloor) {
  ASSERT_OK_AND_ASSIGN(const LogMel mel, LoadLogMel("preprocessor_config.json", "{}"));
  // (log10(1e-10) + 4) / 4.
  EXPECT_EQ(std::ranges::count(mel.Compute({}).ToFloats(), -1.5f), 80 * 3000);
}

TEST(LogMelTest, NamesABadSetting) {
  for (const char* member :
       {R"("n_fft": 401)", R"("hop_length": 0)", R"("dither": 0.1)", R"("feature_size": 100000)",
        R"("chunk_length": -1)", R"("feature_extractor_type": "Wav2Vec2FeatureExtractor")"}) {
    const std::string config = absl::StrCat("{", member, "}");
    EXPECT_ERROR(LoadLogMel("preprocessor_config.json", config), Json::Parse(config)->keys()[0]);
  }
  EXPECT_ERROR(LogMel::Load(MakeScratchDirectory()), "no preprocessor_config.json");
}

}  // namespace
}  // namespace npukit
