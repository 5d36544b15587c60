#include "conformance/certification/result_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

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
  if (!error) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("cannot ", verb, " ", path, ": ", error.message()));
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

}  // namespace

std::string CaseDirectory(const std::string& folder, std::string_view name) {
  return JoinPath(JoinPath(folder, kCasesFolder), name);
}

absl::StatusOr<Results> LoadResults(const std::string& folder, const RunIdentity& identity) {
  NPUKIT_ASSIGN_OR_RETURN(const auto suite, ListSuite(identity.precisions));
  Results results{identity};
  for (const SuiteEntry& entry : suite) {
    CaseResult& result = results.cases.emplace_back();
    const std::string path = JoinPath(CaseDirectory(folder, entry.name), kCaseResultFile);
    if (!identity.Claims(entry.test->feature)) {
      result.outcome = Outcome::kNotClaimed;
    } else if (IsFile(path)) {
      NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Load(path));
      result = CaseResult::FromJson(json);
    }
    result.name = entry.name;
  }
  return results;
}

absl::StatusOr<std::vector<std::string>> ListResultFiles(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code dangling;
    const std::string name = entry->path().lexically_relative(folder).string();
    if (!entry->is_directory(dangling) && name != kCertificateFile) files.push_back(name);
  }
  NPUKIT_RETURN_IF_ERROR(StatusOf(error, "list", folder));
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<std::unique_ptr<ResultFolder>> ResultFolder::Open(const std::string& path,
                                                                 const RunIdentity& identity,
                                                                 Earlier earlier) {
  NPUKIT_RETURN_IF_ERROR(MakeDirectory(path));
  const int lock = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0) return StatusOf({errno, std::system_category()}, "open", path);
  std::unique_ptr<ResultFolder> folder(new ResultFolder(path, lock));
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(absl::StrCat("another process is writing ", path));
  }

  const std::string run_path = JoinPath(path, kRunFile);
  const Json run = Json::Load(run_path).value_or(Json());
  NPUKIT_ASSIGN_OR_RETURN(const auto names, ListDirectory(path));
  for (const std::string& name : names) {
    const std::string whole = name.substr(0, name.find(".partial-"));
    if (std::ranges::count(kOwnEntries, whole) > 0 &&
        (run.contains("plugin_sha256") || whole != name)) {
      continue;
    }
    return InvalidArgument(path, " holds ", name,
                           ", which is no part of a result; name a new or empty folder");
  }
  const bool keep = earlier == Earlier::kKeep && !run.is_null();
  if (keep) {
    NPUKIT_RETURN_IF_ERROR(
        WithContext(CheckSameRun(run, identity.ToJson()), absl::StrCat("cannot resume ", path)));
  }
  NPUKIT_RETURN_IF_ERROR(Remove(JoinPath(path, kCertificateFile)));
  for (const std::string& name : names) {
    if (name == kRunFile || (keep && name == kCasesFolder)) continue;
    NPUKIT_RETURN_IF_ERROR(Remove(JoinPath(path, name)));
  }
  NPUKIT_RETURN_IF_ERROR(WriteFile(run_path, identity.ToJson().Dump(2) + "\n"));
  return folder;
}

ResultFolder::~ResultFolder() { close(lock_); }

absl::StatusOr<std::string> ResultFolder::StartCase(std::string_view name) const {
  std::string directory = CaseDirectory(path_, name);
  NPUKIT_RETURN_IF_ERROR(Remove(directory));
  NPUKIT_RETURN_IF_ERROR(MakeDirectory(directory));
  return directory;
}

absl::Status ResultFolder::FinishCase(const CaseResult& result) const {
  return WriteFile(JoinPath(CaseDirectory(path_, result.name), kCaseResultFile),
                   result.ToJson().Dump() + "\n");
}

absl::Status ResultFolder::CopyCase(const std::string& source_folder, std::string_view name) const {
  NPUKIT_ASSIGN_OR_RETURN(const std::string target, StartCase(name));
  const std::string source = CaseDirectory(source_folder, name);
  std::error_code error;
  fs::copy(source, target, fs::copy_options::recursive, error);
  return StatusOf(error, "copy", source);
}

}  // namespace npukit::conformance
