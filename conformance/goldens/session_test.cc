// Session on each kind of model. Whisper's case is in conformance/speech.
#include "models/session/session.h"

#include <string>
#include <vector>

#include "conformance/goldens/golden.h"
#include "sdk/base/testing.h"
#include "sdk/runtime/engine.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

constexpr const char* kLlava = "conformance/goldens/data/llava_next_336";
constexpr const char* kLandscape = "models/image/testdata/landscape.jpg";
constexpr const char* kPortrait = "models/image/testdata/portrait.png";

Golden GoldenNamed(std::string_view name) {
  static const auto* const goldens = new std::vector<Golden>(LoadGoldens({"image_text", "tasks"}));
  return FindGolden(*goldens, name);
}

absl::StatusOr<Session> Open(const std::string& folder) {
  return Session::Open(folder, {.device = SimulatorPlugin(),
                                .compile = {.decoder = {.precision = Precision::kFp32}}});
}

absl::StatusOr<Session> OpenGolden(std::string_view name) {
  return Open(GoldenNamed(name).Folder().value());
}

// A decoder-only model, which takes no images.
absl::StatusOr<Session> OpenTextModel() {
  const Golden golden{
      Json::Object({{"checkpoint", "llama"}, {"tokenizer", "models/text/testdata/tiny"}})};
  return Open(golden.Folder().value());
}

void ExpectGoldenReply(const Session::Output& output, const Golden& golden) {
  ASSERT_TRUE(output.reply.has_value());
  EXPECT_EQ(Json::ArrayOf(output.reply->completion.token_ids()), golden.fields["tokens"]);
  EXPECT_EQ(output.reply->prompt_tokens, golden.fields["prompt_tokens"].as_int());
}

// Log-probabilities depend on every token of the prompt, where the tokens of a model with random
// weights may not.
void ExpectSameReply(const Session::Output& found, const Session::Output& expected) {
  EXPECT_EQ(found.reply->prompt_tokens, expected.reply->prompt_tokens);
  ASSERT_EQ(found.reply->completion.token_ids(), expected.reply->completion.token_ids());
  EXPECT_LT(found.reply->completion.tokens[0].logprob, 0);
  EXPECT_EQ(found.reply->completion.tokens[0].logprob,
            expected.reply->completion.tokens[0].logprob);
}

TEST(SessionTest, RunGivesTransformersTokensForTextAndImages) {
  const Golden golden = GoldenNamed("llava_next_336_two_images");
  ASSERT_OK_AND_ASSIGN(Session session, Open(kLlava));
  std::string streamed;
  ASSERT_OK_AND_ASSIGN(const Session::Output output,
                       session.Run({.text = golden.fields["text"].as_string(),
                                    .images = {kPortrait, "models/image/testdata/panorama.jpg"}},
                                   [&](std::string_view text) { streamed += text; }));
  ExpectGoldenReply(output, golden);
  EXPECT_FALSE(streamed.empty());
  EXPECT_EQ(streamed, output.text);
  EXPECT_TRUE(session.history().empty());
}

// The first turn is transformers'. Each later one must equal the checkpoint's template, filled in
// by hand. Jinja's trim_blocks drops the line break between its turns.
TEST(SessionTest, AChatKeepsEachImageInItsOwnTurn) {
  ASSERT_OK_AND_ASSIGN(Session session, Open(kLlava));
  session.generation().logprobs = 0;
  ASSERT_OK_AND_ASSIGN(const auto first,
                       session.Chat({.text = "What is this?", .images = {kLandscape}}));
  ExpectGoldenReply(first, GoldenNamed("llava_next_336_chat"));

  std::string text =
      "user: <image>What is this?assistant: " + first.text + "user: And <image> here?assistant:";
  ASSERT_OK_AND_ASSIGN(const auto second,
                       session.Chat({.text = "And <image> here?", .images = {kPortrait}}));
  ExpectSameReply(second, session.Run({.text = text, .images = {kLandscape, kPortrait}}).value());

  text += " " + second.text + "user: <image>And this?assistant:";
  ASSERT_OK_AND_ASSIGN(const auto third,
                       session.Chat({.text = "And this?", .images = {kLandscape}}));
  ExpectSameReply(
      third, session.Run({.text = text, .images = {kLandscape, kPortrait, kLandscape}}).value());
  EXPECT_EQ(session.history().size(), 6);
}

TEST(SessionTest, AChatHasASystemTurnAndForgetsATurnThatFailed) {
  ASSERT_OK_AND_ASSIGN(Session session, Open(kLlava));
  session.generation().logprobs = 0;
  session.history().push_back({.role = "system", .text = "Be brief."});
  ASSERT_OK_AND_ASSIGN(const auto first, session.Chat({.text = "Hello"}));
  EXPECT_ERROR(session.Chat({.text = "Look", .images = {"absent.png"}}), "absent.png");
  ASSERT_OK_AND_ASSIGN(const auto second, session.Chat({.text = "Why?"}));
  const std::string text =
      "system: Be brief.user: Helloassistant: " + first.text + "user: Why?assistant:";
  ExpectSameReply(second, session.Run({.text = text}).value());
}

TEST(SessionTest, APlaceholderInAReplyDoesNotTakeTheNextImage) {
  ASSERT_OK_AND_ASSIGN(Session session, Open(kLlava));
  session.history() = {{.role = "user", .text = "Hello"}, {.role = "assistant", .text = "<image>"}};
  EXPECT_ERROR(session.Chat({.text = "What is this?", .images = {kLandscape}}), "image");
}

TEST(SessionTest, ABatchGivesWhatEachInputGetsAloneAndUsageOutlivesARecompilation) {
  ASSERT_OK_AND_ASSIGN(Session session, Open(kLlava));
  ASSERT_OK_AND_ASSIGN(const auto alone, session.Run({.text = "Hello"}));
  ASSERT_OK_AND_ASSIGN(const auto batch, session.RunBatch(std::vector<Session::Input>{
                                             {.text = "Hi"}, {.text = "Hello"}}));
  ASSERT_EQ(batch.size(), 2);
  EXPECT_EQ(batch[1].text, alone.text);
  // The checkpoint asks for 12 tokens. Prefill gives the first, and a batch shares its steps.
  EXPECT_EQ(session.TakeUsage().decode_steps, 2 * 11);
  EXPECT_EQ(session.TakeUsage().decode_steps, 0);
  EXPECT_TRUE(session.RunBatch({}).value().empty());
}

TEST(SessionTest, ItsModelServesAnEngine) {
  const Golden golden = FindGolden(LoadGoldens({"decoders"}), "generate_greedy");
  ASSERT_OK_AND_ASSIGN(Session session, Open(golden.Folder().value()));
  ASSERT_OK_AND_ASSIGN(Model* const model, session.GetModel({.batch_size = 2}));
  ASSERT_OK_AND_ASSIGN(const auto options,
                       GenerationOptions::FromJson(golden.fields["generation"], golden.name()));
  ASSERT_OK_AND_ASSIGN(const auto requests, model->MakeRequests(golden.inputs, options));
  Engine engine(model->decoder());
  ASSERT_OK(engine.Submit(requests[0]));
  std::vector<Completion> done;
  while (!engine.idle()) done = engine.Step();
  EXPECT_EQ(Json::ArrayOf(done.at(0).token_ids()), golden.fields["tokens"].at(0));
}

TEST(SessionTest, EncodersGiveWhatTransformersPipelinesGive) {
  for (const char* name :
       {"bert_answers", "bert_masked_lm", "resnet_portrait", "ast", "wav2vec2"}) {
    SCOPED_TRACE(name);
    const Json fields = GoldenNamed(name).fields;
    const Json& query = fields["query"];
    const std::string& file = query["file"].as_string();
    Session::Input input{.text = query["text"].as_string()};
    if (query.contains("context")) input.context = query["context"].as_string();
    if (file.ends_with(".png")) input.images = {file};
    if (file.ends_with(".flac")) input.audio = file;
    ASSERT_OK_AND_ASSIGN(Session session, OpenGolden(name));
    std::string streamed;
    ASSERT_OK_AND_ASSIGN(const Session::Output output,
                         session.Run(input, [&](std::string_view text) { streamed += text; }));
    EXPECT_EQ(output.text, fields["expected"]["text"].as_string());
    EXPECT_EQ(streamed, output.text);
    EXPECT_TRUE(output.prediction.has_value());
    EXPECT_GT(session.TakeUsage().prefill.counter("cycles"), 0);
  }
}

TEST(SessionTest, RefusesWhatTheModelDoesNotTakeByName) {
  ASSERT_OK_AND_ASSIGN(Session llama, OpenTextModel());
  EXPECT_ERROR(llama.Run({.text = "a", .images = {kPortrait}}), "takes no `images`");
  EXPECT_ERROR(llama.Chat({.text = "a", .audio = "a.wav"}), "takes no `audio`");
  EXPECT_ERROR(llama.Run({.text = "a", .context = "b"}), "takes no `context`");
  llama.history() = {{.role = "user", .text = "a", .images = {kPortrait}}};
  EXPECT_ERROR(llama.Chat({.text = "a"}), "takes no images");

  ASSERT_OK_AND_ASSIGN(Session resnet, OpenGolden("resnet_portrait"));
  EXPECT_ERROR(resnet.Run({.text = "a", .images = {kPortrait}}), "takes no `text`");
  EXPECT_ERROR(resnet.Run({.images = {kPortrait, kPortrait}}), "`images` has 2 files");
  EXPECT_ERROR(resnet.Chat({.images = {kPortrait}}), "resnet does not chat");

  EXPECT_ERROR(OpenGolden("ast").value().Run({}), "needs `audio`");
  EXPECT_ERROR(OpenGolden("bert_answers").value().Run({.audio = "a.wav"}), "takes no `audio`");
  EXPECT_ERROR(Open("conformance/goldens/data/exported/cnn.pt2"), "use Model::Forward");
}

}  // namespace
}  // namespace npukit
