#!/bin/sh
# sh run.sh REDDIT TURKISH-IMST VOTES OUT
# This folder holds the report from OUT. docs/results.md names the data and the commit.
# Two queues run side by side, with a core each. What is already stored and current is not computed again.
set -e
corpus=$1 treebank=$2 votes=$3 out=$4
export OMP_NUM_THREADS=1

run() {
    morphlib run --profile reference --out "$out" --set corpus="$corpus" treebank="$treebank" votes="$votes" "$@"
}

# bf16 moves a masked model's MRR by .0001, and halves the time. GPT-2 must be scored in fp32.
papers() {
    run precision=bf16 "$@"
}

run --bins 1-3 01
(
    papers models=dagobert,bert --bins 1-3 03
    papers models=dagobert,bert,bert+,lstm,random --bins 1-3 03
) &
run models=pooled --bins 1-3 03
papers --bins 1-3 02 06
run --bins 1-3 08 05
papers models=dagobert_all --bins 1-3 03
wait $!
run --bins 1-3 07
