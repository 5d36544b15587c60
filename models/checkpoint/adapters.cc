#include "models/checkpoint/adapters.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

using Floats = std::vector<float>;

// Joins vectors or matrices along a new first axis, each padded with zeros to `shape`.
Weight StackPadded(const std::vector<Weight>& parts, const Shape& shape) {
  Shape stacked = shape;
  stacked.insert(stacked.begin(), std::ssize(parts));
  Shape widths;
  for (const Weight& part : parts) widths.push_back(part.type.shape.back());
  return CombineWeights(stacked, parts, [shape, widths](std::vector<Floats>& values) {
    Floats all(values.size() * NumElements(shape));
    for (size_t i = 0; i < values.size(); ++i) {
      for (int64_t row = 0; row * widths[i] < std::ssize(values[i]); ++row)
        std::copy_n(&values[i][row * widths[i]], widths[i],
                    &all[i * NumElements(shape) + row * shape.back()]);
    }
    return all;
  });
}

// The parts of StackedChanges for one id.
struct Entry {
  Weight down = FilledWeight({1, 1}, 0);
  Weight up = FilledWeight({1, 1}, 0);
  Weight gains;
  Weight offsets;
  std::optional<Weight> replacement;
};

absl::StatusOr<Entry> EntryOf(const ModuleChange& change, const BaseModule& base) {
  NPUKIT_RETURN_IF_ERROR(change.Check(base));
  Entry entry{.gains = FilledWeight({base.outputs}, 0)};
  if (change.saved.contains("weight")) {
    NPUKIT_ASSIGN_OR_RETURN(entry.replacement, change.Matrix(base));
  } else {
    NPUKIT_ASSIGN_OR_RETURN(entry.gains, change.Gains(base));
  }
  if (change.down && !entry.replacement) {
    entry.down = *change.down;
    entry.up = CombineWeights(
        change.up->type.shape, {*change.up, entry.gains},
        [scale = change.scale, rank = change.up->type.dim(1)](std::vector<Floats>& parts) {
          for (int64_t i = 0; i < std::ssize(parts[0]); ++i)
            parts[0][i] = static_cast<float>(parts[0][i] * scale * parts[1][i / rank]);
          return std::move(parts[0]);
        });
  }
  // The gains also multiply the bias that the base module has added.
  entry.offsets =
      CombineWeights({base.outputs}, {change.Bias(base), ModuleChange().Bias(base), entry.gains},
                     [](std::vector<Floats>& parts) {
                       for (size_t i = 0; i < parts[0].size(); ++i)
                         parts[0][i] -= parts[1][i] * parts[2][i];
                       return std::move(parts[0]);
                     });
  return entry;
}

// The module and the last part of a tensor's name.
std::pair<std::string, std::string> SplitName(const std::string& name) {
  const size_t dot = name.rfind('.');
  return {name.substr(0, dot), name.substr(dot + 1)};
}

// A checkpoint without weights is taken to agree.
bool BaseHas(const Checkpoint& base, const std::string& name, const Weight& saved) {
  if (!base.is_stored()) return true;
  const absl::StatusOr<Weight> own = base.Get(base.FindPrefix({name}, "") + name, saved.type, {});
  if (!own.ok()) return false;
  const absl::StatusOr<Tensor> a = own->Materialize();
  const absl::StatusOr<Tensor> b = saved.Materialize();
  return a.ok() && b.ok() && std::ranges::equal(a->values<float>(), b->values<float>());
}

// PEFT saves an adapted head's or table's own matrix too, and loads it into the base model.
absl::Status ReconcileWithBase(const Checkpoint& base, const TiedHead& tied,
                               ModuleChanges& changes) {
  const std::string head = CanonicalModule(tied.head);
  const std::string table = CanonicalModule(tied.table);
  for (auto& [module, change] : changes) {
    std::erase_if(change.saved, [&](const auto& saved) {
      return !change.is_copy &&
             BaseHas(base, absl::StrCat(module == head ? table : module, ".", saved.first),
                     saved.second);
    });
    // In transformers these are several modules with one matrix, and here they are one table.
    if (change.changes_matrix() && (module == "shared" || module == "encoder.embed_tokens"))
      return Unsupported("it changes ", module,
                         "; the shared token table of an encoder-decoder model cannot be adapted");
  }
  if (tied.head.empty()) return absl::OkStatus();
  for (const auto& [from, to] : {std::pair(head, table), std::pair(table, head)}) {
    const ModuleChange& source = changes[from];
    if (!source.is_copy && source.saved.contains("weight"))
      changes[to].saved.try_emplace("weight", source.saved.at("weight"));
  }
  return absl::OkStatus();
}

absl::Status CheckSaved(const std::string& name, const Weight& saved, const TensorType& type) {
  if (saved.type.shape == type.shape) return absl::OkStatus();
  return InvalidArgument(name, " is ", ToString(saved.type.shape), "; this model needs ",
                         ToString(type.shape));
}

}  // namespace

ModuleChange Adapters::Adapter::Find(const std::string& module) const {
  const auto found = modules.find(CanonicalModule(module));
  return found == modules.end() ? ModuleChange() : found->second;
}

absl::StatusOr<Adapters> Adapters::Open(std::span<const LoraAdapter> adapters,
                                        const Checkpoint& base, const TiedHead& tied) {
  Adapters result;
  result.base_ = base;
  for (const LoraAdapter& adapter : adapters) {
    if (adapter.name.empty() ||
        std::ranges::count(adapters, adapter.name, &LoraAdapter::name) > 1) {
      return InvalidArgument("LoRA adapter name \"", adapter.name, "\" is empty or used twice");
    }
    ModuleChanges& changes = result.adapters_.emplace_back(Adapter{adapter.path}).modules;
    if (adapter.path.empty() && !base.is_stored()) continue;
    NPUKIT_ASSIGN_OR_RETURN(changes, ReadAdapter(adapter.path));
    NPUKIT_RETURN_IF_ERROR(WithContext(ReconcileWithBase(base, tied, changes), adapter.path));
  }
  return result;
}

absl::Status Adapters::Seed(const std::string& module, const BaseModule& base) {
  constexpr int64_t kRank = 4;
  const std::string key = CanonicalModule(module);
  for (size_t i = 0; i < adapters_.size(); ++i) {
    if (!adapters_[i].path.empty()) continue;
    ModuleChange& change = adapters_[i].modules[key];
    const std::string name = absl::StrCat(key, ".lora", i);
    NPUKIT_ASSIGN_OR_RETURN(change.down, base_.Get(name + ".A", {DType::kF32, {kRank, base.inputs}},
                                                   {0, 1 / std::sqrt(base.inputs)}));
    NPUKIT_ASSIGN_OR_RETURN(change.up, base_.Get(name + ".B", {DType::kF32, {base.outputs, kRank}},
                                                 {0, 0.5 / std::sqrt(kRank)}));
  }
  return absl::OkStatus();
}

absl::StatusOr<StackedChanges> Adapters::Stack(const std::string& module, const BaseModule& base) {
  used_.insert({CanonicalModule(module) + ".weight", CanonicalModule(module) + ".bias"});
  std::vector<Entry> entries = {*EntryOf({}, base)};
  StackedChanges stacked;
  int64_t rank = 0;
  bool has_gains = false;
  bool has_offsets = false;
  for (const Adapter& adapter : adapters_) {
    const ModuleChange change = adapter.Find(module);
    NPUKIT_ASSIGN_OR_RETURN(
        Entry entry, WithContext(EntryOf(change, base), absl::StrCat(adapter.path, ": ", module)));
    if (entry.replacement) {
      stacked.replacements[std::ssize(entries)] = *entry.replacement;
    } else if (change.down) {
      rank = std::max(rank, change.down->type.dim(0));
    }
    has_gains = has_gains || entry.replacement || change.magnitude;
    has_offsets = has_offsets || change.changes_bias() || (has_gains && base.bias);
    entries.push_back(std::move(entry));
  }
  const auto stack = [&](Weight Entry::* part, const Shape& shape) {
    std::vector<Weight> parts;
    parts.reserve(entries.size());
    for (const Entry& entry : entries) parts.push_back(entry.*part);
    return StackPadded(parts, shape);
  };
  if (rank > 0) {
    stacked.down = stack(&Entry::down, {rank, base.inputs});
    stacked.up = stack(&Entry::up, {base.outputs, rank});
  }
  if (has_gains) stacked.gains = stack(&Entry::gains, {base.outputs});
  if (has_offsets) stacked.offsets = stack(&Entry::offsets, {base.outputs});
  return stacked;
}

absl::StatusOr<std::optional<Weight>> Adapters::StackSaved(const std::string& name,
                                                           const Weight& base) {
  const auto [module, leaf] = SplitName(name);
  std::vector<Weight> parts = {base};
  bool is_saved = false;
  for (const Adapter& adapter : adapters_) {
    const ModuleChange change = adapter.Find(module);
    if (change.down || change.up) return std::nullopt;
    is_saved = is_saved || change.saved.contains(leaf);
    parts.push_back(change.saved.contains(leaf) ? change.saved.at(leaf) : base);
    NPUKIT_RETURN_IF_ERROR(WithContext(CheckSaved(name, parts.back(), base.type), adapter.path));
  }
  if (!is_saved) return std::nullopt;
  used_.insert(CanonicalModule(name));
  return StackPadded(parts, base.type.shape);
}

absl::StatusOr<std::optional<Weight>> Adapters::MergeMatrix(const std::string& module,
                                                            const BaseModule& base) {
  const ModuleChange change = adapters_[0].Find(module);
  if (!change.changes_matrix()) return std::nullopt;
  used_.insert(CanonicalModule(module) + ".weight");
  const std::string context = absl::StrCat(adapters_[0].path, ": ", module);
  NPUKIT_RETURN_IF_ERROR(WithContext(change.Check(base), context));
  NPUKIT_ASSIGN_OR_RETURN(Weight matrix, WithContext(change.Matrix(base), context));
  return matrix;
}

absl::StatusOr<std::optional<Weight>> Adapters::MergeTensor(const std::string& name,
                                                            const TensorType& type,
                                                            const absl::StatusOr<Weight>& base) {
  const auto [module, leaf] = SplitName(name);
  const ModuleChange change = adapters_[0].Find(module);
  const bool adds_bias = leaf == "bias" && change.up_bias && base.ok();
  if ((leaf == "weight" && (change.down || change.up)) ||
      (!change.saved.contains(leaf) && !adds_bias))
    return std::nullopt;
  used_.insert(CanonicalModule(name));
  const Weight& own = change.saved.contains(leaf) ? change.saved.at(leaf) : *base;
  NPUKIT_RETURN_IF_ERROR(WithContext(CheckSaved(name, own, type), adapters_[0].path));
  if (!adds_bias) return own;
  NPUKIT_RETURN_IF_ERROR(WithContext(CheckSaved(name, *change.up_bias, type), adapters_[0].path));
  return change.Bias({.outputs = type.elements(), .bias = own});
}

absl::Status Adapters::CheckAllUsed() const {
  for (const Adapter& adapter : adapters_) {
    for (const auto& [module, change] : adapter.modules) {
      std::vector<std::string> leaves;
      if (change.down || change.up || change.magnitude) leaves.emplace_back("weight");
      if (change.up_bias) leaves.emplace_back("bias");
      for (const auto& [leaf, weight] : change.saved) leaves.push_back(leaf);
      for (const std::string& leaf : leaves) {
        if (used_.contains(absl::StrCat(module, ".", leaf))) continue;
        return Unsupported("the adapter ", adapter.path, " changes ", module, ".", leaf,
                           ", which this model does not run or cannot adapt in this way; merge it "
                           "into the model with PEFT's merge_and_unload");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace npukit
