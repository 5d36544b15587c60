#include "conformance/stacks/onnxruntime/serialization.h"

#include <cstring>
#include <nlohmann/json.hpp>
#include <string_view>

namespace npukit::ort {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, dtype, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Node, op, type, operands, ints, floats, strings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Graph, nodes, outputs)

namespace {

// FNV-1a of the fingerprint and the bytes, so that another format counts as damage.
uint64_t Checksum(std::span<const uint8_t> bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&](uint8_t byte) { hash = (hash ^ byte) * 0x100000001b3; };
  for (const char letter : std::string_view(kFingerprint)) add(letter);
  for (const uint8_t byte : bytes) add(byte);
  return hash;
}

}  // namespace

std::vector<uint8_t> Serialize(const Graph& graph) {
  std::vector<uint8_t> bytes(sizeof(uint64_t));
  nlohmann::json::to_cbor(graph, bytes);
  const uint64_t checksum = Checksum(std::span(bytes).subspan(sizeof(checksum)));
  std::memcpy(bytes.data(), &checksum, sizeof(checksum));
  return bytes;
}

Graph Deserialize(std::span<const uint8_t> bytes) {
  uint64_t checksum = 0;
  if (bytes.size() > sizeof(checksum)) {
    std::memcpy(&checksum, bytes.data(), sizeof(checksum));
    bytes = bytes.subspan(sizeof(checksum));
    if (checksum == Checksum(bytes)) return nlohmann::json::from_cbor(bytes).get<Graph>();
  }
  throw Error(NPUKIT_INVALID_ARGUMENT, "the executable is damaged, or is another device's");
}

}  // namespace npukit::ort
