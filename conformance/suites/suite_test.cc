#include "conformance/suites/suite.h"

#include "absl/strings/str_replace.h"
#include "models/families/architecture.h"
#include "sdk/base/testing.h"
#include "sdk/device/optional_features.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

const std::vector<std::string> kBf16 = {"bf16"};

const Suite& Newest() { return *FindSuite(kNewestSuite).value(); }

TEST(SuiteTest, Version1IsItsFiles) {
  ASSERT_OK_AND_ASSIGN(const Suite* suite, FindSuite(1));
  ASSERT_OK_AND_ASSIGN(const auto entries, suite->List(kBf16));
  std::string listing;
  for (const SuiteEntry& entry : entries) {
    absl::StrAppend(&listing, entry.Line().substr(entry.profile.size() + 1), "\n");
  }
  EXPECT_EQ(listing, FrozenDefinition(1)->cases);
  EXPECT_EQ(entries.size(), 293);
  EXPECT_EQ(suite->optional_features().size(), 12);
}

TEST(SuiteTest, EveryVersionButTheNewestIsFrozen) {
  for (int64_t version = 1; version < kNewestSuite; ++version) {
    EXPECT_TRUE(FrozenDefinition(version).has_value()) << version;
  }
  EXPECT_FALSE(FrozenDefinition(kNewestSuite + 1).has_value());
  EXPECT_ERROR(FindSuite(0), "no suite version 0 in this npukit; it has 1, 2");
}

TEST(SuiteTest, TheNewestIsTheWholeCatalogue) {
  ASSERT_OK_AND_ASSIGN(const SuiteDefinition open, OpenDefinition());
  EXPECT_EQ(Newest().digest(), Suite::Create(kNewestSuite, open)->digest())
      << "The catalogue has changed since the newest suite was frozen: raise kNewestSuite.";
  EXPECT_EQ(Newest().optional_features(), OptionalFeatures());
  for (const OpDefinition& op : AllOps()) {
    if (op.result == OpDefinition::Result::kDeclared) continue;
    for (const char* group : {"op/", "pairs/", "drawn/", "size/"}) {
      EXPECT_OK(Newest().List(kBf16, absl::StrCat(group, op.name, "*")));
    }
  }
  for (const Architecture& architecture : Architectures()) {
    EXPECT_OK(Newest().List(kBf16, absl::StrCat("model/*/", architecture.model_type,
                                                architecture.heads.empty() ? "" : "_*")));
  }
}

TEST(SuiteTest, TheDigestFollowsCasesFeaturesAndModels) {
  const SuiteDefinition original = *FrozenDefinition(1);
  const auto digest = [](const SuiteDefinition& definition) {
    return Suite::Create(2, definition).value().digest();
  };
  SuiteDefinition fewer_cases = original;
  absl::StrReplaceAll({{"op/linear/ragged\n", ""}}, &fewer_cases.cases);
  EXPECT_NE(digest(fewer_cases), digest(original));
  SuiteDefinition more_features = original;
  more_features.features += "teleportation\n";
  EXPECT_NE(digest(more_features), digest(original));
  SuiteDefinition other_models = original;
  absl::StrReplaceAll({{R"("tokens":45)", R"("tokens":44)"}}, &other_models.models);
  EXPECT_NE(digest(other_models), digest(original));
}

TEST(SuiteTest, RefusesADefinitionThatItCannotRun) {
  EXPECT_ERROR(Suite::Create(2, {"op/gone\n", "", "{}"}), "op/gone, which has no recipe");
  EXPECT_ERROR(Suite::Create(2, {"op/rope/ragged\nop/rope/ragged\n", "", "{}"}), "twice");
  EXPECT_ERROR(Suite::Create(2, {"op/rope/ragged lora\n", "vae\n", "{}"}), "none of its features");
  EXPECT_ERROR(Suite::Create(2, {"model/a\n", "", R"({"recipes":
                   {"model/a": {"config": "b", "rows": 1, "tokens": 1}}})"}),
               "no such config");
}

TEST(SuiteTest, FiltersByWholeParts) {
  const Suite& suite = Newest();
  const std::vector<std::string> two = {"fp32", "fp16"};
  EXPECT_EQ(suite.List(two, "op/rope/")->size(), 2 * suite.List(kBf16, "op/rope/*")->size());
  EXPECT_EQ(suite.List(two, "fp16/op/rope/ragged,*/gpt2")->size(), 3);
  EXPECT_ERROR(suite.List(two, "op/rope,op/rop"), "no case matches \"op/rop\"");
}

}  // namespace
}  // namespace npukit::conformance
