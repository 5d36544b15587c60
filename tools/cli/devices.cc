#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "simulator/plugin.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"

namespace npukit {
namespace {

class DevicesCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--device", &device_, "Show only this device, which may be a spec file or a plug-in");
    flags.Add("--spec", &spec_, "Print the simulator spec of --device, to copy and edit");
    flags.Add("--json", &json_, "Print one JSON object");
  }

  absl::StatusOr<Outcome> Run() override {
    if (spec_) {
      NPUKIT_ASSIGN_OR_RETURN(const Device device, Open(device_.empty() ? "sim" : device_));
      NPUKIT_ASSIGN_OR_RETURN(const std::string spec, device.Report("spec"));
      json_ ? PrintJson(Json::Object({{"spec", spec}})) : void(std::cout << spec);
      return Outcome::kDone;
    }
    Json list;
    for (const std::string& name : Names()) {
      NPUKIT_ASSIGN_OR_RETURN(const Device device, Open(name));
      const DeviceInfo& info = device.info();
      list.Append(Json::Object({{"device", name},
                                {"name", info.name},
                                {"vendor", info.vendor},
                                {"version", info.version},
                                {"memory_bytes", info.memory_bytes},
                                {"precisions", Json::ArrayOf(info.precisions)},
                                {"features", Json::ArrayOf(info.features)},
                                {"op_set", info.op_set}}));
      if (json_) continue;
      std::cout << absl::StrFormat(
          "%-18s %8.1f GB   %s   %s\n", name, static_cast<double>(info.memory_bytes) / 1e9,
          absl::StrJoin(info.precisions, " "), absl::StrJoin(info.features, " "));
    }
    if (json_) PrintJson(Json::Object({{"devices", list}}));
    return Outcome::kDone;
  }

 private:
  static absl::StatusOr<Device> Open(const std::string& name) {
    NPUKIT_ASSIGN_OR_RETURN(const Plugin plugin, FindPlugin(name));
    return Device::Open(plugin);
  }

  std::vector<std::string> Names() const {
    if (!device_.empty()) return {device_};
    std::vector<std::string> names;
    for (const std::string& preset : SimulatorPresets()) names.push_back("sim:" + preset);
    if (ReferencePluginPath().ok()) names.emplace_back("reference");
    return names;
  }

  std::string device_;
  bool spec_ = false;
  bool json_ = false;
};

const CommandRegistration kRegistration({"devices", "Lists the devices and the simulator's presets",
                                         "--device sim:atom --spec", MakeCommand<DevicesCommand>});

}  // namespace
}  // namespace npukit
