// certificate.json: a statement, its SHA-256, and perhaps a signature over that digest. The
// statement holds the digest of every other file of the result folder.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_CERTIFICATE_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_CERTIFICATE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "conformance/certification/results.h"
#include "conformance/certification/signing.h"

namespace npukit::conformance {

inline constexpr int kCertificateFormat = 1;

struct Issuer {
  std::vector<Waiver> waivers;
  std::optional<SigningKey> key;
  absl::CivilDay today = Today();
};

// Writes the reports of the cases in `folder`, and then the certificate.
absl::StatusOr<Results> IssueCertificate(const std::string& folder, const RunIdentity& identity,
                                         const Issuer& issuer);

// The statement of a certificate that is intact, as are all the files of its folder. Any change is
// a DataLoss error; a certificate of a format or a suite that this npukit lacks is Unimplemented.
absl::StatusOr<Json> ReadStatement(const std::string& folder);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_CERTIFICATE_H_
