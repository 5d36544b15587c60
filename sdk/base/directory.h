// Locking a folder, and putting one in the place of another. Errors are errno values.
#ifndef NPUKIT_SDK_BASE_DIRECTORY_H_
#define NPUKIT_SDK_BASE_DIRECTORY_H_

#include <string>
#include <string_view>
#include <system_error>

namespace npukit {

// The absolute path without links or a final slash. Its last parts, or what they link to, need not
// exist.
std::string RealPath(const std::string& path, std::error_code& error);

// The name of a staging folder that lies inside the folder that it is to replace.
inline constexpr std::string_view kInnerStaging = ".npukit-partial";

// The folder in which the replacement of a RealPath is filled. It lies beside it, or inside one
// that has to stay where it is: the working folder, a mount point, or a folder whose parent cannot
// be written.
std::string StagingPath(const std::string& real_path);

// Creates a folder if need be, and gives a descriptor that holds its lock until it is closed. The
// error is `operation_would_block` if another holds the lock.
int LockDirectory(const std::string& path, std::error_code& error);

// Puts the contents of `staging` at `path`, which keeps its permissions, and deletes what stood
// there. It takes one step if the folders can be exchanged, and else one for each entry.
std::error_code ReplaceDirectory(const std::string& staging, const std::string& path);

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_DIRECTORY_H_
