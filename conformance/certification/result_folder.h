// The layout of a result folder:
//
//   certificate.json   the verdict, and a digest of every other file
//   report.html, results.json, junit.xml
//   run.json           the identity of the run, for resuming it
//   cases/NAME/        result.json, outputs.safetensors, and after a failure, reproducer/
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_RESULT_FOLDER_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_RESULT_FOLDER_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/certification/results.h"

namespace npukit::conformance {

inline constexpr std::string_view kCertificateFile = "certificate.json";
inline constexpr std::string_view kReportFile = "report.html";
inline constexpr std::string_view kResultsFile = "results.json";
inline constexpr std::string_view kJunitFile = "junit.xml";
inline constexpr std::string_view kCaseResultFile = "result.json";
inline constexpr std::string_view kCaseOutputsFile = "outputs.safetensors";

std::string CaseDirectory(const std::string& folder, std::string_view name);

// The whole suite of `identity`, with the recorded outcome of each case that has one.
absl::StatusOr<Results> LoadResults(const std::string& folder, const RunIdentity& identity);

// The last run that was started in `folder`, whether or not it finished.
std::optional<RunIdentity> RunToResume(const std::string& folder);

// Every file beneath `folder` but the certificate, as sorted relative paths.
absl::StatusOr<std::vector<std::string>> ListResultFiles(const std::string& folder);

// A result folder that is locked for writing. If it already has a certificate, the new result is
// drafted beside it and the old one stays whole until Commit. Otherwise it is written in place.
// Either way, a run that is cut short leaves its finished cases, which the next can resume from.
class ResultFolder {
 public:
  enum class Earlier : uint8_t { kDiscard, kKeep };

  // Refuses a folder that holds anything else, and to keep the cases of another identity.
  static absl::StatusOr<std::unique_ptr<ResultFolder>> Open(const std::string& path,
                                                            const RunIdentity& identity,
                                                            Earlier earlier);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  // Where the new result is, until Commit.
  const std::string& draft() const { return draft_; }

  // Gives a case's directory, empty.
  absl::StatusOr<std::string> StartCase(std::string_view name) const;

  // Only now does the case count as run.
  absl::Status FinishCase(const CaseResult& result) const;

  absl::Status CopyCase(const std::string& source_folder, std::string_view name) const;

  // Puts the draft in the place of the earlier result.
  absl::Status Commit() const;

 private:
  ResultFolder(std::string path, int lock) : path_(std::move(path)), draft_(path_), lock_(lock) {}

  std::string path_;
  std::string draft_;
  int lock_;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_RESULT_FOLDER_H_
