#include "simulator/kernels/approximations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "sdk/base/testing.h"

namespace npukit::sim {
namespace {

Approximation Declared(const std::string& name, const std::string& declaration) {
  const Approximations all(*Numerics::Parse(declaration));
  const auto activation = ActivationNamed(name);
  return activation ? all.Of(*activation) : all.Of(*UnaryFunctionNamed(name));
}

// The formulas of docs/ops.md.
const std::map<std::string, double (*)(double)>& ExactFunctions() {
  static const std::map<std::string, double (*)(double)> functions = {
      {"exp", [](double x) { return std::exp(x); }},
      {"log", [](double x) { return std::log(x); }},
      {"sqrt", [](double x) { return std::sqrt(x); }},
      {"sin", [](double x) { return std::sin(x); }},
      {"cos", [](double x) { return std::cos(x); }},
      {"tanh", [](double x) { return std::tanh(x); }},
      {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"silu", [](double x) { return x / (1 + std::exp(-x)); }},
      {"quick_gelu", [](double x) { return x / (1 + std::exp(-1.702 * x)); }},
      {"gelu", [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }},
      {"gelu_tanh", [](double x) {
         const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
         return x * (1 + std::tanh(inner)) / 2;
       }}};
  return functions;
}

// What docs/declarations.md multiplies the function's error by.
double Measure(const std::string& name, double x, double y) {
  if (name == "exp" || name == "sqrt") return y;
  if (name == "log") return std::max(1.0, std::abs(y));
  return name.find("lu") != std::string::npos ? std::max(1.0, std::abs(x)) : 1;
}

TEST(ApproximationsTest, UseMuchOfTheDeclaredErrorAndNoMore) {
  std::vector<float> arguments;
  for (int i = -8000; i <= 8000; ++i) arguments.push_back(i * 0.00101f);
  for (int i = -2300; i <= 2300; ++i) {
    const float x = std::exp(i * 0.03f);
    arguments.insert(arguments.end(), {x, -x});
  }
  ASSERT_EQ(ExactFunctions().size(), Numerics::FunctionNames().size());
  for (const auto& [name, exact] : ExactFunctions()) {
    for (const double error : {0.03125, 0.02, 0.004, 1e-4, 2e-6}) {
      const Approximation f = Declared(name, absl::StrCat(name, "_error=", error));
      double worst = 0;
      for (const float x : arguments) {
        if (name == "exp" && std::abs(x) > 87) continue;
        if ((name == "log" || name == "sqrt") && x <= 0) continue;
        if ((name == "sin" || name == "cos") && std::abs(x) > 1e6) continue;
        const double share = std::abs(f(x) - exact(x)) / Measure(name, x, exact(x)) / error;
        ASSERT_LE(share, 1) << name << "(" << x << ") within " << error;
        worst = std::max(worst, share);
      }
      EXPECT_GT(worst, error < 0.01 ? 0.5 : 0.25) << name << " within " << error;
    }
  }
}

TEST(ApproximationsTest, AreStraightBetweenKnots) {
  // An error of 2^-5 allows segments of sqrt(8 * 0.9 / 32 / 0.5) = 0.67, so 2^x has two.
  const Approximation exp = Declared("exp", "exp_error=0.03125");
  EXPECT_EQ(exp(0), 1);
  EXPECT_FLOAT_EQ(exp(3.25 * std::numbers::ln2), 8 * (1 + std::numbers::sqrt2) / 2);
}

TEST(ApproximationsTest, KeepSpecialValues) {
  for (const auto& [name, exact] : ExactFunctions()) {
    const Approximation f = Declared(name, name + "_error=0.01");
    EXPECT_TRUE(std::isnan(f(NAN))) << name;
    // An activation of an infinity is unspecified.
    if (ActivationNamed(name)) continue;
    for (const float x : {INFINITY, -INFINITY, 0.f})
      EXPECT_THAT(f(x), testing::NanSensitiveFloatEq(exact(x))) << name << "(" << x << ")";
  }
}

TEST(ApproximationsTest, ARangeAloneOnlyClamps) {
  const Approximation f = Declared("silu", "silu_range=-4:8");
  EXPECT_FALSE(f.has_table());
  std::vector<float> x = {-5, 1, INFINITY, NAN};
  f.Clamp(x.data(), x.data(), x.size());
  EXPECT_THAT(x, testing::ElementsAre(-4, 1, 8, testing::IsNan()));
}

}  // namespace
}  // namespace npukit::sim
