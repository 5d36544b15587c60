// A model's layers as plain data. An architecture fills these in from config.json, and
// StackBuilder builds graphs from them.
#ifndef NPUKIT_MODELS_BLOCKS_STACK_H_
#define NPUKIT_MODELS_BLOCKS_STACK_H_

#include <cstdint>
#include <string>
#include <vector>

#include "models/blocks/block.h"
#include "models/blocks/network.h"
#include "models/blocks/relative_bias.h"

namespace npukit {

// x = after_sum(x + residual_scale * after(block(before(x))))
struct SublayerNorms {
  Norm before;
  Norm after;
  Norm after_sum;
};

// Its blocks run in this order.
struct Layer {
  Block mixer;

  // Empty but in the decoder of an encoder-decoder model.
  Block cross_attention;
  Block feed_forward;
  SublayerNorms mixer_norms, cross_attention_norms, feed_forward_norms;

  // Empty but in a model that gives each layer an embedding of its own.
  Block layer_embedding;
  SublayerNorms layer_embedding_norms;

  // A tensor [1] that multiplies the layer's result, by its full name. Empty if there is none.
  std::string scale;
};

struct LayerStack {
  // Of every block of every layer.
  std::vector<BlockTraits> Traits() const {
    std::vector<BlockTraits> traits;
    for (const Layer& layer : layers) {
      for (const Block* block :
           {&layer.mixer, &layer.cross_attention, &layer.feed_forward, &layer.layer_embedding}) {
        if (!block->empty()) traits.push_back(block->Traits());
      }
    }
    return traits;
  }

  int64_t hidden = 0;
  Table tokens;
  Table positions;
  RelativeBias relative_bias;
  Norm embedding_norm;
  std::vector<Layer> layers;
  Norm final_norm;

  // Multiplies the embeddings. Unlike `tokens.scale`, it also applies to those that a caller gives.
  double input_scale = 1;

  // Multiplies each block's result before it joins the residual stream.
  double residual_scale = 1;

  // The residual stream and the feed-forward exceed the range of fp16, and then stay in fp32.
  bool overflows_fp16 = false;

  // An image token's features have this many further parts of `hidden` values. Each is added to the
  // result of one of the first layers, as in DeepStack.
  int64_t deepstack_layers = 0;
};

// The projection from a decoder's last hidden states to its logits.
struct Head {
  std::string name;

  // Whether it uses the token table.
  bool tied = false;

  // A tensor [1, vocab], by its full name. Empty if there is none.
  std::string bias;

  // Applied to the hidden states.
  double scale = 1;
  double softcap = 0;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_STACK_H_
