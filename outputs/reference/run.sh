#!/bin/sh
# sh run.sh REDDIT TURKISH-IMST VOTES OUT
# This folder holds the report from OUT, made at commit 36e9fca, and notebook 05's figures.
# docs/results.md names the data. Two queues run side by side, with a core each.
set -e
corpus=$1 treebank=$2 votes=$3 out=$4
export OMP_NUM_THREADS=1

run() {
    morphlib run --profile reference --out "$out" --set corpus="$corpus" treebank="$treebank" votes="$votes" "$@"
}

run --bins 1-3 01
run models=dagobert,bert+,bert,lstm,random --bins 1-3 03 &
run models=pooled --bins 1-3 03
run --bins 1-3 02 05 06 08
wait $!
run --bins 1-3 07
