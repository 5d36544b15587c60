#include "conformance/certification/verify.h"

#include <iostream>

#include "conformance/certification/reports.h"
#include "conformance/certification/signing.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"
#include "tools/cli/verdict.h"

namespace npukit {
namespace {

constexpr size_t kMaxProblemsShown = 20;

class VerifyCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("DIR", &folder_, "A result folder of `certify`").Require();
    flags.Add("--signer", &signer_, "Insist on a signature by this public key, a PEM file");
    flags.Add("--plugin", &plugin_, "Insist that the result is of this file, which is not loaded");
    flags.Declare("--challenge", Flags::Kind::kString, "Insist on this challenge",
                  [this](const Json& text) { expected_.challenge = text.as_string(); });
    flags.Add("--model", &models_,
              "A checkpoint of the certificate, to judge its outputs again; repeatable");
    flags.Add("--json", &json_, "Print one JSON object");
  }

  absl::StatusOr<Outcome> Run() override {
    if (!signer_.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(expected_.signer, conformance::LoadPublicKey(signer_));
    }
    if (!plugin_.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(expected_.plugin_sha256, conformance::Sha256OfFile(plugin_));
    }
    NPUKIT_ASSIGN_OR_RETURN(const Plugin reference, FindPlugin("reference"));
    NPUKIT_ASSIGN_OR_RETURN(expected_.checkpoints, OpenCheckpoints(models_, reference));
    NPUKIT_ASSIGN_OR_RETURN(const auto found,
                            conformance::VerifyResults(folder_, reference, expected_));
    const auto& [problems, statement, unjudged] = found;
    if (json_) {
      PrintJson(Json::Object({{"verdict", problems.empty() ? "pass" : "fail"},
                              {"problems", Json::ArrayOf(problems)},
                              {"checkpoints_not_judged", Json::ArrayOf(unjudged)},
                              {"signer", statement["signer"]},
                              {"run", statement["run"]},
                              {"summary", statement["summary"]}}));
    } else if (problems.empty()) {
      const Json& signer = statement["signer"];
      std::cout << conformance::DescribeSummary(statement["run"], statement["summary"])
                << "verified; "
                << (signer.is_null() ? "not signed" : "signed by " + signer.as_string()) << '\n';
      for (const std::string& model : unjudged)
        std::cout << "the result of " << model << " was not judged again; --model does that\n";
    } else {
      for (size_t i = 0; i < std::min(problems.size(), kMaxProblemsShown); ++i) {
        std::cout << problems[i] << '\n';
      }
      std::cout << "not verified: " << problems.size()
                << (problems.size() > 1 ? " problems\n" : " problem\n");
    }
    return problems.empty() ? Outcome::kDone : Outcome::kVerdictFail;
  }

 private:
  conformance::Expectations expected_;
  std::string folder_;
  std::string signer_;
  std::string plugin_;
  std::vector<std::string> models_;
  bool json_ = false;
};

const CommandRegistration kRegistration({"verify",
                                         "Judges a certification result again, without the device",
                                         "out --signer vendor.pub.pem",
                                         MakeCommand<VerifyCommand>});

}  // namespace
}  // namespace npukit
