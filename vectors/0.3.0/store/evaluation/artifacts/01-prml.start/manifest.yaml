claim_id: 019b6a2e-0000-7000-8000-000000000001
comparator: '>='
created_at: '2026-12-01T09:00:00Z'
dataset:
  hash: c35b575392d4a1a8dc81aee6a8e70fd95836e6142a58fdd436f60b3547588aef
  id: sizes
metric: lines
producer:
  id: example.org
seed: null
threshold: 3.0
version: prml/0.1
