#!/usr/bin/env bash
# Builds, tests and times the CUDA back end, and AMX if the CPU has it, in the current Python environment.
#
# usage: bench/gpu.sh [PIP OPTIONS]
#   XLFAST_DATA  a folder with europarl/{fr,en}.vec and dictionaries/fr-en.{train,test}.txt, for the real vectors
#   VECMAP       VecMap's folder, to run it as a peer (it needs CuPy)
#   OUT          where the logs go (default out/gpu)
#   BUDGET       seconds in all (default 590); steps that no longer fit are reported as skipped
set -uo pipefail
cd "$(dirname "$0")/.."
out=${OUT:-out/gpu} budget=${BUDGET:-590} summary=() failed=0
mkdir -p "$out"

# step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$(($2 < budget - SECONDS ? $2 : budget - SECONDS)) outcome=passed
  shift 2
  if ((limit < 5)); then
    outcome="skipped: no time left"
  else
    timeout --kill-after=3 "$limit" "$@" >"$out/$name.log" 2>&1 || outcome="FAILED with status $? (124 is out of time)"
    echo "== $name" && tail -n 12 "$out/$name.log"
  fi
  summary+=("$name: $outcome")
  [[ $outcome == passed ]] || failed=1
  [[ $outcome == passed ]]
}
trap 'printf "%s\n" "${summary[@]}"' EXIT

step build 180 python -m pip install . pytest pybind11 --config-settings=cmake.define.XLFAST_CUDA=ON "$@" || exit 1
# Without this, the tests would pass on the emulator.
step device 30 python -c 'import xlfast; print(xlfast.topk([[1]], [[1]], device="cuda"))' || exit 1
step tests 120 python -m pytest -q tests/cuda tests/search -k "cuda and not test_choice"
if command -v compute-sanitizer >/dev/null; then
  for tool in memcheck racecheck synccheck; do
    step "$tool" 45 compute-sanitizer --tool "$tool" --error-exitcode 1 \
      python -m pytest -q tests/cuda/test_search.py tests/cuda/test_learning.py -k "same_bits or redone or products or sorted"
  done
fi

bench=(python -c 'from xlfast.cli.bench import main; main()')
on_gpu=(--device cuda --peer-seconds 1)
peer=(${VECMAP:+--vecmap "$VECMAP"})
real=()
step csls 90 "${bench[@]}" csls --vocab 200000 -k 1 -k 10 "${on_gpu[@]}"
if [[ -n ${XLFAST_DATA:-} ]]; then
  real=(--source "$XLFAST_DATA/europarl/fr.vec" --target "$XLFAST_DATA/europarl/en.vec"
    --dictionary "$XLFAST_DATA/dictionaries/fr-en.train.txt" --test-dictionary "$XLFAST_DATA/dictionaries/fr-en.test.txt")
  step csls-real 30 "${bench[@]}" csls --source "$XLFAST_DATA/europarl/fr.vec" "${on_gpu[@]}"
fi
step iteration 90 "${bench[@]}" induce "${real[@]}" "${peer[@]}" "${on_gpu[@]}"
step csls-768 60 "${bench[@]}" csls --vocab 200000 --dim 768 "${on_gpu[@]}"
step csls-1024 60 "${bench[@]}" csls --vocab 200000 --dim 1024 "${on_gpu[@]}"
step csls-million 120 "${bench[@]}" csls --vocab 1000000 "${on_gpu[@]}"
if [[ -n ${XLFAST_DATA:-} ]]; then
  step map 240 "${bench[@]}" map --unsupervised --repeats 1 "${real[@]}" "${peer[@]}" "${on_gpu[@]}"
fi
if python -c 'from xlfast.backends import kernel_names; exit("amx" not in kernel_names())'; then
  step amx-tests 120 python -m pytest -q tests/search -k amx
  on_cpu=(csls --vocab 200000 --peer-seconds 1 --repeats 1)
  step amx 60 "${bench[@]}" "${on_cpu[@]}" --kernel amx
  step vnni 60 "${bench[@]}" "${on_cpu[@]}" --kernel avx512-vnni
  step amx-one-thread 120 "${bench[@]}" "${on_cpu[@]}" --kernel amx --threads 1
fi
exit $failed
