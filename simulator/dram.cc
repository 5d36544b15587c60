#include "simulator/dram.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_format.h"
#include "sdk/base/status.h"

namespace npukit::sim {
namespace {

std::string Size(int64_t bytes) {
  return absl::StrFormat("%d bytes (%.2f GiB)", bytes, bytes / static_cast<double>(1 << 30));
}

}  // namespace

absl::Status Dram::CheckFits(std::string_view what, int64_t needed) const {
  const Spec& spec = counters_.spec;
  if (needed <= spec.dram.bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("out of device memory: ", what, " needs ", Size(needed),
                   " of DRAM on a chip, and ", spec.name, " has ", Size(spec.dram.bytes),
                   "; use more chips, quantization or a shorter context"));
}

absl::Status Dram::AddBuffer(int64_t bytes) {
  return Admit(absl::StrCat("with a buffer of ", bytes, " bytes, the device"), bytes, 0);
}

absl::Status Dram::AddArena(std::string_view graph, int64_t bytes) {
  NPUKIT_RETURN_IF_ERROR(
      Admit(absl::StrCat("with the ", bytes, " bytes of graph ", graph, "'s arena, the device"), 0,
            bytes));
  arenas_.insert(bytes);
  return absl::OkStatus();
}

absl::Status Dram::Admit(std::string_view what, int64_t buffer_bytes, int64_t arena_bytes) {
  const int64_t needed = buffer_bytes_ + buffer_bytes + std::max(arena_bytes, LargestArena());
  NPUKIT_RETURN_IF_ERROR(CheckFits(what, needed));
  buffer_bytes_ += buffer_bytes;
  counters_.peak_memory_bytes = std::max(counters_.peak_memory_bytes, needed);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<BackendBuffer>> DramBuffer::Create(Dram& dram,
                                                                  const BufferOptions& options) {
  NPUKIT_RETURN_IF_ERROR(
      dram.AddBuffer(options.size / (options.sharded ? dram.counters().chips : 1)));
  return std::unique_ptr<BackendBuffer>(new DramBuffer(dram, options));
}

absl::Status DramBuffer::Write(int64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return absl::OkStatus();
  std::memcpy(Bind().data + offset, bytes.data(), bytes.size());
  dram_.counters().AddHostTransfer(PerChip(bytes.size()));
  return absl::OkStatus();
}

absl::Status DramBuffer::Read(int64_t offset, std::span<std::byte> bytes) {
  if (bytes.empty()) return absl::OkStatus();
  if (untouched()) {
    std::memset(bytes.data(), 0, bytes.size());
  } else {
    std::memcpy(bytes.data(), Bind().data + offset, bytes.size());
  }
  dram_.counters().AddHostTransfer(PerChip(bytes.size()));
  return absl::OkStatus();
}

absl::Status DramBuffer::CopyFrom(int64_t offset, BackendBuffer& source, int64_t source_offset,
                                  int64_t size) {
  auto& from = static_cast<DramBuffer&>(source);
  if (size == 0) return absl::OkStatus();
  if (!untouched() || !from.untouched()) {
    std::memmove(Bind().data + offset, from.Bind().data + source_offset, size);
  }
  dram_.counters().AddCopy(PerChip(size));
  return absl::OkStatus();
}

Binding DramBuffer::Bind() {
  // Programs never write a constant buffer.
  auto* constant = static_cast<std::byte*>(const_cast<void*>(options_.constant_data));
  return {constant != nullptr ? constant : memory_.Reserve(options_.size),
          options_.sharded ? PerChip(options_.size) : 0};
}

void DramBuffer::Clear(int64_t size) {
  if (!untouched()) std::memset(memory_.data(), 0, size);
}

int64_t DramBuffer::PerChip(int64_t bytes) const {
  return options_.sharded ? CeilDiv(bytes, dram_.counters().chips) : bytes;
}

}  // namespace npukit::sim
