#include "conformance/certification/signing.h"

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sodium.h"

namespace npukit::conformance {
namespace {

constexpr int64_t kMaxKeyFileBytes = 1 << 16;

// RFC 8410 leaves an Ed25519 key's DER no freedom: a fixed prefix, then 32 bytes.
struct KeyFormat {
  std::string_view label;
  std::string_view prefix;
  std::string_view command;
};
constexpr KeyFormat kPrivate{"PRIVATE KEY", "302e020100300506032b657004220420",
                             "openssl genpkey -algorithm ed25519"};
constexpr KeyFormat kPublic{"PUBLIC KEY", "302a300506032b6570032100",
                            "openssl pkey -in PRIVATE.pem -pubout"};

unsigned char* Raw(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
const unsigned char* Raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

absl::StatusOr<std::string> ReadKey(const std::string& path, const KeyFormat& format) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxKeyFileBytes));
  const std::string opening = absl::StrCat("-----BEGIN ", format.label, "-----");
  const size_t start = text.find(opening);
  const size_t prefix_size = format.prefix.size() / 2;
  std::string der;
  if (start != std::string::npos) {
    const std::string body = text.substr(start + opening.size());
    if (absl::Base64Unescape(body.substr(0, body.find('-')), &der) &&
        der.size() == prefix_size + 32 && absl::BytesToHexString(der).starts_with(format.prefix)) {
      return der.substr(prefix_size);
    }
  }
  return InvalidArgument(path, " holds no unencrypted Ed25519 ", format.label, "; `",
                         format.command, "` writes one");
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  std::string digest(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(Raw(digest), Raw(bytes), bytes.size());
  return absl::BytesToHexString(digest);
}

absl::StatusOr<std::string> Sha256OfFile(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  return Sha256({reinterpret_cast<const char*>(file->bytes().data()), file->bytes().size()});
}

absl::StatusOr<SigningKey> SigningKey::Load(const std::string& path) {
  CHECK_GE(sodium_init(), 0);
  NPUKIT_ASSIGN_OR_RETURN(const std::string seed, ReadKey(path, kPrivate));
  SigningKey key;
  key.public_key_.resize(crypto_sign_PUBLICKEYBYTES);
  key.secret_key_.resize(crypto_sign_SECRETKEYBYTES);
  crypto_sign_seed_keypair(Raw(key.public_key_), Raw(key.secret_key_), Raw(seed));
  return key;
}

std::string SigningKey::PublicKey() const { return absl::BytesToHexString(public_key_); }

std::string SigningKey::Sign(std::string_view message) const {
  std::string signature(crypto_sign_BYTES, '\0');
  crypto_sign_detached(Raw(signature), nullptr, Raw(message), message.size(), Raw(secret_key_));
  return absl::BytesToHexString(signature);
}

absl::StatusOr<std::string> LoadPublicKey(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string key, ReadKey(path, kPublic));
  return absl::BytesToHexString(key);
}

bool IsSignedBy(std::string_view public_key, std::string_view message, std::string_view signature) {
  CHECK_GE(sodium_init(), 0);
  std::string key;
  std::string raw;
  return absl::HexStringToBytes(public_key, &key) && key.size() == crypto_sign_PUBLICKEYBYTES &&
         absl::HexStringToBytes(signature, &raw) && raw.size() == crypto_sign_BYTES &&
         absl::BytesToHexString(raw) == signature &&
         crypto_sign_verify_detached(Raw(raw), Raw(message), message.size(), Raw(key)) == 0;
}

}  // namespace npukit::conformance
