# The set-up of Zhu et al.'s Table II, for those who have DeepMIMO's O1_60 and WAIR-D's scenario 2.
# Put or link O1_60 and scenario_2 beside a copy of this file, then:
#
#   beamrig study hybrid-transfer hybrid-table2.yaml -o figures5-7
#   beamrig study hybrid-mix hybrid-table2.yaml -o figure8
#
# Both datasets give 60 GHz by themselves. The signal power of 1 dBm has no effect, since each
# channel is scaled. docs/guides/hybrid-training.md lists what the paper leaves open.
array: 64x1
spacing: 0.5
pnr: 20

data: # DeepMIMO_1 and WAIR-D_1
  - O1_60,bs=3,rows=1000:1300,range=0:1000,paths=5,bandwidth=50MHz
  - scenario_2,bs=0,maps=0:1,pick=1000,paths=5,bandwidth=50MHz

train:
  users: 1000
  recipe: paper # 10,000 epochs of SGD: about a minute of one core for each model

study:
  seeds: 10
  mixes: 11
  test_users: 1000
  test: # numbers 2 to 5 of each
    - O1_60,bs=3,rows=1000:1300,range=1000:2000,paths=5,bandwidth=50MHz
    - O1_60,bs=3,rows=1000:1300,range=2000:3000,paths=5,bandwidth=50MHz
    - O1_60,bs=3,rows=1000:1300,range=3000:4000,paths=5,bandwidth=50MHz
    - O1_60,bs=3,rows=1000:1300,range=4000:5000,paths=5,bandwidth=50MHz
    - scenario_2,bs=0,maps=1:2,pick=1000,paths=5,bandwidth=50MHz
    - scenario_2,bs=0,maps=2:3,pick=1000,paths=5,bandwidth=50MHz
    - scenario_2,bs=0,maps=3:4,pick=1000,paths=5,bandwidth=50MHz
    - scenario_2,bs=0,maps=4:5,pick=1000,paths=5,bandwidth=50MHz
