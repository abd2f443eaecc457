#!/usr/bin/env bash
# Collect, train and infer on the twin's street. Then the buildings change and the base station
# moves, and a second, shorter round of the three phases recovers. See docs/guides/lidar-loop.md.
# Usage: examples/lidar_phases.sh FOLDER [BEAMRIG]
set -euo pipefail
out=${1:?give a folder for the results}
beamrig=${2:-beamrig}
rig=$(dirname "$0")/street.yaml
mkdir -p "$out"

collect() { "$beamrig" collect "$rig" --profile lab --data "$2" -o "$out/$1-set" -q; }

train() {
    for kind in lidar-cnn fusion; do
        "$beamrig" train $kind --data "$out/$1-set" ${2:+--from "$out/$2-$kind.safetensors"} \
            -o "$out/$1-$kind.safetensors" -q
    done
}

# With the models of round $1, in layout $2, on drives that no round collects.
infer() {
    "$beamrig" run "$rig" --data "scene:street,layout=$2,drives=1000:1400,steps=5" --frames 2000 \
        --method sweep --method "lidar-cnn=$out/$1-lidar-cnn.safetensors" \
        --method "fusion=$out/$1-fusion.safetensors" --probes 10 --snr 0 --profile lab \
        -o "$out/$1-in-layout-$2" -q "${@:3}"
}

echo "== The first round"
collect first scene:street,drives=0:80
train first
infer first 0

echo -e "\n== The scene has changed, and the models have not"
infer first 1 --other-site

echo -e "\n== The second round, which starts from the first models"
collect second scene:street,layout=1,drives=200:240
train second first
infer second 1
