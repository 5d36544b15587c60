workspace(name = "npukit")

load("//conformance/stacks/onnxruntime:repository.bzl", "onnxruntime_repository")
load("//third_party:libfuzzer.bzl", "libfuzzer_repository")
load("//third_party:workspace.bzl", "npukit_repositories")

npukit_repositories()

libfuzzer_repository(name = "libfuzzer")

onnxruntime_repository(name = "onnxruntime")
