#include "tools/cli/device_flags.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"
#include "simulator/plugin.h"

namespace npukit {

absl::StatusOr<std::string> ReferencePluginPath() {
  std::error_code ignored;
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  std::string path = folder.parent_path() / "lib/libnpukit_reference.so";
  if (IsFile(path)) return path;
  return absl::NotFoundError(absl::StrCat(
      path, " is missing; unpack the whole archive, or run `tools/bazel build //tools:npukit`"));
}

absl::StatusOr<Plugin> FindPlugin(const std::string& name) {
  if (name == "sim") return SimulatorPlugin();
  if (name.starts_with("sim:")) return SimulatorPlugin(name.substr(4));
  if (name == "reference") {
    NPUKIT_ASSIGN_OR_RETURN(const std::string path, ReferencePluginPath());
    return Plugin::Load(path);
  }
  if (name.find_first_of("./") != std::string::npos || IsFile(name)) return Plugin::Load(name);
  std::vector<std::string> known = {"sim", "reference"};
  for (const std::string& preset : SimulatorPresets()) known.push_back("sim:" + preset);
  // A preset is often given without its prefix.
  const bool preset = !DidYouMean(name, SimulatorPresets()).empty();
  return InvalidArgument(
      "--device is \"", name,
      "\"; it must be sim, sim:PRESET, sim:SPEC_FILE, reference or the path of a plug-in",
      DidYouMean(preset ? "sim:" + name : name, known));
}

void DeviceFlags::Declare(Flags& flags) {
  flags.Group("Device");
  flags.Add("--device", &device, "sim (default), sim:PRESET, sim:SPEC_FILE, reference or PATH.so");
  flags.Add("--device-option", &options, "KEY=VALUE, a setting of the device's own; repeatable");
  flags.Add("--threads", &threads, "Host threads (default: all cores)");
}

absl::StatusOr<Plugin> DeviceFlags::GetPlugin(const std::string& name) const {
  constexpr int64_t kMaxThreads = 1024;
  if (threads < 0 || threads > kMaxThreads)
    return InvalidArgument("--threads is ", threads, "; it must be from 1 to ", kMaxThreads);
  NPUKIT_ASSIGN_OR_RETURN(Plugin plugin, FindPlugin(name));
  plugin.options.host_threads = static_cast<int>(threads);
  for (const std::string& option : options) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos)
      return InvalidArgument("--device-option is \"", option, "\"; it must be KEY=VALUE");
    plugin.options.settings[option.substr(0, equals)] = option.substr(equals + 1);
  }
  return plugin;
}

}  // namespace npukit
