#include "conformance/certification/result_folder.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "conformance/certification/checkpoints.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/directory.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRunFile = "run.json";
constexpr std::string_view kCasesFolder = "cases";
constexpr std::string_view kOwnEntries[] = {kCertificateFile, kReportFile, kResultsFile,
                                            kJunitFile,       kRunFile,    kCasesFolder};

absl::Status StatusOf(const std::error_code& error, std::string_view verb,
                      const std::string& path) {
  return error ? SystemError(error.value(), verb, path) : absl::OkStatus();
}

absl::Status Remove(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  return StatusOf(error, "remove", path);
}

absl::Status MakeDirectory(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return StatusOf(error, "create", path);
}

absl::Status Copy(const std::string& source, const std::string& target) {
  std::error_code error;
  fs::copy(source, target, fs::copy_options::recursive, error);
  return StatusOf(error, "copy", source);
}

// The identity of the run whose cases a folder has, or null.
Json ReadRun(const std::string& folder) {
  Json run = Json::Load(JoinPath(folder, kRunFile)).value_or(Json());
  if (!run.contains("seed")) return {};
  return run;
}

absl::Status CheckHoldsOnlyAResult(const std::string& path) {
  const bool marked =
      Json::Load(JoinPath(path, kRunFile)).value_or(Json()).contains("plugin_sha256");
  NPUKIT_ASSIGN_OR_RETURN(const auto names, ListDirectory(path));
  for (const std::string& name : names) {
    if (name == kInnerStaging) continue;
    const std::string whole = name.substr(0, name.find(".partial-"));
    if (std::ranges::count(kOwnEntries, whole) > 0 && (marked || whole != name)) continue;
    return InvalidArgument(path, " holds ", name,
                           ", which is no part of a result; name a new or empty folder");
  }
  return absl::OkStatus();
}

}  // namespace

std::string CaseDirectory(const std::string& folder, std::string_view name) {
  return JoinPath(JoinPath(folder, kCasesFolder), name);
}

absl::StatusOr<Results> LoadResults(const std::string& folder, const RunIdentity& identity) {
  NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, SuiteOf(identity));
  NPUKIT_ASSIGN_OR_RETURN(auto entries, suite->List(identity.precisions));
  Results results{.identity = identity, .optional_features = suite->optional_features()};
  for (const std::string& profile : identity.precisions) {
    for (size_t i = 0; i < identity.checkpoints.size(); ++i)
      entries.push_back({.name = CheckpointCaseName(profile, i)});
  }
  for (const SuiteEntry& entry : entries) {
    CaseResult& result = results.cases.emplace_back();
    const std::string path = JoinPath(CaseDirectory(folder, entry.name), kCaseResultFile);
    if (entry.test != nullptr && !identity.Claims(entry.test->feature)) {
      result.outcome = Outcome::kNotClaimed;
    } else if (IsFile(path)) {
      NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Load(path));
      result = CaseResult::FromJson(json);
    }
    result.name = entry.name;
  }
  return results;
}

std::optional<RunIdentity> RunToResume(const std::string& folder) {
  std::error_code error;
  const std::string real = RealPath(folder, error);
  if (error) return std::nullopt;
  for (const std::string& candidate : {StagingPath(real), real}) {
    if (const Json run = ReadRun(candidate); !run.is_null()) return RunIdentity::FromJson(run);
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<std::string>> ListResultFiles(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code dangling;
    const std::string name = entry->path().lexically_relative(folder).string();
    if (name == kInnerStaging) entry.disable_recursion_pending();
    // A link to a folder counts as a file, or a merge would copy what no digest covers.
    const bool is_folder = entry->is_directory(dangling) && !entry->is_symlink(dangling);
    if (!is_folder && name != kCertificateFile) files.push_back(name);
  }
  NPUKIT_RETURN_IF_ERROR(StatusOf(error, "list", folder));
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<std::unique_ptr<ResultFolder>> ResultFolder::Open(const std::string& path,
                                                                 const RunIdentity& identity,
                                                                 Earlier earlier) {
  std::error_code error;
  const std::string real = RealPath(path, error);
  const int lock = error ? -1 : LockDirectory(real, error);
  NPUKIT_RETURN_IF_ERROR(StatusOf(error, "write", path));
  std::unique_ptr<ResultFolder> folder(new ResultFolder(real, lock));
  NPUKIT_RETURN_IF_ERROR(CheckHoldsOnlyAResult(path));
  if (IsFile(JoinPath(real, kCertificateFile))) folder->draft_ = StagingPath(real);
  const std::string& draft = folder->draft_;

  const Json run = identity.ToJson();
  const bool resumes_draft = earlier == Earlier::kKeep && CheckSameRun(ReadRun(draft), run).ok();
  const bool resumes_result =
      earlier == Earlier::kKeep && !resumes_draft && !ReadRun(real).is_null();
  if (resumes_result) {
    NPUKIT_RETURN_IF_ERROR(
        WithContext(CheckSameRun(ReadRun(real), run), absl::StrCat("cannot resume ", path)));
  }
  NPUKIT_RETURN_IF_ERROR(MakeDirectory(draft));
  NPUKIT_RETURN_IF_ERROR(Remove(JoinPath(draft, kCertificateFile)));
  // While the old cases are being removed, run.json holds a placeholder. If the process is killed
  // now, the next run still knows the folder for a result, but resumes nothing from it.
  const std::string run_path = JoinPath(draft, kRunFile);
  if (!resumes_draft) NPUKIT_RETURN_IF_ERROR(WriteFile(run_path, R"({"plugin_sha256": ""})"));
  NPUKIT_ASSIGN_OR_RETURN(const auto names, ListDirectory(draft));
  for (const std::string& name : names) {
    if (name == kRunFile || (resumes_draft && name == kCasesFolder)) continue;
    NPUKIT_RETURN_IF_ERROR(Remove(JoinPath(draft, name)));
  }
  if (const std::string cases = JoinPath(real, kCasesFolder);
      resumes_result && IsDirectory(cases)) {
    NPUKIT_RETURN_IF_ERROR(Copy(cases, JoinPath(draft, kCasesFolder)));
  }
  NPUKIT_RETURN_IF_ERROR(WriteFile(run_path, run.Dump(2) + "\n"));
  return folder;
}

ResultFolder::~ResultFolder() { close(lock_); }

absl::StatusOr<std::string> ResultFolder::StartCase(std::string_view name) const {
  std::string directory = CaseDirectory(draft_, name);
  NPUKIT_RETURN_IF_ERROR(Remove(directory));
  NPUKIT_RETURN_IF_ERROR(MakeDirectory(directory));
  return directory;
}

absl::Status ResultFolder::FinishCase(const CaseResult& result) const {
  return WriteFile(JoinPath(CaseDirectory(draft_, result.name), kCaseResultFile),
                   result.ToJson().Dump() + "\n");
}

absl::Status ResultFolder::CopyCase(const std::string& source_folder, std::string_view name) const {
  NPUKIT_ASSIGN_OR_RETURN(const std::string target, StartCase(name));
  return Copy(CaseDirectory(source_folder, name), target);
}

absl::Status ResultFolder::Commit() const {
  if (draft_ == path_) return absl::OkStatus();
  NPUKIT_RETURN_IF_ERROR(CheckHoldsOnlyAResult(path_));
  return StatusOf(ReplaceDirectory(draft_, path_), "replace", path_);
}

}  // namespace npukit::conformance
