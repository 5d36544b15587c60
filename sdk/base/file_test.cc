#include "sdk/base/file.h"

#include "sdk/base/atomic_file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using namespace std::string_view_literals;

TEST(FileTest, ReadsTextInTheEncodingsThatEditorsSave) {
  const std::string path = JoinPath(MakeScratchDirectory(), "a");
  for (const std::string_view bytes :
       {"\xEF\xBB\xBFx😀"sv, "\xFF\xFEx\0\x3D\xD8\0\xDE"sv, "\xFE\xFF\0x\xD8\x3D\xDE\0"sv}) {
    ASSERT_OK(WriteFile(path, bytes));
    EXPECT_EQ(*ReadTextFile(path, 100), "x😀");
  }
  EXPECT_ERROR(ReadFile(path, 3), "limit of 3 bytes");
  ASSERT_OK(WriteFile(path, "\xFF\xFEx\0\x3D\xD8y\0"sv));
  EXPECT_ERROR(ReadTextFile(path, 100), "not valid UTF-16 at byte 4");
  EXPECT_ERROR(ReadFile(path + "b", 3), "No such file");
}

TEST(FileTest, ContainedPaths) {
  EXPECT_TRUE(IsContainedPath("a/b..c"));
  for (const char* name : {"", "/a", "..", "a/../../b"}) EXPECT_FALSE(IsContainedPath(name));
}

}  // namespace
}  // namespace npukit
