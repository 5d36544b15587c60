#include "conformance/cases/suite.h"

#include <set>

#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

const std::vector<std::string> kBf16 = {"bf16"};

TEST(SuiteTest, IsTheMustPassList) {
  ASSERT_OK_AND_ASSIGN(const auto suite, ListSuite(kBf16));
  std::string listing;
  std::set<std::string> names;
  for (const SuiteEntry& entry : suite) {
    absl::StrAppend(&listing, entry.Line().substr(entry.profile.size() + 1), "\n");
    EXPECT_TRUE(names.insert(entry.name).second) << entry.name;
  }
  ASSERT_OK_AND_ASSIGN(
      const std::string list,
      ReadFile(absl::StrCat("conformance/cases/must_pass_v", kSuiteVersion, ".txt"), 1 << 20));
  EXPECT_EQ(listing, list) << "docs/certification.md says how to change the suite";
}

TEST(SuiteTest, HasCasesForEveryOp) {
  for (const OpDefinition& op : AllOps()) {
    if (op.result == OpDefinition::Result::kDeclared) continue;
    EXPECT_OK(ListSuite(kBf16, absl::StrCat("op/", op.name)));
  }
}

TEST(SuiteTest, FiltersByWholeParts) {
  const std::vector<std::string> two = {"fp32", "fp16"};
  EXPECT_EQ(ListSuite(two, "op/rope/")->size(), 2 * ListSuite(kBf16, "op/rope/*")->size());
  EXPECT_EQ(ListSuite(two, "fp16/op/rope/ragged,*/gpt2")->size(), 3);
  EXPECT_ERROR(ListSuite(two, "op/rope,op/rop"), "no case matches \"op/rop\"");
}

}  // namespace

}  // namespace npukit::conformance
