// SHA-256 and Ed25519. Digests, keys and signatures are lower-case hexadecimal.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_SIGNING_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_SIGNING_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace npukit::conformance {

std::string Sha256(std::string_view bytes);
absl::StatusOr<std::string> Sha256OfFile(const std::string& path);

class SigningKey {
 public:
  // Reads the PEM file that `openssl genpkey -algorithm ed25519` writes.
  static absl::StatusOr<SigningKey> Load(const std::string& path);

  std::string PublicKey() const;
  std::string Sign(std::string_view message) const;

 private:
  std::string public_key_;
  std::string secret_key_;
};

// Reads the PEM file that `openssl pkey -pubout` writes.
absl::StatusOr<std::string> LoadPublicKey(const std::string& path);

bool IsSignedBy(std::string_view public_key, std::string_view message, std::string_view signature);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_SIGNING_H_
