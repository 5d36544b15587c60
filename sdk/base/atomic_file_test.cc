#include "sdk/base/atomic_file.h"

#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using ::testing::ElementsAre;

TEST(AtomicFileTest, UncommittedWriteKeepsTheOldContents) {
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

TEST(AtomicFileTest, DirectoryIsSwappedWhole) {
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

}  // namespace
}  // namespace npukit
