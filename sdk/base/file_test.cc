#include "sdk/base/file.h"

#include "sdk/base/testing.h"

namespace npukit {
namespace {

using ::testing::ElementsAre;
using namespace std::string_view_literals;

TEST(FileTest, UncommittedWriteKeepsTheOldContents) {
  const std::string folder = MakeScratchDirectory();
  const std::string path = JoinPath(folder, "a");
  ASSERT_OK(WriteFile(path, "old"));
  {
    ASSERT_OK_AND_ASSIGN(const auto file, AtomicFile::Create(path));
    ASSERT_OK(file->Append("new"));
  }
  EXPECT_EQ(*ReadFile(path, 10), "old");
  EXPECT_THAT(*ListDirectory(folder), ElementsAre("a"));
}

TEST(FileTest, DirectoryIsSwappedWhole) {
  const std::string folder = MakeScratchDirectory();
  const std::string path = JoinPath(folder, "out/");
  for (const char* name : {"first", "second"}) {
    ASSERT_OK_AND_ASSIGN(const auto directory, AtomicDirectory::Create(path));
    EXPECT_ERROR(AtomicDirectory::Create(path), "another process");
    ASSERT_OK(WriteFile(JoinPath(directory->staging(), name), "x"));
    ASSERT_OK(directory->Commit());
    EXPECT_THAT(*ListDirectory(path), ElementsAre(name));
  }
  EXPECT_THAT(*ListDirectory(folder), ElementsAre("out"));
}

TEST(FileTest, ReadsTextInTheEncodingsThatEditorsSave) {
  const std::string path = JoinPath(MakeScratchDirectory(), "a");
  for (const std::string_view bytes :
       {"\xEF\xBB\xBFx😀"sv, "\xFF\xFEx\0\x3D\xD8\0\xDE"sv, "\xFE\xFF\0x\xD8\x3D\xDE\0"sv}) {
    ASSERT_OK(WriteFile(path, bytes));
    EXPECT_EQ(*ReadTextFile(path, 100), "x😀");
  }
  EXPECT_ERROR(ReadFile(path, 3), "limit of 3 bytes");
  EXPECT_ERROR(ReadFile(path + "b", 3), "No such file");
}

TEST(FileTest, ContainedPaths) {
  EXPECT_TRUE(IsContainedPath("a/b..c"));
  for (const char* name : {"", "/a", "..", "a/../../b"}) EXPECT_FALSE(IsContainedPath(name));
}

}  // namespace
}  // namespace npukit
