#include "conformance/suites/pin.h"

#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "conformance/reference/testing.h"
#include "conformance/suites/suite.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit::conformance {
namespace {

void ExpectAsReleased(int64_t version) {
  ASSERT_OK_AND_ASSIGN(const Suite* suite, FindSuite(version));
  ASSERT_OK_AND_ASSIGN(
      const std::string text,
      ReadFile(absl::StrCat("conformance/suites/v", version, "/pins.txt"), 1 << 24));
  const std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
  ASSERT_EQ(lines.size(), suite->cases().size());
  for (size_t i = 0; i < lines.size(); ++i) {
    ASSERT_OK_AND_ASSIGN(const Pin pinned, Pin::Parse(lines[i]));
    const absl::StatusOr<Pin> found = MeasurePin(suite->cases()[i], version, Reference());
    EXPECT_OK(found.ok() ? CheckPin(*found, pinned) : found.status())
        << "This change alters " << pinned.name << " of suite " << version
        << ", which is frozen: certificates that were issued rest on it. Keep that case as it "
           "was, and add a new one for the open suite. See docs/certification.md.";
  }
}

TEST(PinTest, FrozenSuitesAskAndJudgeAsTheyDidAtTheirRelease) {
  ASSERT_TRUE(FrozenDefinition(1).has_value());
  for (int64_t version = 1; FrozenDefinition(version); ++version) ExpectAsReleased(version);
}

Case CaseOf(const Suite& suite, const std::string& name) {
  return *suite.List(std::vector<std::string>{"fp32"}, name)->at(0).test;
}

absl::Status Compare(const Case& edited, const Case& original) {
  return CheckPin(*MeasurePin(edited, 1, Reference()), *MeasurePin(original, 1, Reference()));
}

TEST(PinTest, SeesOtherInputs) {
  const Case original = CaseOf(**FindSuite(1), "op/linear/ragged");
  Case edited = original;
  edited.run = [&](const Plugin& device, const Trial& trial) {
    return original.run(device, {trial.precision, trial.seed + 1});
  };
  EXPECT_ERROR(Compare(edited, original), "other graphs or values");
}

TEST(PinTest, SeesABoundThatGrowsByAThousandth) {
  const Case original = CaseOf(**FindSuite(1), "op/linear/ragged");
  Case edited = original;
  edited.judge = [&](const Plugin& reference, const Trial& trial, const TensorMap& outputs) {
    Judgement judgement = *original.judge(reference, trial, outputs);
    for (double& bound : judgement.bounds) bound *= 1.001;
    return judgement;
  };
  EXPECT_ERROR(Compare(edited, original), "1.001 times what they were");
}

TEST(PinTest, SeesAModelWithOtherValues) {
  SuiteDefinition definition = *FrozenDefinition(1);
  absl::StrReplaceAll({{R"("vocab_size":320)", R"("vocab_size":321)"}}, &definition.models);
  ASSERT_OK_AND_ASSIGN(const Suite edited, Suite::Create(1, definition));
  EXPECT_ERROR(Compare(CaseOf(edited, "*/gpt2"), CaseOf(**FindSuite(1), "*/gpt2")),
               "times what they were");
}

}  // namespace
}  // namespace npukit::conformance
