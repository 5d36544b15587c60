// Modules in graph text, for the tests of passes.
#ifndef NPUKIT_SDK_COMPILER_TESTING_H_
#define NPUKIT_SDK_COMPILER_TESTING_H_

#include <string>
#include <string_view>
#include <vector>

#include "sdk/compiler/module.h"

namespace npukit {

// A module of one graph with these nodes and outputs. The elements of each weight count up from 0.
Module ParseModule(std::string_view body);

// Removes dead code, and lists the nodes that are left, without the parameters.
std::vector<std::string> Computed(Module& module);

std::vector<float> Values(const Module& module, const std::string& weight);

inline constexpr std::string_view kMlp = R"(
    %x = input() "x" : f32[1,4]
    %wg = weight() "gate" : f32[8,4]
    %wu = weight() "up" : f32[8,4]
    %wd = weight() "down" : f32[4,8]
    %b = weight() "bias" : f32[4]
    %g = linear(%x, %wg) : f32[1,8]
    %a = activation(%g) {activation="silu"} : f32[1,8]
    %u = linear(%x, %wu) : f32[1,8]
    %m = mul(%a, %u) : f32[1,8]
    %d = linear(%m, %wd) : f32[1,4]
    %e = add(%d, %b) : f32[1,4]
    %y = add(%x, %e) : f32[1,4]
    output "y" = %y)";

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_TESTING_H_
