workspace(name = "npukit")

load("//third_party:workspace.bzl", "npukit_repositories")

npukit_repositories()
