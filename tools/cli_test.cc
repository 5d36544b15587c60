// Runs the program as users do.
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "sdk/ir/builder.h"
#include "sdk/package/package.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kData = "conformance/goldens/data/";

std::string Absolute(std::string_view path) { return std::filesystem::absolute(path).string(); }

struct Result {
  int status;
  std::string out;
  std::string err;
};

class CliTest : public testing::Test {
 protected:
  // A copy of a tiny GPT-2, with a tokenizer whose ids for capital letters it has.
  void SetUp() override {
    for (const std::string& source :
         {absl::StrCat(kData, "gpt2"), std::string("models/text/testdata/tiny")}) {
      std::filesystem::copy(source, Path("model"));
    }
    SaveIds({5, 6, 7});
  }

  std::string Path(std::string_view name) const { return JoinPath(folder_, name); }
  std::string Read(std::string_view name) const { return ReadFile(Path(name), 1 << 24).value(); }
  void Write(std::string_view name, std::string_view text) const {
    ASSERT_OK(WriteFile(Path(name), text));
  }

  void SaveIds(const std::vector<int32_t>& ids) const {
    ASSERT_OK(SaveSafetensors(
        Path("in"), {{"input_ids", Tensor::FromInts({1, std::ssize(ids)}, ids).As(DType::kI64)}}));
  }

  void EditConfig(std::string_view key, const Json& value) const {
    Json config = *Json::Parse(Read("model/config.json"));
    config.Set(key, value);
    Write("model/config.json", config.Dump());
  }

  // Paths are relative to the scratch folder, as they are to the user's under `bazel run`.
  Result Run(std::string_view arguments, std::string_view program = "tools/npukit") const {
    const std::string command =
        absl::StrCat("BUILD_WORKING_DIRECTORY=", folder_, " HF_HUB_OFFLINE=1 ", program, " ",
                     arguments, " >", Path("stdout"), " 2>", Path("stderr"));
    // NOLINTNEXTLINE(bugprone-command-processor): the test wants the shell's quoting.
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), Read("stdout"), Read("stderr")};
  }

  Json RunJson(std::string_view arguments) const {
    const Result result = Run(absl::StrCat(arguments, " --json"));
    EXPECT_EQ(result.status, 0) << result.err;
    return Json::Parse(result.out).value_or(Json());
  }

  void ExpectRefusal(std::string_view arguments, const std::string& cause) const {
    const Result result = Run(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(cause)) << arguments;
    EXPECT_FALSE(std::filesystem::exists(Path("out"))) << arguments;
  }

  std::string folder_ = MakeScratchDirectory();
};

TEST_F(CliTest, WithoutAModelItRunsASyntheticOne) {
  const Result result = Run("", "tools/run");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("synthetic"), HasSubstr("time to first token"),
                                         HasSubstr("utilisation")));
}

TEST_F(CliTest, EvaluateScoresWhatDecodingPredicts) {
  const std::string text = "THEQUICKBROWNFOXJUMPSOVER";
  Write("text", text);
  const Json tokens = RunJson("tokenize model --prompt " + text)["token_ids"];
  std::vector<int32_t> ids;
  for (const Json& id : tokens.items()) ids.push_back(id.as_int());
  SaveIds(ids);
  RunJson("forward model --inputs in -o result --prefill-tokens 1 --precision fp32");
  const Tensor logits = LoadSafetensors(Path("result"))->at("logits").Row(0);
  double loss = 0;
  for (size_t i = 1; i < ids.size(); ++i) {
    const std::vector<float> row = logits.Row(i - 1).ToFloats();
    double total = 0;
    for (const double logit : row) total += std::exp(logit);
    loss += (std::log(total) - row[ids[i]]) / (ids.size() - 1);
  }
  const Json scores =
      RunJson("evaluate model --text text --prefill-chunk-size 8 --quantize w4a16 --against fp32");
  EXPECT_EQ(scores["tokens"].as_int(), ids.size() - 1);
  EXPECT_NEAR(std::log(scores["against_perplexity"].as_double()), loss, 1e-4);
  EXPECT_GT(scores["kl_divergence"].as_double(), 1e-3);

  RunJson("compile model -o package");
  ExpectRefusal("evaluate package --text text", "--all-logits");
  ExpectRefusal("evaluate model --text text --against fp4", "fp4");
  ExpectRefusal("evaluate model --text text --window 100000", "max_seq_len");
  Write("text", "");
  ExpectRefusal("evaluate model --text text", "fewer than two tokens");
}

TEST_F(CliTest, CalibrationBringsQuantizedWeightsCloserOnAnotherText) {
  uint32_t state = 1;
  for (const char* name : {"seen", "unseen"}) {
    std::string text(2000, ' ');
    for (char& letter : text) letter = static_cast<char>('A' + ((state *= 69069) >> 16) % 8);
    Write(name, text);
  }
  const auto divergence = [&](const std::string& model) {
    return RunJson("evaluate " + model + " --text unseen --against-model model")["kl_divergence"]
        .as_double();
  };
  RunJson("compile model -o package --all-logits --quantize w4a16 --calibration-text seen");
  const double searched = divergence("model --quantize w4a16");
  EXPECT_LT(searched, divergence("model --quantize w4a16 --quantization-method absmax"));
  EXPECT_LT(divergence("package"), searched);
  ExpectRefusal("compile model -o out --calibration-text seen", "needs `quantization`");
  ExpectRefusal("compile model -o out --quantize w4a16 --calibration-text absent", "absent");
}

TEST_F(CliTest, ACacheOfEightBitsIsJudgedOnlyAtSixteen) {
  RunJson("check model --kv-precision fp8");
  ExpectRefusal("check model --kv-precision fp8 --precision fp32", "`kv_precision` fp8");
}

TEST_F(CliTest, APackageOfOneGraphTakesExactlyItsInputs) {
  const Tensor table = Tensor::FromFloats({8, 1}, std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7});
  GraphBuilder b{std::string(kProgramGraph)};
  const ValueId rows = b.Add(
      Op::kGather, {b.Weight("table", table.type()), b.Input("input_ids", {DType::kI32, {1, 3}})});
  b.AddOutput("doubled", b.Affine(rows, 2));
  const Package package{.model_type = "program",
                        .program = Module{.graphs = {std::move(b).Finish().value()},
                                          .weights = {{"table", Weight::Of(table)}}}};
  ASSERT_OK(package.Save(Path("package")));

  RunJson("compile package -o copy");
  RunJson("forward copy --inputs in -o result");
  EXPECT_THAT(LoadSafetensors(Path("result"))->at("doubled").ToFloats(),
              testing::ElementsAre(10, 12, 14));
  EXPECT_GT(RunJson("estimate copy")["simulated"]["cycles"].as_int(), 0);
  EXPECT_THAT(Run("inspect copy").out, HasSubstr("input_ids i32[1,3]"));
  RunJson("check copy");
  ExpectRefusal("run copy --prompt A", "use `forward`");
  ExpectRefusal("forward copy --inputs in -o out --prefill-tokens 1", "runs in one pass");
  SaveIds({5, 6});
  ExpectRefusal("forward copy --inputs in -o out", "compiled for i32[1,3]");
}

TEST_F(CliTest, AnExportedProgramAndItsPackageTakeEveryCommand) {
  std::filesystem::copy("sdk/frontend/testdata/mlp.pt2", Path("mlp.pt2"));
  ASSERT_OK(SaveSafetensors(Path("in"), {{"input", Tensor::Zeros({DType::kF32, {2, 8}})}}));
  EXPECT_EQ(RunJson("compile mlp.pt2 -o package")["model_type"].as_string(), "torch_export");
  for (const std::string model : {"mlp.pt2", "package"}) {
    RunJson(absl::StrCat("forward ", model, " --inputs in -o ", model, ".out"));
    EXPECT_EQ(RunJson("inspect " + model)["graphs"].at(0)["ops"]["linear"].as_int(), 2);
    EXPECT_GT(RunJson("estimate " + model)["simulated"]["cycles"].as_double(), 0);
    RunJson("check " + model);
  }
  EXPECT_EQ(Read("mlp.pt2.out"), Read("package.out"));
  EXPECT_EQ(LoadSafetensors(Path("package.out"))->at("output").shape(), Shape({2, 4}));
}

TEST_F(CliTest, BadArchivesAreRefused) {
  std::filesystem::copy("sdk/frontend/testdata", Path(""));
  Write("cut.pt2", Read("mlp.pt2").substr(0, 1000));
  ExpectRefusal("compile cut.pt2 -o out", "cut.pt2: the archive is truncated");
  ExpectRefusal("compile dynamic.pt2 -o out", "not dynamic shapes");
  ExpectRefusal("compile lacking.pt2 -o out", "3 ops that npukit lacks");
  ExpectRefusal("compile absent.pt2 -o out", "absent.pt2");
  ExpectRefusal("compile mlp.pt2 -o out --batch-size 4", "`batch_size` is 4");
}

TEST_F(CliTest, APackageRunsWithoutItsCheckpoint) {
  const Json direct = RunJson("run model --prompt ABC --max-new-tokens 5 --precision fp16");
  ASSERT_EQ(direct["token_ids"].size(), 5);
  const Json& simulated = direct["simulated"];
  EXPECT_GT(simulated["cycles"].as_int(), 0);
  EXPECT_NEAR(simulated["seconds"].as_double(),
              simulated["prefill_seconds"].as_double() +
                  4 * simulated["decode_seconds_per_token"].as_double(),
              1e-12);

  Write("options.json", R"({"precision": "fp32", "prefill_chunk_size": 128})");
  EXPECT_EQ(RunJson("compile model -o package --config options.json --precision fp16")["options"]
                                                                                      ["precision"],
            Json("fp16"));
  std::filesystem::remove_all(Path("model"));
  const Json packaged = RunJson("run package --prompt ABC --max-new-tokens 5");
  EXPECT_EQ(packaged["token_ids"], direct["token_ids"]);
  EXPECT_EQ(packaged["simulated"], simulated);
  EXPECT_THAT(Run("run package --prompt ABC --max-new-tokens 5").out,
              testing::StartsWith(direct["text"].as_string()));
  EXPECT_THAT(Run("inspect package --graph decode_1").out, HasSubstr("paged_attention(%"));
  ExpectRefusal("run package --prompt A --precision bf16", "compiled with `precision` \"fp16\"");
}

TEST_F(CliTest, ABatchEqualsItsPromptsAloneAndSeedsRepeat) {
  const std::string flags = " --max-new-tokens 12 --temperature 4 --precision fp32 --seed ";
  const Json batch = RunJson("run model --prompt A --prompt BCD" + flags + "1")["batch"];
  EXPECT_EQ(batch.at(1)["token_ids"], RunJson("run model --prompt BCD" + flags + "1")["token_ids"]);
  EXPECT_NE(batch.at(1)["token_ids"], RunJson("run model --prompt BCD" + flags + "2")["token_ids"]);
}

TEST_F(CliTest, AStopStringOrAnEosEndsTheText) {
  const std::string run = "run model --prompt ABC --max-new-tokens 20 --temperature 4";
  const Json whole = RunJson(run);
  const std::string text = whole["text"].as_string();
  const size_t at = text.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 3);
  ASSERT_NE(at, std::string::npos);
  const Json stopped = RunJson(run + " --stop " + text[at]);
  EXPECT_EQ(stopped["text"].as_string(), text.substr(0, text.find(text[at])));
  EXPECT_EQ(stopped["finish_reason"], Json("stop"));
  Write("model/generation_config.json",
        Json::Object({{"eos_token_id", Json::Array({999, whole["token_ids"].at(0)})}}).Dump());
  EXPECT_EQ(RunJson(run)["token_ids"].size(), 1);
}

TEST_F(CliTest, ForwardWritesARowForTheLastPrefilledAndEachDecodedPosition) {
  EXPECT_EQ(
      RunJson("forward model --inputs in -o out --prefill-tokens 2 --device reference")["shapes"]
          .Dump(),
      R"({"logits":[1,2,96]})");
  EXPECT_EQ(LoadSafetensors(Path("out"))->at("logits").dtype(), DType::kF32);
}

TEST_F(CliTest, TokenizeAndDevices) {
  EXPECT_EQ(RunJson("tokenize model --prompt 'héllo 😀'")["text"], Json("héllo 😀"));
  for (const char* text : {"{}", "[[aabb]]", "[a,b]", "-x"}) {
    const Json json = RunJson(absl::StrCat("tokenize model --prompt '", text, "'"));
    EXPECT_EQ(json["text"].as_string(), text);
    EXPECT_FALSE(json.contains("batch"));
  }
  EXPECT_THAT(Run("devices").out, testing::AllOf(HasSubstr("sim:atom"), HasSubstr("reference")));
}

TEST_F(CliTest, BadUsageIsRefused) {
  ExpectRefusal("", "subcommand");
  ExpectRefusal("runn", "no command \"runn\"");
  ExpectRefusal("run model", "--prompt");
  ExpectRefusal("run model --prompt A --batch-size two", "--batch-size is \"two\"");
  ExpectRefusal("run model --prompt A --precision int8", "one of fp32, bf16, fp16");
  ExpectRefusal("run model --prompt A --device gpu", "--device is \"gpu\"");
  ExpectRefusal("run model --prompt A --device ./in", "shared library");
  ExpectRefusal("run model --prompt A --adapter x", "no adapter \"x\"");
  ExpectRefusal("run model --prompt A --image in", "takes no images");
  ExpectRefusal("run ./absent --prompt A", "absent");
  ExpectRefusal("compile model -o model", "would be lost");
}

TEST_F(CliTest, AMistypedNameGetsASuggestion) {
  for (const auto& [arguments, meant] :
       {std::pair("complie model", "compile"),
        {"--verison", "--version"},
        {"compile model --ouput out", "--output"},
        {"run model --prompt A --max_new_tokens=3", "--max-new-tokens"},
        {"run model --prompt A --device sim:tpu-v6", "tpu-v6e"},
        {"run model --prompt A --device-option timing-only=1", "timing_only"},
        {"run model --prompt A --device atom", "sim:atom"},
        {"run model --prompt A --device-option spec.core=2", "cores"}}) {
    ExpectRefusal(arguments, absl::StrCat("did you mean \"", meant, "\""));
  }
  EditConfig("model_type", "gtp2");
  ExpectRefusal("compile model -o out", "did you mean \"gpt2\"");
}

TEST_F(CliTest, EveryCommandsHelpHasAnExampleThatParses) {
  EXPECT_THAT(Run("--version").out, testing::MatchesRegex("npukit [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  const std::string help = Run("--help").out;
  int commands = 0;
  for (const std::string_view line : absl::StrSplit(help.substr(help.find("SUBCOMMANDS")), '\n')) {
    if (line.size() < 3 || !line.starts_with("  ") || line[2] == ' ') continue;
    const std::string name(line.substr(2, line.find(' ', 2) - 2));
    const std::string own = Run(name + " --help").out;
    const size_t example = own.find("Example: npukit " + name + " ");
    ASSERT_NE(example, std::string::npos) << name;
    // The parser stops at the first flag that it does not know, so nothing runs.
    const std::string arguments =
        absl::StrReplaceAll(own.substr(example + sizeof("Example: npukit")), {{"\n", " "}});
    ExpectRefusal(arguments + " --last", "there is no flag --last");
    ++commands;
  }
  EXPECT_GE(commands, 13);
}

TEST_F(CliTest, BadInputsAreRefused) {
  const std::string forward = "forward model --inputs in -o out";
  ExpectRefusal(forward + " --prefill-tokens 4", "`prefill_tokens` is 4");
  ExpectRefusal("run model --prompt ABCDE --max-seq-len 4", "the prompt is too long");
  SaveIds({5, 96});
  ExpectRefusal(forward, "token id 96 is outside the vocabulary of 96");
  SaveIds(std::vector<int32_t>(265));
  ExpectRefusal(forward, "it has 265 tokens and max_seq_len is 264");
  ExpectRefusal("forward model --inputs lost -o out", "lost: No such file");
}

TEST_F(CliTest, BadCheckpointsAreRefused) {
  const std::string compile = "compile model -o out";
  ExpectRefusal(compile + " --kvcache-num-blocks 4000000", "too large for the device");
  EditConfig("n_layer", 3);
  ExpectRefusal(compile, "tensor transformer.h.2.ln_1.weight [32] is missing");
  EditConfig("vocab_size", 97);
  ExpectRefusal(compile, "has shape [96,32], but config.json implies [97,32]");
  EditConfig("model_type", "rwkv");
  ExpectRefusal(compile, "`model_type` is \"rwkv\"");
  Write("model/model.safetensors", Read("model/model.safetensors").substr(0, 9000));
  ExpectRefusal(compile, "truncated");
  std::filesystem::remove(Path("model/config.json"));
  ExpectRefusal(compile, "config.json: No such file");
}

TEST_F(CliTest, BadImagesAreRefused) {
  const std::string image = " --image " + Absolute("models/image/testdata/portrait.png");
  for (const char* model : {"llava_next_336", "gemma3_896"}) {
    const std::string run = "run " + Absolute(absl::StrCat(kData, model));
    ExpectRefusal(absl::StrCat(run, " --prompt 'no placeholder'", image),
                  "there are 1 images, but the prompt has 0 placeholders");
    ExpectRefusal(run + " --prompt '<image><start_of_image>'", "there are 0 images");
    ExpectRefusal(run + " --chat --prompt A --image in", "in: ");
  }
}

TEST_F(CliTest, PanAndScanAddsTheCropsOfAWideImage) {
  const std::string prompt = " --chat --prompt A --max-new-tokens 1 --json";
  const std::string image = " --image " + Absolute("models/image/testdata/landscape.jpg");
  const std::string gemma = "run " + Absolute(absl::StrCat(kData, "gemma3_896")) + prompt;
  const auto tokens = [&](const std::string& command) {
    return Json::Parse(Run(command).out).value()["prompt_tokens"].as_int();
  };
  // 640 by 427 pixels make two crops, and each takes 256 tokens.
  EXPECT_EQ((tokens(gemma + image + " --pan-and-scan") - tokens(gemma + image)) / 256, 2);
  ExpectRefusal(gemma + " --pan-and-scan", "--pan-and-scan needs --image");
}

TEST_F(CliTest, AudioGoesToWhisperAlone) {
  const std::string run = "run " + Absolute("conformance/speech/testdata/multilingual");
  const std::string audio = " --audio " + Absolute("models/audio/testdata/short.flac");
  EXPECT_THAT(Run(run + audio + " --format srt").out, testing::StartsWith("1\n00:00:"));
  ExpectRefusal(run + audio + " --language klingon", "klingon");
  ExpectRefusal(run + " --prompt A", "--audio");
  ExpectRefusal("run model" + audio, "gpt2");
  Write("empty.wav", "");
  ExpectRefusal(run + " --audio empty.wav", "empty.wav");
}

class EncoderCliTest : public CliTest {
 protected:
  // Makes "model" a copy of a tiny encoder.
  void Use(std::string_view checkpoint, std::string_view tokenizer = "") const {
    std::filesystem::remove_all(Path("model"));
    std::filesystem::copy(absl::StrCat(kData, checkpoint), Path("model"));
    if (!tokenizer.empty())
      std::filesystem::copy(absl::StrCat("models/text/testdata/", tokenizer), Path("model"));
  }

  const std::string image_ = " --image " + Absolute("models/image/testdata/portrait.png");
  const std::string audio_ = " --audio " + Absolute("models/audio/testdata/short.flac");
};

TEST_F(EncoderCliTest, EveryCommandTakesThemAndAPackageDoesTheTaskAlone) {
  const std::vector<std::array<std::string, 4>> cases = {
      {"distilbert_answers", "bert_vocab", " --question When --context 'At high tide.'", "answer"},
      {"roberta_masked_lm", "roberta", " --prompt 'The <mask>.'", "masks"},
      {"roberta_sequence", "roberta", " --text High --text-pair Low", "labels"},
      {"bert_token", "bert", " --prompt 'The tide turns.'", "entities"},
      {"clip_projected", "clip", " --prompt tide", "text_embeds"},
      {"resnet", "", image_, "labels"},
      {"ast", "", audio_, "labels"},
      {"wav2vec2", "", audio_, "text"}};
  for (const auto& [checkpoint, tokenizer, query, field] : cases) {
    SCOPED_TRACE(checkpoint);
    Use(checkpoint, tokenizer);
    const std::string options = checkpoint == "wav2vec2" ? " --max-seq-len 9000" : "";
    EXPECT_EQ(RunJson("check model")["outcome"], Json("pass"));
    RunJson("compile model -o package" + options);
    const Json direct = RunJson(absl::StrCat("run model", query, options));
    std::filesystem::remove(Path("model/model.safetensors"));
    EXPECT_GT(RunJson("estimate model" + options)["simulated"]["cycles"].as_int(), 0);
    std::filesystem::remove_all(Path("model"));
    EXPECT_FALSE(direct[field].is_null());
    EXPECT_EQ(RunJson("run package" + query)[field], direct[field]);
    EXPECT_THAT(Run("inspect package --ir").out, HasSubstr("linear"));
  }
}

TEST_F(EncoderCliTest, AnAnswerComesFirstAndItsOffsetsCountCharacters) {
  Use("bert_answers", "bert");
  Write("context.txt", "Café Müller opens at high tide.\n");
  const std::string run = "run model --question When --context-file context.txt --top-k 40";
  const Json json = RunJson(run);
  EXPECT_THAT(Run(run).out, testing::StartsWith(json["answer"].as_string() + "\n"));
  const std::vector<Json>& answers = json["answers"].items();
  const auto name =
      std::ranges::find(answers, Json("Müller"), [](const Json& each) { return each["answer"]; });
  ASSERT_NE(name, answers.end());
  EXPECT_EQ(Json::Array({(*name)["start"], (*name)["end"]}).Dump(), "[5,11]");
}

TEST_F(EncoderCliTest, ABatchEqualsItsQueriesAloneAndEitherMaskWorks) {
  Use("bert_sequence", "bert");
  const Json batch =
      RunJson("run model --prompt A --context 'Low tide' --context B --batch-size 2");
  EXPECT_EQ(batch["batch"].at(1)["labels"], RunJson("run model --prompt A --context B")["labels"]);
  EXPECT_EQ(RunJson("tokenize model --prompt a --context a")["token_type_ids"].Dump(),
            "[0,0,0,1,1]");
  Use("bert_masked_lm", "bert");
  EXPECT_EQ(RunJson("run model --prompt 'A <mask>'")["masks"],
            RunJson("run model --prompt 'A [MASK]'")["masks"]);
}

TEST_F(EncoderCliTest, WhatDoesNotFitTheTaskIsRefused) {
  ExpectRefusal("run model --prompt A --context B", "for text encoders");
  Use("bert_masked_lm", "bert");
  ExpectRefusal("run model --prompt 'no mask'", "write [MASK]");
  ExpectRefusal("run model --prompt [MASK] --max-new-tokens 3", "generates nothing");
  ExpectRefusal("run model --prompt '[MASK] a a a' --max-seq-len 5", "--truncate");
  ExpectRefusal("run model --prompt A --head question_answering", "qa_outputs");
  ExpectRefusal("run model" + image_, "--prompt TEXT");
  Use("bert_answers", "bert");
  ExpectRefusal("run model --question When", "--context");
  ExpectRefusal("run model --question When --context ' '", "the context is empty");
  Use("resnet");
  ExpectRefusal("run model --prompt A", "--image FILE");
  ExpectRefusal("run model --image in", "in: ");
  Use("wav2vec2");
  ExpectRefusal("run model --timestamps" + audio_, "for Whisper");
  EditConfig("architectures", Json::Array({"Wav2Vec2ForXVector"}));
  ExpectRefusal("run model" + audio_, "this head is not implemented");
}

TEST_F(CliTest, EstimateGivesTheCyclesOfARun) {
  const Json run = RunJson("run model --prompt ABC --max-new-tokens 5 --trace trace.json");
  EXPECT_GT(Json::Parse(Read("trace.json")).value()["traceEvents"].size(), 0);
  std::filesystem::remove(Path("model/model.safetensors"));
  const Json estimate = RunJson(absl::StrCat("estimate model --new-tokens 5 --prompt-tokens ",
                                             run["prompt_tokens"].as_int()));
  EXPECT_EQ(estimate["simulated"]["cycles"].as_int(), run["simulated"]["cycles"].as_int());
}

TEST_F(CliTest, AFullDiskLeavesTheEarlierPackage) {
  RunJson("compile model -o package");
  const Result result =
      Run("compile model -o package --precision fp32", "prlimit --fsize=20000 tools/npukit");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot write"));
  EXPECT_EQ(RunJson("inspect package")["options"]["precision"], Json("bf16"));
  RunJson("compile model -o package --precision fp32");
  EXPECT_EQ(RunJson("inspect package")["options"]["precision"], Json("fp32"));
}

TEST_F(CliTest, CertifiesInShardsAndVerifies) {
  EXPECT_EQ(RunJson("certify --suite 1 --shard 1/2 -o a --challenge c")["verdict"],
            Json("incomplete"));
  EXPECT_EQ(Run("verify a").status, 1);
  RunJson("certify --suite 1 --shard 2/2 -o b --challenge c");
  const Json merged = RunJson("certify --merge a b -o all");
  EXPECT_EQ(merged["counts"]["pass"], Json(293));
  EXPECT_EQ(RunJson("verify all --challenge c")["verdict"], Json("pass"));
  Write("all/junit.xml", "");
  EXPECT_EQ(Run("verify all").status, 1);
  ExpectRefusal("certify --device ./absent.so -o out", "no device plug-in");
  ExpectRefusal("certify --device model/config.json -o out", "shared library");
  ExpectRefusal("certify --shard 0/2 -o out", "from 1 to N");
  ExpectRefusal("certify --suite 99 -o out", "no suite version 99 in this npukit; it has 1, 2");
  ExpectRefusal("certify --suite 2 --merge a b -o out", "--suite is 2, but a is of suite version");
  const Json first = RunJson("certify --suite 1 --list");
  EXPECT_EQ(first["suite_version"], Json(1));
  EXPECT_EQ(first["cases"].size(), 293);
}

TEST_F(CliTest, ACertificateTakesCheckpoints) {
  const Json result = RunJson("certify --filter abi/device --model model -o with");
  const Json& entry = result["checkpoints"].at(0);
  EXPECT_EQ(entry["outcome"], Json("pass"));
  EXPECT_LT(entry["agreement"]["max_kl"].as_double(), 0.01);
  EXPECT_EQ(entry["speed"]["tokens"].as_double(), 40);
  EXPECT_EQ(result["run"]["checkpoints"].at(0)["sha256"]["config.json"].as_string().size(), 64);
  const auto verify = [&](const std::string& flags) {
    return Json::Parse(Run("verify with --json " + flags).out).value_or(Json());
  };
  EXPECT_EQ(verify("")["checkpoints_not_judged"].size(), 1);
  EXPECT_EQ(verify("--model model")["checkpoints_not_judged"].size(), 0);
  EXPECT_EQ(verify("--model model")["problems"], verify("")["problems"]);

  std::filesystem::copy("conformance/test_devices/libtest_devices.so", Path("wrong.so"));
  const Result faulty =
      Run("certify --filter abi/device --model model -o wrong --device wrong.so --device-option "
          "variant=paged_mask_leaks_one_token");
  EXPECT_EQ(faulty.status, 1);
  EXPECT_THAT(faulty.err, testing::HasSubstr("The first op to depart is paged_attention"));
  ExpectRefusal("certify --suite 1 --model model -o out", "suite 1 cannot hold checkpoints");
}

TEST_F(CliTest, CheckNamesTheFaultyOpAndReplayShowsIt) {
  EXPECT_EQ(RunJson("check model")["outcome"], Json("pass"));
  std::filesystem::copy("conformance/test_devices/libtest_devices.so", Path("faulty.so"));
  const Result result = Run(
      "check model --json --device faulty.so --device-option variant=paged_mask_leaks_one_token");
  EXPECT_EQ(result.status, 1) << result.err;
  const Json departure = Json::Parse(result.out).value_or(Json())["first_departure"];
  ASSERT_EQ(departure["op"], Json("paged_attention"));
  EXPECT_EQ(Run(departure["command"].as_string().substr(sizeof("npukit"))).status, 1);
  EXPECT_EQ(Run("replay npukit-reproducer").status, 0);
  ExpectRefusal("check model -o model", "name a new folder");
}

}  // namespace
}  // namespace npukit
