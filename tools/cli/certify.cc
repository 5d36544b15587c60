#include "conformance/certification/certify.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "conformance/certification/reports.h"
#include "conformance/certification/reproducer.h"
#include "conformance/certification/result_folder.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/device_flags.h"
#include "tools/cli/verdict.h"

namespace npukit::conformance {
namespace {

// A terminal gets one line that is redrawn; a log gets a line for each tenth.
void ShowProgress(const CaseResult& result, int64_t done, int64_t total) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  if (terminal) std::cerr << "\r\033[K";
  if (result.outcome == Outcome::kFail) {
    std::cerr << "FAIL " << result.name << ": " << DescribeFailure(result) << '\n';
  }
  if (terminal ? done < total : done * 10 / total > (done - 1) * 10 / total) {
    std::cerr << '[' << done << '/' << total << "] " << result.name << (terminal ? "" : "\n");
  }
}

class CertifyCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("-o,--output", &output_, "The result folder to write");
    flags.Add("--suite", &options_.suite, "The suite version to run (default: the newest)");
    flags.Add("--precision", &precisions_, "fp32, bf16 (default) or fp16, or several with commas");
    flags.Add("--challenge", &options_.challenge,
              "The certifier's text, which is mixed into the seed");
    flags.Add("--model", &models_,
              "A checkpoint to add to the certificate, as `check` runs it; repeatable");
    flags.Add("--waivers", &waivers_, "A JSON file of failures to excuse");
    flags.Add("--sign", &key_, "An Ed25519 private key, as a PEM file");
    flags.Add("--json", &json_, "Print one JSON object");
    flags.Group("Parts of a run");
    flags.Add("--list", &list_, "Print the cases, each with the feature that it needs");
    flags.Add("--filter", &options_.filter, "Patterns between commas, such as op/linear,*/llama*");
    flags.Add("--shard", &shard_, "I/N: run the I-th of N parts, counted from 1");
    flags.Add("--resume", &options_.resume, "Keep the cases that the folder already has");
    flags.Add("--fail-fast", &options_.stop_at_failure, "Stop at the first failure");
    flags.Add("--time-limit", &time_limit_, "Seconds for one case (default 120)");
    flags.Add("--merge", &merge_, "Run nothing, and join the result folders SHARDS");
    flags.Add("SHARDS", &shards_, "With --merge: the result folders of a run's parts");
    device_.Declare(flags);
  }

  absl::StatusOr<npukit::Outcome> Run() override {
    NPUKIT_RETURN_IF_ERROR(ReadOptions());
    NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, ChooseSuite());
    NPUKIT_RETURN_IF_ERROR(ReadIssuer(*suite));
    if (list_) return List(*suite);
    if (output_.empty()) return InvalidArgument("-o is required: the result folder to write");
    NPUKIT_ASSIGN_OR_RETURN(const Results results,
                            merge_ ? Merge(shards_, output_, options_.issuer) : RunSuite());
    for (const Waiver& waiver : options_.issuer.waivers) {
      const auto found = std::ranges::find(results.cases, waiver.name, &CaseResult::name);
      if (!waiver.limit || found == results.cases.end() || found->outcome != Outcome::kFail ||
          waiver.expires < options_.issuer.today)
        continue;
      std::cerr << "npukit: the waiver of " << waiver.name << " covers only an error of up to "
                << *waiver.limit << " times its bound\n";
    }
    Json summary = results.Summary();
    if (json_) {
      summary.Set("output", output_);
      summary.Set("run", results.identity.ToJson());
      PrintJson(summary);
    } else {
      std::cout << DescribeSummary(results.identity.ToJson(), summary)
                << "report: " << JoinPath(output_, kReportFile) << '\n';
    }
    return results.Verdict() == "fail" ? npukit::Outcome::kVerdictFail : npukit::Outcome::kDone;
  }

 private:
  absl::Status ReadOptions() {
    if (!merge_ && !shards_.empty()) {
      return InvalidArgument("\"", shards_[0], "\" is unexpected; name the device with --device");
    }
    if (merge_ && !models_.empty())
      return InvalidArgument("--merge runs nothing; give --model to each shard's run");
    options_.precisions = absl::StrSplit(precisions_, ',');
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(shard_, absl::MaxSplits('/', 1));
    if (!absl::SimpleAtoi(parts.first, &options_.shard) ||
        !absl::SimpleAtoi(parts.second, &options_.shards) || options_.shard < 1 ||
        options_.shard > options_.shards) {
      return InvalidArgument("--shard is \"", shard_, "\"; it must be I/N, with I from 1 to N");
    }
    --options_.shard;
    if (time_limit_) {
      if (!(*time_limit_ > 0)) return InvalidArgument("--time-limit must be positive");
      options_.case_time_limit = absl::Seconds(*time_limit_);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<const Suite*> ChooseSuite() const {
    if (!merge_ || shards_.empty()) return SuiteToRun(output_, options_);
    NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, SuiteOfResult(shards_[0]));
    if (options_.suite.value_or(suite->version()) == suite->version()) return suite;
    return InvalidArgument("--suite is ", *options_.suite, ", but ", shards_[0],
                           " is of suite version ", suite->version());
  }

  absl::Status ReadIssuer(const Suite& suite) {
    if (!waivers_.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(options_.issuer.waivers, LoadWaivers(waivers_, suite));
    }
    for (const Waiver& waiver : options_.issuer.waivers) {
      if (waiver.expires >= options_.issuer.today) continue;
      std::cerr << "npukit: the waiver of " << waiver.name << " expired on " << waiver.expires
                << '\n';
    }
    if (!key_.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(options_.issuer.key, SigningKey::Load(key_));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<npukit::Outcome> List(const Suite& suite) const {
    NPUKIT_ASSIGN_OR_RETURN(const auto entries, suite.List(options_.precisions, options_.filter));
    Json cases = Json::Array();
    for (size_t i = options_.shard; i < entries.size(); i += options_.shards) {
      cases.Append(
          Json::Object({{"name", entries[i].name}, {"feature", entries[i].test->feature}}));
      if (!json_) std::cout << entries[i].Line() << '\n';
    }
    if (json_) PrintJson(Json::Object({{"suite_version", suite.version()}, {"cases", cases}}));
    return npukit::Outcome::kDone;
  }

  absl::StatusOr<Results> RunSuite() {
    NPUKIT_ASSIGN_OR_RETURN(const std::string reference_path, ReferencePluginPath());
    NPUKIT_ASSIGN_OR_RETURN(const Plugin reference, Plugin::Load(reference_path));
    NPUKIT_ASSIGN_OR_RETURN(options_.checkpoints, OpenCheckpoints(models_, reference));
    const std::string& name = device_.device;
    const bool built_in = name == "sim" || name.starts_with("sim:");
    options_.on_result = ShowProgress;
    return Certify({.load = [this] { return device_.GetPlugin(); },
                    .binary = built_in              ? "/proc/self/exe"
                              : name == "reference" ? reference_path
                                                    : name,
                    .flags = SpellDevice(name, device_.options)},
                   reference, output_, options_);
  }

  DeviceFlags device_;
  CertifyOptions options_;
  std::string output_;
  std::string precisions_ = "bf16";
  std::string shard_ = "1/1";
  std::string waivers_;
  std::string key_;
  std::optional<double> time_limit_;
  std::vector<std::string> shards_;
  std::vector<std::string> models_;
  bool list_ = false;
  bool merge_ = false;
  bool json_ = false;
};

const CommandRegistration kRegistration({"certify", "Runs the conformance suite on a device",
                                         "--device ./libvendor.so --precision bf16 -o out",
                                         MakeCommand<CertifyCommand>});

}  // namespace
}  // namespace npukit::conformance
