#!/usr/bin/env bash
# The part of `try` that runs where the archive is, with the checkout and the build environment out
# of sight. They are its arguments. The working folder holds unpacked/, model/ and what to expect.
set -euo pipefail
trap 'echo "use_archive.sh: line $LINENO failed: $BASH_COMMAND" >&2' ERR

prefix=$PWD/unpacked
examples=$prefix/share/npukit/examples
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig

[[ $(npukit --version) == "npukit $(pkg-config --modversion npukit)" ]]
export LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loader
npukit run model --chat --prompt "What is an NPU?" >reply
npukit run model --prompt A --device "sim:$prefix/share/npukit/presets/tpu-v6e.textproto" >/dev/null
npukit run model --prompt A --device "$prefix/lib/libnpukit_sim.so" >/dev/null
npukit certify --suite 1 -o result
npukit verify result
unset LD_DEBUG
[[ $(<reply) == "$(<expected)"* ]]

# Nothing was sought in those folders, and the host gave only its C library.
sed -n 's/.*calling init: //p' loader.* | sort -u >loaded
grep -q "^$prefix/.*/libtorch_cpu.so" loaded
glibc='/(ld-linux-x86-64|lib(c|dl|m|mvec|nss_.*|pthread|resolv|rt|util))\.so'
if grep -F -e "$1/" -e "$2/" loader.* || grep -vE "^$prefix/|$glibc" loaded; then
  echo "use_archive.sh: those lie outside the archive" >&2
  exit 1
fi

while IFS=: read -r package _; do
  [[ -n $(ls "$prefix/share/licenses/npukit/${package%-*-*}") ]]
done < <(tail -n +5 "$prefix/share/licenses/npukit/NOTICES")
grep -q '^libtorch-' "$prefix/share/licenses/npukit/NOTICES"

cmake -S "$examples" -B cmake -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_FLAGS=-O2
cmake --build cmake
cmake/generate model | cmp - expected
echo "What is an NPU?" | cmake/chat model | cmp - expected
(cd cmake && ctest --output-on-failure --no-tests=error)

# Every public header is installed and compiles, but for one that needs the user's own libtorch.
while read -r header; do
  [[ -f $prefix/include/npukit/$header ]]
  grep -qE '#include .(ATen|c10|torch)/' "$prefix/include/npukit/$header" || echo "#include \"$header\""
done <public_headers >headers.h
# shellcheck disable=SC2046 # Each flag is a word.
{
  c++ -std=c++20 -include headers.h "$examples/generate.cc" $(pkg-config --cflags --libs npukit) -o generate
  cc -shared -fPIC "$examples/example_device.c" $(pkg-config --cflags --libs npukit-device) -lm -o libexample.so
}
./generate model | cmp - expected
npukit certify --device ./libexample.so --precision fp32 --filter abi,op/linear -o plugin-result
