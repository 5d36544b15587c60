#include "sdk/base/settings.h"

#include "sdk/base/member_names.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

Settings From(std::string_view text) { return {*Json::Parse(text), "c.json"}; }

TEST(SettingsTest, NullsTakeTheDefaultAndWholeFloatsAreIntegers) {
  const Settings settings = From(R"({"a": null, "b": 4.0, "c": 7})");
  EXPECT_EQ(settings.Size("a", 3), 3);
  EXPECT_EQ(settings.Size("b"), 4);
  EXPECT_THAT(settings.Ints("c"), testing::ElementsAre(7));
  EXPECT_OK(settings.status());
}

TEST(SettingsTest, KeepsTheFirstErrorOfAnyChild) {
  const Settings settings = From(R"({"rope": {"factor": "8"}})");
  settings.Child("rope").Float("factor");
  settings.Size("absent");
  EXPECT_ERROR(settings.status(), "c.json: `rope.factor` is \"8\"; it must be a finite number");
}

TEST(SettingsTest, AChildThatIsNoObjectHasNoMembers) {
  const Settings settings = From(R"({"tokens": [1, 2]})");
  EXPECT_EQ(settings.Child("tokens").json().size(), 0);
  EXPECT_ERROR(settings.status(), "it must be an object");
}

TEST(SettingsTest, RefusesWhatIsNotImplemented) {
  const Settings settings = From(R"({"tp": 1.0, "cross": true})");
  settings.Require("tp", 1);
  settings.Require("cross", false);
  EXPECT_ERROR(settings.status(), "`cross` is true; only false is implemented");
}

TEST(SettingsTest, MemberNamesHaveALimit) {
  std::string members = R"({"0":0)";
  for (size_t i = 1; i < kMaxNamedMembers; ++i) absl::StrAppend(&members, ",\"", i, "\":0");
  EXPECT_EQ(MemberNames(Settings(*Json::Parse(members + "}"), "f")).size(), kMaxNamedMembers);
  const Settings wider(*Json::Parse(members + R"(,"last":7})"), "f");
  EXPECT_TRUE(MemberNames(wider).empty());
  EXPECT_ERROR(wider.status(), "f: `last` is 7; it is past the limit of 16384 members");
}

}  // namespace
}  // namespace npukit
