linkage_version: prml-linkage/0
manifest_hash: df66ae9dcb367e39a5a812883e60d7ebe196c5e22397db285664fda04ac36f5a
receipt: null
result:
  digest: 1121cfccd5913f0a63fec40a6ffd44ea64f9dc135c66634ba001d10bcf4302a2
  exit_code: 0
  finished_at: '2027-01-02T14:25:47.158Z'
  observed: 3.0
run:
  dataset_hash: c35b575392d4a1a8dc81aee6a8e70fd95836e6142a58fdd436f60b3547588aef
  environment: node 20.20.2 linux x64
  id: evaluation
  model_version: null
  started_at: '2027-01-02T14:25:47.150Z'
start_hash: 71485f3940d6664af8b0c5dd016302cd81e95df0666037ab0b37af0a598e1875
