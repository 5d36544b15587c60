// Input past each limit of docs/limits.md, given to the program under caps on its memory and its
// processor time. It must name the limit: running out of memory also exits with 2.
#include <dlfcn.h>
#include <sys/wait.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "zlib.h"

namespace npukit {
namespace {

namespace fs = std::filesystem;

std::string Caps() {
  // AddressSanitizer reserves terabytes, and is several times slower.
  return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr
             ? "ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=1024 prlimit --cpu=120"
             : "prlimit --data=268435456 --cpu=10";
}

std::string Times(int count, std::string_view text) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

std::string LittleEndian(uint64_t value, size_t bytes) {
  return {reinterpret_cast<const char*>(&value), bytes};
}

std::string BigEndian(uint32_t value) { return LittleEndian(__builtin_bswap32(value), 4); }

class LimitsTest : public testing::Test {
 protected:
  void SetUp() override {
    fs::copy("conformance/goldens/data/gpt2", Path("model"));
    fs::copy("models/text/testdata/tiny", Path("model"));
  }

  std::string Path(std::string_view name) const { return JoinPath(folder_, name); }

  // Zeros, which take no room on the disk, fill the file up to `size`.
  void Write(std::string_view name, std::string_view start, int64_t size = 0) const {
    ASSERT_OK(WriteFile(Path(name), start));
    if (size > 0) fs::resize_file(Path(name), size);
  }

  void WriteInputs(std::string_view shape) const {
    const std::string header = absl::StrCat(R"({"input_ids":{"dtype":"I32","shape":)", shape,
                                            R"(,"data_offsets":[0,4]}})");
    Write("in", LittleEndian(header.size(), 8) + header + "1234");
  }

  void Edit(std::string_view name, std::string_view key, const Json& value) const {
    Json json = Json::Load(Path(name)).value();
    json.Set(key, value);
    Write(name, json.Dump());
  }

  void ExpectRefusal(std::string_view arguments, const std::string& cause) const {
    const std::string command =
        absl::StrCat("BUILD_WORKING_DIRECTORY=", folder_, " HF_HUB_OFFLINE=1 ", Caps(),
                     " tools/npukit ", arguments, " >/dev/null 2>", Path("stderr"));
    // NOLINTNEXTLINE(bugprone-command-processor): the test wants the shell's quoting.
    const int status = std::system(command.c_str());
    EXPECT_EQ(WEXITSTATUS(status), 2) << cause;
    EXPECT_THAT(ReadFile(Path("stderr"), 1 << 16).value(), testing::HasSubstr(cause));
    EXPECT_FALSE(fs::exists(Path("out"))) << cause;
  }

  std::string folder_ = MakeScratchDirectory();
};

constexpr char kCompile[] = "compile model -o out";

TEST_F(LimitsTest, Json) {
  Write("model/config.json", "{", (256 << 20) + 1);
  ExpectRefusal(kCompile, "config.json is larger than the limit of 268435456 bytes");
  Write("model/config.json", Times(1'000'000, "["));
  ExpectRefusal(kCompile, "128 levels");
  Write("model/config.json", "[" + Times(1 << 23, "0,") + "0]");
  ExpectRefusal(kCompile, "limit of 8388608 values");
}

TEST_F(LimitsTest, Tensors) {
  const std::string forward = "forward model --inputs in -o out --threads 1";
  WriteInputs("[1,1,1,1,1,1,1,1,1]");
  ExpectRefusal(forward, "rank 9 is past the limit of 8");
  WriteInputs("[4294967296,4294967296]");
  ExpectRefusal(forward, "past the limit of 2^44 elements");
  Write("in", LittleEndian(100'000'001, 8) + "{", 100'000'100);
  ExpectRefusal(forward, "the limit is 100000000");
}

TEST_F(LimitsTest, Models) {
  const std::string compile = "compile model -o out --threads 1 ";
  ExpectRefusal(compile + "--batch-size 4097", "from 1 to 4096");
  ExpectRefusal(compile + "--tensor-parallel 65", "from 1 to 64");
  ExpectRefusal(compile + "--prefill-chunk-size 65537", "from 1 to 65536");
  for (const int64_t layers : {1025, INT32_MAX}) {
    Edit("model/config.json", "n_layer", layers);
    ExpectRefusal("estimate model --threads 1", "the limit is 1024 layers");
  }
}

TEST_F(LimitsTest, Text) {
  Write("prompt", Times((16 << 20) + 1, "A"));
  ExpectRefusal("tokenize model --prompt-file prompt", "16777216");
  Json model = Json::Load(Path("model/tokenizer.json")).value()["model"];
  Json vocab = model["vocab"];
  vocab.Set("far", 1 << 22);
  model.Set("vocab", vocab);
  Edit("model/tokenizer.json", "model", model);
  ExpectRefusal("tokenize model --prompt A", "4194303");
}

TEST_F(LimitsTest, Templates) {
  const auto expect = [&](const std::string& source, const std::string& cause) {
    Write("model/chat_template.jinja", source);
    ExpectRefusal("tokenize model --chat --prompt A", cause);
  };
  expect(Times(3, "{% for i in range(99999) %}") + Times(3, "{% endfor %}"), "10000000 steps");
  expect("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recurses deeper than 500");
  expect("{{ 'a' * 99999999999 }}", "16777216");
  expect("{{ " + Times(100'000, "(") + Times(100'000, ")") + " }}", "nested deeper than 100");
  expect(Times((1 << 20) + 1, "a"), "1048576 bytes");
}

TEST_F(LimitsTest, Images) {
  const std::string run =
      absl::StrCat("run ", fs::absolute("conformance/goldens/data/gemma3_896").string(),
                   " --chat --prompt A --image image --threads 1");
  const auto png = [](uint32_t width, uint32_t height) {
    const std::string chunk =
        "IHDR" + BigEndian(width) + BigEndian(height) + LittleEndian(0x0208, 5);  // 8-bit RGB.
    const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
    return absl::StrCat("\x89PNG\r\n\x1A\n", BigEndian(13), chunk, BigEndian(crc), BigEndian(9),
                        "IDAT");
  };
  Write("image", png(13'378, 13'378));
  ExpectRefusal(run, "the limit of 178956970 pixels");
  Write("image", png(1'000'001, 1));
  ExpectRefusal(run, "1000000 on a side");
  Write("image", png(1, 1), (512 << 20) + 1);
  ExpectRefusal(run, "the limit of 536870912 bytes");
}

TEST_F(LimitsTest, Audio) {
  const std::string run =
      absl::StrCat("run ", fs::absolute("conformance/speech/testdata/multilingual").string(),
                   " --audio sound.wav --threads 1");
  const auto write_wav = [&](int64_t rate, int64_t samples) {
    const std::string mono_pcm = LittleEndian(0x0001'0001, 4);
    const std::string of_8_bits = LittleEndian(0x0008'0001, 4);
    Write("sound.wav",
          absl::StrCat("RIFF", LittleEndian(samples + 36, 4), "WAVEfmt ", LittleEndian(16, 4),
                       mono_pcm, Times(2, LittleEndian(rate, 4)), of_8_bits, "data",
                       LittleEndian(samples, 4)),
          samples + 44);
  };
  write_wav(8000, (int64_t{8000} * 4 * 3600) + 2);
  ExpectRefusal(run, "longer than the limit of 4 hours");
  write_wav(1, 1000);
  ExpectRefusal(run, "it must be from 1000 to 768000");
}

}  // namespace
}  // namespace npukit
