#include "conformance/speech/goldens.h"

#include <string>
#include <vector>

#include "models/audio/audio.h"
#include "sdk/base/testing.h"
#include "simulator/plugin.h"

namespace npukit::speech {
namespace {

void ExpectEqual(const Json& actual, const Json& expected) {
  EXPECT_EQ(actual.Dump(), expected.Dump());
}

void ExpectTimes(const Transcript& transcript, const Json& expected) {
  Json segments;
  int64_t next_token = 0;
  std::string text;
  for (const TranscriptSegment& segment : transcript.segments) {
    segments.Append(Json::Array({segment.start_seconds, segment.end_seconds, segment.token_count}));
    EXPECT_EQ(segment.first_token, next_token);
    next_token += segment.token_count;
    text += segment.text;
  }
  ExpectEqual(segments, expected["segments"]);
  if (!segments.is_null()) ExpectEqual(text, expected["text"]);
  if (expected["token_seconds"].is_null()) {
    EXPECT_THAT(transcript.token_seconds, testing::IsEmpty());
    return;
  }
  ASSERT_EQ(transcript.token_seconds.size(), transcript.completion.tokens.size());
  ExpectEqual(
      Json::ArrayOf(std::span(transcript.token_seconds)
                        .first(transcript.token_seconds.size() - expected["final_eos"].size())),
      expected["token_seconds"]);
}

}  // namespace

PipelineOptions OptionsFor(const Json& golden) {
  PipelineOptions options{.device = SimulatorPlugin()};
  options.compile.decoder.precision = Precision::kFp32;
  options.compile.token_timestamps = golden["token_timestamps"].as_bool();
  return options;
}

void ExpectGolden(Transcriber& transcriber, const Json& golden) {
  SCOPED_TRACE(golden["name"].as_string());
  ASSERT_OK_AND_ASSIGN(
      std::vector<float> samples,
      LoadAudio("models/audio/testdata/" + golden["clip"].as_string(), transcriber.sample_rate()));
  if (golden.contains("stop")) samples.resize(golden["stop"].as_int());
  transcriber.generation().num_beams = golden["num_beams"].as_int();
  transcriber.generation().max_new_tokens = golden["max_new_tokens"].as_int();
  std::string streamed;
  size_t segments = 0;
  ASSERT_OK_AND_ASSIGN(
      const Transcript transcript,
      transcriber.Transcribe(std::span(samples).subspan(golden["start"].as_int()),
                             {.language = golden["language"].as_string(),
                              .task = golden["task"].as_string(),
                              .prompt = golden["prompt"].as_string(),
                              .timestamps = golden["timestamps"].as_bool(),
                              .on_text = [&](std::string_view text) { streamed += text; },
                              .on_segment = [&](const TranscriptSegment&) { ++segments; }}));

  const Json& expected = golden["expected"];
  Json ids = expected["sequence"];
  for (const Json& eos : expected["final_eos"].items()) ids.Append(eos);
  ExpectEqual(Json::ArrayOf(transcript.completion.token_ids()), ids);
  EXPECT_EQ(transcript.text, expected["text"].as_string());
  EXPECT_EQ(streamed, transcript.text);
  EXPECT_EQ(segments, transcript.segments.size());
  // transformers names no language for an English-only model.
  ExpectEqual(transcript.language, expected["language"].is_null() ? "en" : expected["language"]);
  ExpectTimes(transcript, expected);
}

}  // namespace npukit::speech
