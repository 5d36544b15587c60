#include "sdk/base/atomic_file.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

namespace fs = std::filesystem;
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

TEST(AtomicFileTest, KeepsLinksAndPermissions) {
  const fs::path folder = MakeScratchDirectory();
  fs::create_symlink("real", folder / "link");
  ASSERT_OK(WriteFile(folder / "link", "old"));
  fs::permissions(folder / "real", fs::perms(0600));
  ASSERT_OK(WriteFile(folder / "link", "new"));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(*ReadFile(folder / "real", 10), "new");
  EXPECT_EQ(fs::status(folder / "real").permissions(), fs::perms(0600));

  fs::create_symlink("loop", folder / "loop");
  EXPECT_ERROR(WriteFile(folder / "loop", ""), "symbolic links");
}

// Puts a folder that holds only `name` at `path`.
absl::Status Replace(const std::string& path, const std::string& name) {
  NPUKIT_ASSIGN_OR_RETURN(const auto directory, AtomicDirectory::Create(path));
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(directory->staging(), name), "x"));
  return directory->Commit();
}

TEST(AtomicFileTest, DirectoryKeepsItsPermissions) {
  const std::string path = MakeScratchDirectory();
  fs::permissions(path, fs::perms(0710));
  ASSERT_OK(Replace(path, "a"));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0710));
}

TEST(AtomicFileTest, TheWorkingFolderStaysWhereItIs) {
  const fs::path before = fs::current_path();
  fs::current_path(MakeScratchDirectory());
  for (const char* name : {"first", "second"}) {
    EXPECT_OK(Replace(".", name));
    EXPECT_OK(AtomicDirectory::Create("."));  // Dropped without a Commit.
    EXPECT_THAT(*ListDirectory("."), ElementsAre(name));
  }
  fs::current_path(before);
}

TEST(AtomicFileTest, AFolderUnderAReadOnlyParentIsFilled) {
  const fs::path parent = MakeScratchDirectory();
  fs::create_directory(parent / "out");
  fs::permissions(parent, fs::perms(0555));
  const pid_t child = fork();
  if (child == 0) {
    // Without its capabilities, root too is held to permissions.
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> none{};
    syscall(SYS_capset, &header, none.data());
    _exit(!WriteFile(parent / "beside", "").ok() && Replace(parent / "out", "a").ok() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  fs::permissions(parent, fs::perms(0755));
  EXPECT_EQ(status, 0);
  EXPECT_THAT(*ListDirectory(parent / "out"), ElementsAre("a"));
}

}  // namespace
}  // namespace npukit
