#include "conformance/certification/certificate.h"

#include <map>

#include "conformance/certification/reports.h"
#include "conformance/certification/result_folder.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

constexpr int64_t kMaxCertificateBytes = 32 << 20;

// The only bytes that a certificate may have, so that no edit can hide in its layout.
std::string CanonicalText(const Json& statement, const Json& signature) {
  return Json::Object({{"statement", statement},
                       {"sha256", Sha256(statement.Dump())},
                       {"signature", signature}})
             .Dump(2) +
         "\n";
}

template <typename... Parts>
absl::Status Changed(const Parts&... parts) {
  return absl::DataLossError(absl::StrCat(parts...));
}

absl::Status CheckFiles(const std::string& folder, const Json& digests) {
  std::map<std::string, std::string> expected;
  for (size_t i = 0; i < digests.keys().size(); ++i) {
    expected[digests.keys()[i]] = digests.at(i).as_string();
  }
  NPUKIT_ASSIGN_OR_RETURN(const auto files, ListResultFiles(folder));
  for (const std::string& name : files) {
    const std::string path = JoinPath(folder, name);
    const auto entry = expected.extract(name);
    if (entry.empty()) return Changed(path, " is not on the certificate");
    if (Sha256OfFile(path).value_or("") != entry.mapped()) return Changed(path, " was changed");
  }
  if (!expected.empty()) return Changed(JoinPath(folder, expected.begin()->first), " is missing");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Results> IssueCertificate(const std::string& folder, const RunIdentity& identity,
                                         const Issuer& issuer) {
  NPUKIT_ASSIGN_OR_RETURN(Results results, LoadResults(folder, identity));
  results.Waive(issuer.waivers, issuer.today);
  NPUKIT_RETURN_IF_ERROR(
      WriteFile(JoinPath(folder, kResultsFile), JsonReport(results).Dump() + "\n"));
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, kJunitFile), JunitReport(results)));
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, kReportFile), HtmlReport(results)));

  NPUKIT_ASSIGN_OR_RETURN(const auto files, ListResultFiles(folder));
  Json digests = Json::Object();
  for (const std::string& name : files) {
    NPUKIT_ASSIGN_OR_RETURN(const std::string digest, Sha256OfFile(JoinPath(folder, name)));
    digests.Set(name, digest);
  }
  const Json statement = Json::Object({{"format", kCertificateFormat},
                                       {"issued", absl::FormatCivilTime(issuer.today)},
                                       {"signer", issuer.key ? issuer.key->PublicKey() : Json()},
                                       {"run", identity.ToJson()},
                                       {"summary", results.Summary()},
                                       {"files", digests}});
  const Json signature = issuer.key ? issuer.key->Sign(Sha256(statement.Dump())) : Json();
  NPUKIT_RETURN_IF_ERROR(
      WriteFile(JoinPath(folder, kCertificateFile), CanonicalText(statement, signature)));
  return results;
}

absl::StatusOr<Json> ReadStatement(const std::string& folder) {
  const std::string path = JoinPath(folder, kCertificateFile);
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxCertificateBytes));
  const Json certificate = Json::Parse(text).value_or(Json());
  const Json& statement = certificate["statement"];
  const Json& signature = certificate["signature"];
  const Json& format = statement["format"];
  absl::Status unreadable = Unsupported(path, " has format ", format.Dump(),
                                        "; this npukit reads format ", kCertificateFormat);
  // A newer format may be laid out or signed in another way.
  if (format.as_int() > kCertificateFormat) return unreadable;
  if (text != CanonicalText(statement, signature)) return Changed(path, " was changed");
  if (!(statement["signer"].is_null() && signature.is_null()) &&
      !IsSignedBy(statement["signer"].as_string(), certificate["sha256"].as_string(),
                  signature.as_string())) {
    return Changed(path, " does not bear its signer's signature");
  }
  if (format.as_int() != kCertificateFormat) return unreadable;
  NPUKIT_RETURN_IF_ERROR(
      WithContext(SuiteOf(RunIdentity::FromJson(statement["run"])).status(), path));
  NPUKIT_RETURN_IF_ERROR(CheckFiles(folder, statement["files"]));
  return statement;
}

}  // namespace npukit::conformance
