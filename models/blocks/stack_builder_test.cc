#include "models/blocks/stack_builder.h"

#include "absl/strings/str_cat.h"
#include "models/blocks/testing.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

// A mixer that the builder has never heard of. It adds its input to its cache, and negates it.
struct Negation {
  BlockTraits Traits() const {
    return {.label = "negation", .states = {{.name = "latent", .heads = 1, .width = 8}}};
  }
  ValueId Build(StackContext& context, ValueId x) const {
    context.Write(Traits().states[0], context.net().Reshape(x, {2, 3, 1, 8}));
    return context.net().Affine(x, -gain);
  }

  double gain = 1;
};

class StackBuilderTest : public BlockTest {
 protected:
  ValueId Build() {
    return StackBuilder(net_, stack_, {.rows = 2, .tokens = 3, .cache = kCache}).Run(x_);
  }

  LayerStack stack_{.hidden = 8, .layers = {2, Layer{.mixer = Negation()}}};
};

TEST_F(StackBuilderTest, AnyMixerGetsTheStateThatItDeclares) {
  ASSERT_EQ(stack_.Traits().size(), 2);
  EXPECT_EQ(NodeAt(Build()).name, "layers.1.negation.residual");
  EXPECT_EQ(ShapeOf("full.0.latent"), Shape({6, 1, 4, 8}));
  EXPECT_EQ(ShapeOf("full.1.latent"), Shape({6, 1, 4, 8}));
}

TEST_F(StackBuilderTest, CopiesOfABlockAreIndependent) {
  stack_.layers[1].mixer.As<Negation>().gain = 3;
  Build();
  const std::vector<Node> negations = NodesOf(Op::kAffine);
  ASSERT_EQ(negations.size(), 2);
  EXPECT_EQ(negations[0].Float("scale"), -1);
  EXPECT_EQ(negations[1].Float("scale"), -3);
}

TEST_F(StackBuilderTest, NormsAndScalesStandWhereTheFormulaSays) {
  stack_.layers.resize(1);
  stack_.layers[0].mixer_norms = {{.name = "before"}, {.name = "after"}, {.name = "after_sum"}};
  stack_.input_scale = 12;
  stack_.residual_scale = 0.25;
  // From the result back to the input, by each node's first operand.
  std::vector<std::string> path;
  for (ValueId value = Build(); value != x_; value = NodeAt(value).operands[0]) {
    const Node& node = NodeAt(value);
    path.push_back(node.op == Op::kRmsNorm  ? NodeAt(node.operands[1]).name
                   : node.op == Op::kAffine ? absl::StrCat(node.Float("scale"))
                                            : std::string(NameOf(node.op)));
  }
  EXPECT_THAT(path, testing::ElementsAre("after_sum.weight", "add", "0.25", "after.weight", "-1",
                                         "before.weight", "12"));
}

}  // namespace
}  // namespace npukit
