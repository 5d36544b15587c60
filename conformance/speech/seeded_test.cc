// Holds the tiny checkpoints of tools/goldens/whisper_seeded.py to transformers.
#include <cmath>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "conformance/speech/goldens.h"
#include "models/audio/audio.h"
#include "models/session/session.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit::speech {
namespace {

constexpr std::string_view kTestdata = "conformance/speech/testdata";

Json Goldens(std::string_view model) {
  return Json::Load(JoinPath(kTestdata, "seeded.json")).value()[model];
}

// Opens a copy of a checkpoint. `edits` has the members to set in each JSON file.
absl::StatusOr<Transcriber> OpenEdited(std::string_view model, const Json& edits,
                                       const PipelineOptions& options) {
  const std::string folder = MakeScratchDirectory();
  std::filesystem::copy(JoinPath(kTestdata, model), folder);
  for (const std::string& name : edits.keys()) {
    NPUKIT_ASSIGN_OR_RETURN(Json json, Json::Load(JoinPath(folder, name)));
    for (const std::string& key : edits[name].keys()) json.Set(key, edits[name][key]);
    NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, name), json.Dump()));
  }
  return Transcriber::Open(folder, options);
}

absl::StatusOr<Transcript> Try(std::string_view model, const TranscribeOptions& options,
                               std::string_view edits = "{}") {
  NPUKIT_ASSIGN_OR_RETURN(Transcriber transcriber,
                          OpenEdited(model, Json::Parse(edits).value(), OptionsFor({})));
  return transcriber.Transcribe(std::vector<float>(1000), options);
}

TEST(SeededTest, MatchesTransformers) {
  for (const char* model : {"multilingual", "english"}) {
    SCOPED_TRACE(model);
    const Json goldens = Goldens(model);
    ASSERT_GE(goldens.size(), 5);
    for (const Json& golden : goldens.items()) {
      ASSERT_OK_AND_ASSIGN(Transcriber transcriber,
                           OpenEdited(model, golden["edits"], OptionsFor(golden)));
      ExpectGolden(transcriber, golden);
    }
  }
}

TEST(SeededTest, APackageKeepsItsTokenTimestampsAndServesManyCalls) {
  const Json goldens = Goldens("multilingual");
  ASSERT_OK_AND_ASSIGN(const ModelSource source,
                       ModelSource::Open(JoinPath(kTestdata, "multilingual")));
  const PipelineOptions options = OptionsFor(Json::Object({{"token_timestamps", true}}));
  ASSERT_OK_AND_ASSIGN(const Package package,
                       source.Compile(options.compile, {.batch_size = 3}, options.device));
  const std::string folder = JoinPath(MakeScratchDirectory(), "package");
  ASSERT_OK(package.Save(folder));
  ASSERT_OK_AND_ASSIGN(Transcriber transcriber,
                       Transcriber::Open(folder, {.device = options.device}));
  int calls = 0;
  for (const Json& golden : goldens.items()) {
    if (!golden.contains("token_timestamps")) continue;
    ExpectGolden(transcriber, golden);
    ++calls;
  }
  EXPECT_GE(calls, 3);
}

// Writes the stretch of audio that a case uses as a WAV file of 32-bit floats at 16 kHz.
std::string WriteClip(const Json& golden) {
  std::vector<float> samples =
      LoadAudio("models/audio/testdata/" + golden["clip"].as_string(), 16000).value();
  samples.resize(golden["stop"].as_int());
  const auto data = std::as_bytes(std::span(samples).subspan(golden["start"].as_int()));
  const auto size = static_cast<uint32_t>(data.size());
  const auto words = [](const std::vector<uint32_t>& values) {
    return std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  };
  // The size of this chunk; one channel of format 3; two rates; 32 bits and 4 bytes for a sample.
  const std::string format = words({16, (1 << 16) + 3, 16000, 4 * 16000, (32 << 16) + 4});
  std::string path = JoinPath(MakeScratchDirectory(), "clip.wav");
  EXPECT_OK(WriteFile(
      path, absl::StrCat("RIFF", words({36 + size}), "WAVEfmt ", format, "data", words({size}),
                         std::string_view(reinterpret_cast<const char*>(data.data()), size))));
  return path;
}

TEST(SeededTest, ASessionMatchesTransformers) {
  const Json goldens = Goldens("multilingual");
  std::vector<Session::Input> inputs;
  std::vector<std::string> expected;
  for (const Json& golden : goldens.items()) {
    if (golden["name"] != "default" && golden["name"] != "prompt") continue;
    inputs.push_back({.text = golden["prompt"].as_string(), .audio = WriteClip(golden)});
    expected.push_back(golden["expected"]["text"].as_string());
  }
  ASSERT_OK_AND_ASSIGN(Session session,
                       Session::Open(JoinPath(kTestdata, "multilingual"), OptionsFor({})));
  std::string streamed;
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       session.RunBatch(inputs, [&](std::string_view text) { streamed += text; }));
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_EQ(outputs[0].text, expected[0]);
  EXPECT_EQ(outputs[1].text, expected[1]);
  EXPECT_EQ(streamed, expected[0]);
  EXPECT_EQ(session.TakeUsage().decode_steps,
            outputs[0].transcript->usage.decode_steps + outputs[1].transcript->usage.decode_steps);
  EXPECT_ERROR(session.Run({.text = "a"}), "needs `audio`");
  EXPECT_ERROR(session.Chat(inputs[0]), "whisper does not chat");
}

TEST(SeededTest, RefusesRequestsByName) {
  EXPECT_ERROR(Try("multilingual", {.language = "Klingon"}), "unknown language \"Klingon\"");
  EXPECT_ERROR(Try("multilingual", {.language = "French"}), "has de, en, haw, my");
  EXPECT_ERROR(Try("multilingual", {.task = "sing"}), "unknown task \"sing\"");
  EXPECT_ERROR(Try("multilingual", {.prompt = "a<|de|>"}), "special token <|de|>");
  EXPECT_ERROR(Try("multilingual", {.prompt = std::string(26, 'a')}), "prompt is too long");
  EXPECT_OK(Try("multilingual", {.prompt = std::string(25, 'a')}));
  EXPECT_ERROR(Try("english", {.language = "de"}), "English-only");
  EXPECT_ERROR(Try("english", {.task = "translate"}), "English-only");
  EXPECT_OK(Try("english", {.language = "English", .task = "transcribe"}));
}

TEST(SeededTest, RefusesSettingsByName) {
  const std::vector<std::pair<std::string, std::string>> settings = {
      {"no_speech_threshold", "0.6"},         {"prompt_condition_type", "\"none\""},
      {"force_unique_generate_call", "true"}, {"temperature", "[0, -1]"},
      {"stop_strings", R"(["a"])"},           {"forced_decoder_ids", "[[1, 258], [3, 265]]"},
      {"forced_decoder_ids", "[[1, 9999]]"},  {"lang_to_id", R"({"<|en|>": 9999})"},
      {"max_initial_timestamp_index", "-1"},  {"no_timestamps_token_id", "null"}};
  for (const auto& [key, value] : settings) {
    EXPECT_ERROR(Try("multilingual", {.timestamps = true},
                     absl::StrCat(R"({"generation_config.json": {")", key, "\": ", value, "}}")),
                 key);
  }
  EXPECT_ERROR(Try("english", {}, R"({"config.json": {"median_filter_width": 4}})"), "odd");
  EXPECT_ERROR(Try("english", {}, R"({"config.json": {"num_mel_bins": 128}})"), "feature_size");
  EXPECT_ERROR(Try("english", {}, R"({"config.json": {"model_type": "bart"}})"), "takes no audio");
}

TEST(SeededTest, RefusesAudioWithNothingToHear) {
  ASSERT_OK_AND_ASSIGN(Transcriber transcriber, OpenEdited("english", {}, OptionsFor({})));
  EXPECT_ERROR(transcriber.Transcribe({}), "empty");
  EXPECT_ERROR(transcriber.Transcribe(std::vector{0.0F, NAN}), "not finite");
  EXPECT_ERROR(transcriber.TranscribeFile(JoinPath(kTestdata, "seeded.json")), "seeded.json");
}

}  // namespace
}  // namespace npukit::speech
