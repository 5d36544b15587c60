#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "simulator/spec/presets.h"

namespace npukit::sim {
namespace {

constexpr std::string_view kSpec = R"(format_version: 1
clock_mhz: 500
cores: 2
matrix { rows: 16 columns: 32 dataflow: OUTPUT_STATIONARY overlap: false }
vector { lanes: 8 }
scratchpad { bytes: 65536 }
dma { bytes_per_cycle: 64 }
interconnect { bytes_per_cycle: 128 }
dram { bytes: 1000000 gigabytes_per_second: 12.5 }
link { gigabytes_per_second: 1 }
host { gigabytes_per_second: 2 }
)";

TEST(SpecTest, ReadsFieldsAndKeepsDefaults) {
  ASSERT_OK_AND_ASSIGN(const LoadedSpec loaded, ParseSpec(kSpec));
  EXPECT_EQ(loaded.spec.matrix.dataflow, Dataflow::kOutputStationary);
  EXPECT_FALSE(loaded.spec.matrix.overlap);
  EXPECT_EQ(loaded.spec.PeakFlopsPerCycle(), 2 * 2 * 16 * 32);
  EXPECT_EQ(loaded.spec.BytesPerCycle(loaded.spec.dram.gigabytes_per_second), 25);
  EXPECT_EQ(loaded.spec.shared_memory.bytes, 0);
  EXPECT_EQ(loaded.spec.name, "custom");
  EXPECT_EQ(loaded.spec.matrix.f32_passes, 4);
  EXPECT_EQ(loaded.spec.dram.burst_bytes, 64);
  // Two blocks of one message type.
  EXPECT_EQ(loaded.spec.link.gigabytes_per_second, 1);
  EXPECT_EQ(loaded.spec.host.gigabytes_per_second, 2);
}

TEST(SpecTest, AnOverrideMayGiveAFieldThatIsNeeded) {
  const std::string text = absl::StrReplaceAll(kSpec, {{"vector { lanes: 8 }", ""}});
  EXPECT_ERROR(ParseSpec(text), "`vector.lanes` is missing");
  ASSERT_OK_AND_ASSIGN(const LoadedSpec loaded, ParseSpec(text, {{"vector.lanes", "16"}}));
  EXPECT_EQ(loaded.spec.vector.lanes, 16);
}

TEST(SpecTest, ErrorsNameTheFieldAndTheLine) {
  const struct {
    std::string_view from, to, message;
  } cases[] = {
      {"cores: 2", "cores: 0", "line 3: `cores` is 0; it must be from 1 to 1024"},
      {"cores: 2", "", "`cores` is missing"},
      {"cores: 2", "cores: 2.5", "line 3: "},
      {"cores: 2", "cores: 2 cores: 4", "\"cores\" is specified multiple times"},
      {"cores: 2", "cores: 010", "line 3: `cores` starts with a 0"},
      {"cores: 2", "cores 2", "(at `cores 2`)"},
      {"lanes", "lames", "line 5: Message type \"Vector\" has no field named \"lames\""},
      {"12.5", "nan", "line 9: `dram.gigabytes_per_second` is nan"},
      {"12.5", "-1", "`dram.gigabytes_per_second` is -1"},
      {"65536", "4096", "`scratchpad.bytes` is 4096; one tile of a 16 x 32 array needs"},
      {"version: 1", "version: 2", "`format_version` is 2; it must be 1"},
  };
  for (const auto& [from, to, message] : cases) {
    EXPECT_ERROR(ParseSpec(absl::StrReplaceAll(kSpec, {{from, to}})), message);
  }
}

TEST(SpecTest, OverridesAreCheckedAndPrinted) {
  ASSERT_OK_AND_ASSIGN(const LoadedSpec changed, LoadSpec("atom", {{"dram.efficiency", "0.5"}}));
  ASSERT_OK_AND_ASSIGN(const LoadedSpec again, ParseSpec(changed.text));
  EXPECT_EQ(again.spec.dram.efficiency, 0.5);
  EXPECT_EQ(again.spec.cores, 8);
  EXPECT_ERROR(LoadSpec("atom", {{"dram.speed", "1"}}), "no field `dram.speed`");
  EXPECT_ERROR(LoadSpec("atom", {{"cores", "many"}}), "`cores` cannot be \"many\"");
  EXPECT_ERROR(LoadSpec("atom", {{"cores", "0"}}), "`cores` is 0");
}

TEST(SpecTest, DeclarationsAreCheckedAndNeedNoQuotesInAnOverride) {
  const std::string text(kSpec);
  EXPECT_ERROR(ParseSpec(text + "numerics: 'operand_bits=2'"),
               "line 12: the numerics have \"operand_bits=2\": it must be from 4 to 23");
  EXPECT_ERROR(ParseSpec(text + "limits: 'head_size=1'"), "line 12: ");
  EXPECT_ERROR(ParseSpec(text, {{"limits", "wings=2"}}), "wings");
  for (const std::string given : {"nan=none exp_error=0.01", "\"nan=none exp_error=0.01\""}) {
    ASSERT_OK_AND_ASSIGN(const LoadedSpec changed, ParseSpec(text, {{"numerics", given}}));
    ASSERT_OK_AND_ASSIGN(const LoadedSpec again, ParseSpec(changed.text));
    EXPECT_EQ(again.spec.numerics, "nan=none exp_error=0.01");
  }
}

TEST(SpecTest, LoadsFilesAsEditorsSaveThem) {
  const std::string path = JoinPath(MakeScratchDirectory(), "chip.textproto");
  EXPECT_ERROR(LoadSpec(path), "neither a spec file nor one of the presets atom");
  ASSERT_OK(WriteFile(path, "\xEF\xBB\xBF" + absl::StrReplaceAll(kSpec, {{"\n", "\r\n"}})));
  EXPECT_OK(LoadSpec(path));
  // With carriage returns alone, a comment must not swallow the fields after it.
  ASSERT_OK(WriteFile(path, absl::StrReplaceAll(kSpec, {{"\n", " # note\r"}}) + "launch_ns: 7"));
  ASSERT_OK_AND_ASSIGN(const LoadedSpec loaded, LoadSpec(path));
  EXPECT_EQ(loaded.spec.launch_ns, 7);
}

TEST(SpecTest, PresetsSayWhereEachFigureComesFrom) {
  ASSERT_EQ(PresetNames().size(), 6);
  for (const std::string& name : PresetNames()) {
    ASSERT_OK_AND_ASSIGN(const LoadedSpec loaded, LoadSpec(name));
    EXPECT_EQ(loaded.spec.name, name);
    int fitted = 0;
    for (const std::string_view line : absl::StrSplit(loaded.text, '\n')) {
      if (!absl::StrContains(line, ": ") || line.starts_with("#") || line.starts_with("name") ||
          line.starts_with("format_version")) {
        continue;
      }
      EXPECT_THAT(line, testing::ContainsRegex("# (published|fitted|inferred: |assumed)"));
      if (!absl::StrContains(line, "# fitted")) continue;
      ++fitted;
      // A fitted number says what it stands for, and lies in the range that is plausible for that.
      const std::vector<std::string_view> words =
          absl::StrSplit(line, absl::ByAnyChar(" :,"), absl::SkipEmpty());
      ASSERT_GT(words.size(), 8) << line;
      double value = 0;
      double low = 0;
      double high = 0;
      ASSERT_TRUE(absl::SimpleAtod(words[1], &value) && absl::SimpleAtod(words[4], &low) &&
                  absl::SimpleAtod(words[6], &high))
          << line;
      EXPECT_TRUE(low <= value && value <= high) << line;
    }
    EXPECT_LE(fitted, 8) << name;
  }
}

}  // namespace
}  // namespace npukit::sim
