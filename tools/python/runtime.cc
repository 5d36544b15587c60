#include "tools/python/runtime.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "models/inputs/inputs.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit::python {

namespace {

absl::StatusOr<Tensor> LogitsOf(absl::StatusOr<TensorMap> outputs) {
  NPUKIT_RETURN_IF_ERROR(outputs.status());
  const auto found = outputs->find(signature::kLogits);
  if (found == outputs->end())
    return InvalidArgument("this model was compiled without its head, and gives no logits");
  return found->second;
}

// [positions,vocab], whether or not it had that first axis.
Tensor AsRows(const Tensor& logits) {
  return logits.Reshaped({logits.elements() / logits.dim(-1), logits.dim(-1)});
}

// The caller's memory may change after the call.
Tensor Owned(const Tensor& tensor) {
  Tensor copy = Tensor::Uninitialized(tensor.type());
  std::ranges::copy(tensor.bytes(), copy.mutable_bytes().begin());
  return copy;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Runtime>> Runtime::Open(const std::string& name, const Json& options,
                                                       Plugin device) {
  PipelineOptions pipeline{.device = std::move(device)};
  NPUKIT_ASSIGN_OR_RETURN(pipeline.compile, CompileOptions::FromJson(options, "npu_config"));
  NPUKIT_ASSIGN_OR_RETURN(const ModelSource source, ModelSource::Open(name));
  NPUKIT_RETURN_IF_ERROR(source.CheckCompiledWith(options));
  auto runtime = std::make_unique<Runtime>(source, pipeline);
  NPUKIT_RETURN_IF_ERROR(runtime->Reserve({}).status());
  return runtime;
}

absl::Status Runtime::Save(const std::string& path, const std::string& asset_folder) const {
  CompileOptions options = model_.options().compile;
  if (adds_all_logits_) options.all_logits = false;
  // Room for the largest batch so far, and for the beams that the checkpoint asks for.
  const int64_t beams =
      model_.source().GenerationDefaults().value_or(GenerationOptions()).num_beams;
  const Plugin& device = model_.options().device;
  const int64_t rows = model_.source().generates() ? std::max(beams, compiled().batch_size) : 0;
  NPUKIT_ASSIGN_OR_RETURN(Package package,
                          model_.source().Compile(options, {.batch_size = rows}, device));
  if (!asset_folder.empty()) {
    package.asset_directory = asset_folder;
    NPUKIT_ASSIGN_OR_RETURN(package.assets, ListDirectory(asset_folder));
  }
  NPUKIT_RETURN_IF_ERROR(Precompile(package, device, device));
  return package.Save(path);
}

absl::StatusOr<Model*> Runtime::Reserve(const Sizing& sizing) {
  const CompileOptions before = compiled();
  absl::StatusOr<Model*> model = model_.Get(sizing);
  if (model_.loaded() == nullptr || compiled() != before) {
    sequences_.reset();
    ++residence_;
  }
  return model;
}

absl::StatusOr<Model*> Runtime::ReserveDecoder(const Sizing& sizing) {
  if (!model_.source().generates()) return InvalidArgument("this model generates no tokens");
  return Reserve(sizing);
}

// A prefill that gives every position's logits takes more cycles, so it is there only while needed.
absl::Status Runtime::WantAllLogits(bool all_logits) {
  const bool is_fixed = model_.source().is_package() || compiled().enc_max_seq_len > 0 ||
                        (model_.options().compile.all_logits && !adds_all_logits_);
  if (is_fixed || all_logits == adds_all_logits_) return absl::OkStatus();
  PipelineOptions options = model_.options();
  options.compile.all_logits = adds_all_logits_ = all_logits;
  sequences_.reset();
  ++residence_;
  model_ = LazyModel(model_.source(), std::move(options));
  return absl::OkStatus();
}

absl::StatusOr<TensorMap> Runtime::Forward(const TensorMap& inputs) {
  if (model_.source().generates())
    return InvalidArgument("this model generates; open it with a class that does");
  NPUKIT_ASSIGN_OR_RETURN(
      Model* const model,
      Reserve(model_.source().config().is_object() ? SizingFor(inputs) : Sizing()));
  const UsageMeter meter(model->device(), usage_);
  return model->Forward(inputs);
}

absl::StatusOr<Tensor> Runtime::Encode(const TensorMap& inputs) {
  NPUKIT_ASSIGN_OR_RETURN(Model* const model,
                          ReserveDecoder({.enc_seq_len = SizingFor(inputs).enc_seq_len}));
  if (compiled().enc_max_seq_len == 0) return InvalidArgument("this model has no encoder");
  const Encoder& encoder = *model->encoder();
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(
      inputs,
      std::to_array<std::string_view>({encoder.input_name(), "attention_mask", "adapter_ids"})));
  const UsageMeter meter(encoder.device(), usage_);
  return encoder.Run(inputs);
}

absl::StatusOr<std::vector<Request>> Runtime::ReadSeq2Seq(const TensorMap& inputs) {
  NPUKIT_ASSIGN_OR_RETURN(TokenBatch batch, ReadTokenBatch(inputs, "decoder_"));
  const Tensor states = inputs.at("encoder_states").As(DType::kF32);
  if (states.rank() != 3 || states.dim(0) != std::ssize(batch) || states.elements() == 0)
    return InvalidArgument("`encoder_outputs` is ", ToString(states.shape()), "; it must be [",
                           batch.size(), ",length,hidden]");
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> mask,
                          ReadIntegers(inputs, "attention_mask", {states.dim(0), states.dim(1)}));
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> adapters,
                          ReadAdapterIds(inputs, states.dim(0)));
  std::vector<Request> requests;
  for (int64_t row = 0; row < states.dim(0); ++row) {
    TokenRange range{0, states.dim(1)};
    if (!mask.empty()) {
      const auto own = std::span(mask).subspan(row * states.dim(1), states.dim(1));
      range.begin = std::ranges::find(own, 1) - own.begin();
      range.end = range.begin + std::ranges::count(own, 1);
      if (std::ranges::count(own.subspan(range.begin, range.end - range.begin), 0) > 0)
        return InvalidArgument("each row of an encoder's `attention_mask` must be one run of ones");
    }
    if (batch[row].LeftPadding() > 0)
      return Unsupported("`decoder_attention_mask` may mask only the end of a row");
    requests.push_back({std::move(batch[row]), {adapters[row], Owned(states.Row(row)), range}});
  }
  return requests;
}

absl::Status Runtime::OpenRows(Batch& batch) {
  Decoder& decoder = model_.loaded()->decoder();
  if (batch.rows() > decoder.geometry().slots) {
    return InvalidArgument("there are ", batch.rows(),
                           " rows, beams included, and `batch_size` is ", decoder.geometry().slots,
                           "; compile the model with a larger one");
  }
  sequences_.emplace(decoder);
  ++residence_;
  for (Batch::Row& row : batch.rows_) {
    SequenceOptions options = row.start->sequence;
    if (options.encoder_states.elements() > 0) {
      const int64_t missing = decoder.geometry().encoder_length - options.encoder_states.dim(0);
      options.encoder_states = Pad(options.encoder_states, 0, 0, std::max<int64_t>(missing, 0));
    }
    NPUKIT_ASSIGN_OR_RETURN(row.sequence, sequences_->Open(options));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Runtime::FeedRow(SequenceId sequence, const Tokens& tokens,
                                        bool all_logits) {
  // Without a graph that gives them all, each position takes a run.
  const int64_t step = all_logits && !compiled().all_logits ? 1 : tokens.size();
  if (step < tokens.size() && !tokens.bidirectional.empty())
    return Unsupported(
        "every position's logits need a package that was compiled with `all_logits`");
  std::vector<Tensor> parts;
  for (int64_t at = 0; at < tokens.size(); at += step) {
    const Tokens part = tokens.Sub(at, at + step);
    NPUKIT_ASSIGN_OR_RETURN(const Tensor logits,
                            LogitsOf(step == 1 ? sequences_->Decode({&sequence, 1}, {&part, 1})
                                               : sequences_->Prefill(sequence, part)));
    parts.push_back(AsRows(logits));
  }
  if (parts.empty()) return InvalidArgument("a row of `input_ids` is empty, or all masked");
  return all_logits ? Concat(parts, 0) : parts.back().Rows(parts.back().dim(0) - 1, 1);
}

absl::StatusOr<Tensor> Runtime::Feed(const Batch& batch, const std::vector<Tokens>& tokens,
                                     bool all_logits) {
  if (std::ranges::all_of(tokens, [](const Tokens& row) { return row.size() == 1; })) {
    std::vector<SequenceId> sequences;
    sequences.reserve(tokens.size());
    for (const Batch::Row& row : batch.rows_) sequences.push_back(row.sequence);
    NPUKIT_ASSIGN_OR_RETURN(const Tensor logits, LogitsOf(sequences_->Decode(sequences, tokens)));
    return logits.Reshaped({batch.rows(), 1, logits.dim(-1)});
  }
  const int64_t longest = std::ranges::max(tokens, {}, &Tokens::size).size();
  std::vector<Tensor> rows;
  for (int64_t i = 0; i < batch.rows(); ++i) {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor logits,
                            FeedRow(batch.rows_[i].sequence, tokens[i], all_logits));
    // Left padding has not run.
    rows.push_back(all_logits && logits.dim(0) < longest
                       ? Pad(logits, 0, longest - logits.dim(0), 0)
                       : logits);
  }
  return rows.size() == 1 ? rows[0].Reshaped({1, rows[0].dim(0), rows[0].dim(1)}) : Stack(rows);
}

absl::StatusOr<Tensor> Runtime::Begin(Batch& batch, const TensorMap& inputs, bool all_logits) {
  NPUKIT_RETURN_IF_ERROR(WantAllLogits(all_logits));
  Sizing sizing = SizingFor(inputs);
  const auto states = inputs.find("encoder_states");
  if (states != inputs.end() && states->second.rank() == 3)
    sizing.enc_seq_len = states->second.dim(1);
  NPUKIT_ASSIGN_OR_RETURN(Model* const model, ReserveDecoder(sizing));
  const UsageMeter meter(model->device(), usage_);
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Request> requests, states != inputs.end()
                                                             ? ReadSeq2Seq(inputs)
                                                             : model->MakeRequests(inputs, {}));
  batch = {};
  std::vector<Tokens> prompts;
  for (Request& request : requests) {
    request.prompt.embeddings = Owned(request.prompt.embeddings);
    prompts.push_back(request.prompt);
    batch.rows_.push_back({std::make_shared<Request>(std::move(request))});
  }
  NPUKIT_RETURN_IF_ERROR(OpenRows(batch));
  NPUKIT_ASSIGN_OR_RETURN(const Tensor logits, Feed(batch, prompts, all_logits));
  batch.residence_ = residence_;
  const int64_t padding = all_logits ? SizingFor(inputs).enc_seq_len - logits.dim(1) : 0;
  return padding > 0 ? Pad(logits, 1, padding, 0) : logits;
}

absl::StatusOr<Tensor> Runtime::Extend(Batch& batch, const Tensor& ids, bool all_logits) {
  NPUKIT_ASSIGN_OR_RETURN(const TokenBatch tokens, ReadTokenBatch({{"input_ids", ids}}, ""));
  if (std::ssize(tokens) != batch.rows())
    return InvalidArgument("`input_ids` has ", tokens.size(), " rows, and `past_key_values` has ",
                           batch.rows());
  Sizing sizing{.batch_size = batch.rows()};
  for (const Batch::Row& row : batch.rows_) {
    sizing = Larger(sizing,
                    {.seq_len = row.start->prompt.size() + std::ssize(row.later) + tokens[0].size(),
                     .enc_seq_len = row.start->sequence.encoder_states.dim(0)});
  }
  // Growing by a token at a time would compile the model at every step.
  if (sizing.seq_len > compiled().max_seq_len) sizing.seq_len *= 2;
  NPUKIT_ASSIGN_OR_RETURN(Model* const model, ReserveDecoder(sizing));
  const UsageMeter meter(model->device(), usage_);
  // Until this call has succeeded, the device's keys may not be those of the batch.
  if (std::exchange(batch.residence_, -1) != residence_) {
    NPUKIT_RETURN_IF_ERROR(OpenRows(batch));
    for (const Batch::Row& row : batch.rows_) {
      NPUKIT_RETURN_IF_ERROR(FeedRow(row.sequence, row.start->prompt, false).status());
      if (!row.later.empty())
        NPUKIT_RETURN_IF_ERROR(FeedRow(row.sequence, {.ids = row.later}, false).status());
    }
  }
  NPUKIT_ASSIGN_OR_RETURN(Tensor logits, Feed(batch, tokens, all_logits));
  for (int64_t i = 0; i < batch.rows(); ++i)
    batch.rows_[i].later.insert(batch.rows_[i].later.end(), tokens[i].ids.begin(),
                                tokens[i].ids.end());
  batch.residence_ = residence_;
  return logits;
}

absl::Status Runtime::Reorder(Batch& batch, std::span<const int64_t> sources) {
  std::vector<Batch::Row> rows;
  for (const int64_t source : sources) {
    if (source < 0 || source >= batch.rows())
      return InvalidArgument("`past_key_values` has no row ", source);
    rows.push_back(batch.rows_[source]);
  }
  std::swap(rows, batch.rows_);
  if (std::exchange(batch.residence_, -1) != residence_ || batch.rows() > compiled().batch_size)
    return absl::OkStatus();
  const UsageMeter meter(model_.loaded()->device(), usage_);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (std::ranges::count(sources, i) == 0) sequences_->Close(rows[i].sequence);
  }
  std::set<SequenceId> taken;
  for (Batch::Row& row : batch.rows_) {
    if (taken.insert(row.sequence).second) continue;
    NPUKIT_ASSIGN_OR_RETURN(row.sequence, sequences_->Fork(row.sequence));
  }
  batch.residence_ = residence_;
  return absl::OkStatus();
}

absl::Status Runtime::Crop(Batch& batch, int64_t tokens) {
  if (tokens <= 0) return absl::OkStatus();
  Batch cropped;
  for (Batch::Row row : batch.rows_) {
    const int64_t kept = std::ssize(row.later) - tokens;
    if (row.start->prompt.size() + kept < 1)
      return InvalidArgument("`past_key_values` cannot be cropped to less than one token");
    row.later.resize(std::max<int64_t>(kept, 0));
    if (kept < 0)
      row.start = std::make_shared<Request>(
          row.start->prompt.Sub(0, row.start->prompt.size() + kept), row.start->sequence);
    cropped.rows_.push_back(std::move(row));
  }
  batch = std::move(cropped);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Runtime::Step(std::span<CacheView> caches,
                                     const std::vector<std::vector<int32_t>>& ids) {
  NPUKIT_ASSIGN_OR_RETURN(Model* const model, ReserveDecoder({}));
  if (caches.empty() || caches.size() != ids.size())
    return InvalidArgument("a step needs one list of ids for each cache");
  ++residence_;
  const UsageMeter meter(model->device(), usage_);
  std::vector<Tensor> rows(caches.size());
  std::vector<CacheView*> decoding;
  std::vector<Tokens> newest;
  for (size_t i = 0; i < caches.size(); ++i) {
    if (caches[i].length < 0 || caches[i].length > compiled().max_seq_len)
      return InvalidArgument("a cache has ", caches[i].length, " tokens, and `max_seq_len` is ",
                             compiled().max_seq_len);
    if (ids[i].size() == 1) {
      decoding.push_back(&caches[i]);
      newest.push_back({.ids = ids[i]});
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(const Tensor logits,
                            LogitsOf(model->decoder().Prefill(caches[i], {.ids = ids[i]})));
    rows[i] = AsRows(logits).Row(AsRows(logits).dim(0) - 1);
  }
  if (!decoding.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor logits,
                            LogitsOf(model->decoder().Decode(decoding, newest)));
    for (size_t i = 0; i < decoding.size(); ++i) rows[decoding[i] - caches.data()] = logits.Row(i);
  }
  return Stack(rows);
}

}  // namespace npukit::python
