// A folder as one input, for parsers that read several files.
#ifndef NPUKIT_TOOLS_DEV_FUZZING_FOLDER_H_
#define NPUKIT_TOOLS_DEV_FUZZING_FOLDER_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace npukit::fuzzing {

// Contents by path.
using Files = std::map<std::string, std::string>;

// Each file follows a line "==> PATH <==".
std::string Pack(const Files& files);

// Takes any input. A file whose path is not plain and relative is dropped.
Files Unpack(std::string_view input);

// Makes this process's scratch folder hold `files` and nothing else, and returns its path.
std::string WriteFolder(const Files& files);

// A safetensors file with a line break after its header, in place of the length before it, so that
// an edit need not mend that length. Text without a line break is the file itself.
std::string ToEditableSafetensors(std::string_view file);
std::string FromEditableSafetensors(std::string_view text);

// For seeds, so these abort on an error. ReadFolder goes into subfolders.
std::string ReadSeed(const std::string& path);
Files ReadFolder(const std::string& folder);
std::vector<std::string> Subfolders(const std::string& folder);

}  // namespace npukit::fuzzing

#endif  // NPUKIT_TOOLS_DEV_FUZZING_FOLDER_H_
